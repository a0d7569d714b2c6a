"""The Tibetan word segmenter: a linear-chain CRF over syllables, and its file."""

import json
import os
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain, repeat
from sys import intern
from typing import Any

import numpy as np

from fairseq_qe.errors import InputError, check_format_version
from fairseq_qe.io.lines import FilePath, read_lines
from fairseq_qe.text.tibetan import features
from fairseq_qe.text.tibetan.features import BEGIN, END, END_CLITIC, LABELS, MIDDLE, SINGLE, SINGLE_CLITIC
from fairseq_qe.text.tibetan.syllables import describe, split_syllables

SHIPPED_MODEL = os.path.join(os.path.dirname(__file__), "words.json.gz")
KIND, FORMAT_VERSION = "tibetan_words", 1
_INSIDE, _FINAL = [BEGIN, MIDDLE], [END, SINGLE, END_CLITIC, SINGLE_CLITIC]
_STARTING = (BEGIN, SINGLE, SINGLE_CLITIC)
_LARGEST_MODEL = 1 << 29
_NEVER = -1e12
# What each kind of unit cannot be: one that is no syllable, a syllable, and one that may hold a clitic.
_BARRED = _NEVER * np.array([[1, 1, 1, 0, 1, 1], [0, 0, 0, 0, 1, 1], [0, 0, 0, 0, 0, 0]])


class WordSegmenter:
    """A function from a line to its words.

    Args:
        model: Plain data: the ``lexicon``, the ``transitions`` between labels, and for each kind of feature
            a list of ``weights``, each a value and then its weight for every label.
    """

    def __init__(self, model: Mapping[str, Any]) -> None:
        self._lexicon = features.Lexicon(model["lexicon"])
        self._into = np.array(model["transitions"], float).reshape(len(LABELS), len(LABELS)).T.tolist()
        rows, self._rows = [[0] * len(LABELS)], []
        for column in model["weights"]:
            values = (_feature_value(value) for value, *_ in column)
            self._rows.append({value: len(rows) + i for i, value in enumerate(values)})
            rows += [weights for _, *weights in column]
        self._weights = np.array(rows, np.float32)

    @classmethod
    def from_text(cls, text: str, path: FilePath) -> "WordSegmenter":
        """The segmenter in the content of a model's file. ``path`` is what an error calls that file."""
        try:
            model = json.loads(text)
            if model["kind"] == KIND:
                check_format_version(path, model["format"], FORMAT_VERSION)
            segmenter = cls(model)
            segmenter("ཀ་")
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
        units = list(map(describe, texts))
        columns = zip(self._rows, features.feature_columns(units, self._lexicon), strict=True)
        found = chain.from_iterable(map(rows.get, column, repeat(0)) for rows, column in columns)
        scores = self._weights[np.fromiter(found, np.intp).reshape(-1, len(units))].sum(axis=0)
        scores = scores + _BARRED[[unit.is_syllable + bool(unit.clitic) for unit in units]]
        scores[[end - 1 for end in accumulate(map(len, chunks))], : len(_INSIDE)] = _NEVER
        words, word = [], ""
        for text, unit, label in zip(texts, units, self._best_labels(scores.tolist()), strict=True):
            if label <= MIDDLE:
                word += text
            else:
                words += [word + text] if label <= SINGLE else [word + text[: unit.cut], text[unit.cut :]]
                word = ""
        return words

    def _best_labels(self, scores: Sequence[Sequence[float]]) -> list[int]:
        """Viterbi's search. It is written out for the six labels, as it runs for every syllable."""
        to_b, to_m, to_e, to_s, to_ec, to_sc = self._into
        b, _, _, s, _, sc = scores[0]
        m = e = ec = _NEVER
        history = [(b, m, e, s, ec, sc)]
        for own in scores[1:]:
            b, m, e, s, ec, sc = best = (
                own[0] + max(e + to_b[2], s + to_b[3], ec + to_b[4], sc + to_b[5]),
                own[1] + max(b + to_m[0], m + to_m[1]),
                own[2] + max(b + to_e[0], m + to_e[1]),
                own[3] + max(e + to_s[2], s + to_s[3], ec + to_s[4], sc + to_s[5]),
                own[4] + max(b + to_ec[0], m + to_ec[1]),
                own[5] + max(e + to_sc[2], s + to_sc[3], ec + to_sc[4], sc + to_sc[5]),
            )
            history.append(best)
        labels, label, into = [], BEGIN, [0.0] * len(LABELS)
        for best in reversed(history):
            choices, highest = _FINAL if label in _STARTING else _INSIDE, -np.inf
            for choice in choices:
                if (total := best[choice] + into[choice]) > highest:
                    label, highest = choice, total
            labels.append(label)
            into = self._into[label]
        return labels[::-1]


def read_model_text(path: FilePath) -> str:
    return "\n".join(read_lines(path, limit=_LARGEST_MODEL))


def _feature_value(stored: Any) -> Any:
    if isinstance(stored, list):
        return tuple(map(_feature_value, stored))
    return intern(stored) if isinstance(stored, str) else stored
