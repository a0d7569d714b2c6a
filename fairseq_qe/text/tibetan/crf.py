"""The Tibetan word segmenter: a linear-chain CRF over syllables, and its file."""

import json
import os
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, repeat
from sys import intern
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairseq_qe.errors import InputError, check_format_version
from fairseq_qe.io.lines import FilePath, read_lines
from fairseq_qe.text.tibetan import features
from fairseq_qe.text.tibetan.features import BEGIN, END, END_CLITIC, LABELS, MIDDLE, SINGLE, SINGLE_CLITIC
from fairseq_qe.text.tibetan.syllables import Unit, analyse_unit, split_syllables

SHIPPED_MODEL = os.path.join(os.path.dirname(__file__), "words.json.gz")
KIND = "tibetan_words"
FORMAT_VERSION = 1
# The labels after which a word goes on, those that end a word, and those that start one.
_CONTINUING_LABELS = [BEGIN, MIDDLE]
_FINAL_LABELS = [END, SINGLE, END_CLITIC, SINGLE_CLITIC]
_STARTING_LABELS = (BEGIN, SINGLE, SINGLE_CLITIC)
_LARGEST_MODEL = 1 << 29
_NEVER = -1e12
# A row for each kind of unit, with a penalty for each label that it cannot have.
_NOT_SYLLABLE, _PLAIN_SYLLABLE, _MAY_HOLD_CLITIC = range(3)
_PENALTIES = _NEVER * np.array([[1, 1, 1, 0, 1, 1], [0, 0, 0, 0, 1, 1], [0, 0, 0, 0, 0, 0]])


class WordSegmenter:
    """A callable that splits a line of Tibetan into words.

    Args:
        model: Plain data: the ``lexicon``, the ``transitions`` between labels, and for each kind of feature
            a list of ``weights``, each a value and then its weight for every label.
    """

    def __init__(self, model: Mapping[str, Any]) -> None:
        self._lexicon = features.Lexicon(model["lexicon"])
        transitions = np.array(model["transitions"], float).reshape(len(LABELS), len(LABELS))
        self._transitions_into = transitions.T.tolist()
        weight_rows = [[0] * len(LABELS)]  # The first row is for any value that the model does not have.
        # For each kind of feature, the row of weights of each of its values.
        self._row_lookups: list[dict[object, int]] = []
        for column in model["weights"]:
            row_lookup = {}
            for value, *weights in column:
                row_lookup[_feature_value(value)] = len(weight_rows)
                weight_rows.append(weights)
            self._row_lookups.append(row_lookup)
        self._weights = np.array(weight_rows, np.float32)

    @classmethod
    def from_text(cls, text: str, path: FilePath) -> "WordSegmenter":
        """Build a segmenter from the content of a model's file. ``path`` is what an error calls that file."""
        try:
            model = json.loads(text)
            if model["kind"] == KIND:
                check_format_version(path, model["format"], FORMAT_VERSION)
            segmenter = cls(model)
            segmenter("ཀ་")  # Some faults of a model show only when it runs.
        except InputError:
            raise
        except (RecursionError, ValueError, KeyError, TypeError):
            raise InputError(f"{path}: not a model from fairseq-qe train-segmenter") from None
        return segmenter

    def __call__(self, line: str) -> list[str]:
        chunks = list(map(split_syllables, line.split()))
        texts = list(chain.from_iterable(chunks))
        if not texts:
            return []
        units = list(map(analyse_unit, texts))
        scores = self._label_scores(units)
        # No word goes on past a space.
        chunk_ends = [end - 1 for end in accumulate(map(len, chunks))]
        scores[chunk_ends, : len(_CONTINUING_LABELS)] = _NEVER
        words = []
        word = ""
        for text, unit, label in zip(texts, units, self._best_labels(scores.tolist()), strict=True):
            if label in _CONTINUING_LABELS:
                word += text
                continue
            if label in (END, SINGLE):
                words.append(word + text)
            else:
                words += [word + text[: unit.clitic_start], text[unit.clitic_start :]]
            word = ""
        return words

    def _label_scores(self, units: Sequence[Unit]) -> NDArray[np.float64]:
        """Return each unit's score for each label, without the transitions: (units, labels)."""
        columns = zip(self._row_lookups, features.feature_columns(units, self._lexicon), strict=True)
        rows = chain.from_iterable(map(lookup.get, values, repeat(0)) for lookup, values in columns)
        scores = self._weights[np.fromiter(rows, np.intp).reshape(-1, len(units))].sum(axis=0)
        return scores + _PENALTIES[list(map(_unit_kind, units))]

    def _best_labels(self, scores: Sequence[Sequence[float]]) -> list[int]:
        """Return the best sequence of labels, by Viterbi's search.

        It is written out for the six labels, as it runs for every syllable. ``b``, ``m``, ``e``, ``s``,
        ``ec`` and ``sc`` are the scores of the best paths that end in each of ``LABELS``.
        """
        to_b, to_m, to_e, to_s, to_ec, to_sc = self._transitions_into
        b, _, _, s, _, sc = scores[0]
        m = e = ec = _NEVER
        history = [(b, m, e, s, ec, sc)]
        for own in scores[1:]:
            best = (
                own[0] + max(e + to_b[2], s + to_b[3], ec + to_b[4], sc + to_b[5]),
                own[1] + max(b + to_m[0], m + to_m[1]),
                own[2] + max(b + to_e[0], m + to_e[1]),
                own[3] + max(e + to_s[2], s + to_s[3], ec + to_s[4], sc + to_s[5]),
                own[4] + max(b + to_ec[0], m + to_ec[1]),
                own[5] + max(e + to_sc[2], s + to_sc[3], ec + to_sc[4], sc + to_sc[5]),
            )
            history.append(best)
            b, m, e, s, ec, sc = best
        return self._trace_back(history)

    def _trace_back(self, history: Sequence[Sequence[float]]) -> list[int]:
        """Return the labels of the best path, given each unit's best score for each label."""
        labels = []
        # The line ends as if a new word followed, with no score for that transition.
        label = BEGIN
        transitions = [0.0] * len(LABELS)
        for best in reversed(history):
            choices = _FINAL_LABELS if label in _STARTING_LABELS else _CONTINUING_LABELS
            highest = -np.inf
            for choice in choices:
                total = best[choice] + transitions[choice]
                if total > highest:
                    label = choice
                    highest = total
            labels.append(label)
            transitions = self._transitions_into[label]
        return labels[::-1]


def read_model_text(path: FilePath) -> str:
    return "\n".join(read_lines(path, limit=_LARGEST_MODEL))


def _unit_kind(unit: Unit) -> int:
    if unit.clitic:
        return _MAY_HOLD_CLITIC
    return _PLAIN_SYLLABLE if unit.is_syllable else _NOT_SYLLABLE


def _feature_value(stored: object) -> object:
    """Turn a feature's value from JSON back into what ``feature_columns`` gives."""
    if isinstance(stored, list):
        return tuple(map(_feature_value, stored))
    return intern(stored) if isinstance(stored, str) else stored
