"""Training the word segmenter on text with spaces between its words, and measuring it."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import pycrfsuite

from fairseq_qe.text.tibetan.crf import FORMAT_VERSION, KIND
from fairseq_qe.text.tibetan.features import (
    BEGIN,
    END,
    END_CLITIC,
    LABELS,
    MIDDLE,
    SINGLE,
    SINGLE_CLITIC,
    Lexicon,
    feature_columns,
)
from fairseq_qe.text.tibetan.syllables import Unit, analyse_unit, split_syllables

_FOLDS = 2
# The L1 penalty leaves few features a weight, which keeps the model small.
_OPTIONS = {"c1": 0.2, "c2": 1.0, "max_iterations": 60}
# Weights are multiplied by this, and stored as whole numbers.
_RESOLUTION = 100

# A line's units, and the label of each.
LabelledUnits = tuple[list[Unit], list[int]]
# The name that crfsuite knows each feature by. A feature is the index of its column, and its value.
FeatureNames = dict[tuple[int, object], str]


def label_line(words: Sequence[str]) -> LabelledUnits:
    """Return the units of a line with these words, and their labels.

    A word that ends inside a syllable, other than before a clitic, is taken to end with that syllable.
    """
    texts = split_syllables("".join(words))
    units = list(map(analyse_unit, texts))
    word_ends = set(accumulate(map(len, words)))
    labels = []
    inside_word = False
    for unit, next_unit, (start, end) in zip(units, [*units[1:], None], _spans(texts), strict=True):
        joins_next = unit.is_syllable and next_unit is not None and next_unit.is_syllable
        if unit.clitic and start + unit.clitic_start in word_ends:
            label = END_CLITIC if inside_word else SINGLE_CLITIC
        elif joins_next and word_ends.isdisjoint(range(start + 1, end + 1)):
            label = MIDDLE if inside_word else BEGIN
        else:
            label = END if inside_word else SINGLE
        labels.append(label)
        inside_word = label in (BEGIN, MIDDLE)
    return units, labels


def train(lines: Iterable[Sequence[str]]) -> dict[str, Any]:
    """Train on each line's words, and return the plain data of a :class:`WordSegmenter`."""
    labelled = [label_line(words) for words in lines if words]
    trainer = pycrfsuite.Trainer(params=_OPTIONS, verbose=False)
    feature_names = _add_lines(trainer, labelled)
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "model")
        trainer.train(path)
        tagger = pycrfsuite.Tagger()
        with tagger.open(path):
            learnt = tagger.info()
    transitions = []
    for label in LABELS:
        weights = [learnt.transitions.get((str(label), str(next_label)), 0) for next_label in LABELS]
        transitions.append([round(_RESOLUTION * weight) for weight in weights])
    return {
        "kind": KIND,
        "format": FORMAT_VERSION,
        "lexicon": dict(sorted(Lexicon.learn(labelled).grades.items())),
        "transitions": transitions,
        "weights": _weights_by_column(learnt.state_features, feature_names),
    }


def _add_lines(trainer: pycrfsuite.Trainer, labelled: list[LabelledUnits]) -> FeatureNames:
    """Give the trainer each line's features and labels, and return the names that the features got."""
    names: FeatureNames = {}
    fold_bounds = [len(labelled) * fold // _FOLDS for fold in range(_FOLDS + 1)]
    # Each half is read with the other's lexicon, so that it has unknown words, as new text will.
    for start, end in pairwise(fold_bounds):
        lexicon = Lexicon.learn(labelled[:start] + labelled[end:])
        for units, labels in labelled[start:end]:
            items = []
            for values in zip(*feature_columns(units, lexicon), strict=True):
                items.append([names.setdefault(feature, str(len(names))) for feature in enumerate(values)])
            trainer.append(items, list(map(str, labels)))
    return names


def _weights_by_column(learnt: Mapping[tuple[str, str], float], names: FeatureNames) -> list[list[list[Any]]]:
    """Return, for each kind of feature, its values that have any weight, each followed by its weights."""
    weights: dict[str, list[int]] = defaultdict(lambda: [0] * len(LABELS))
    for (name, label), weight in learnt.items():
        weights[name][int(label)] = round(_RESOLUTION * weight)
    column_count = max(column for column, _ in names) + 1
    columns: list[list[list[Any]]] = [[] for _ in range(column_count)]
    for (column, value), name in names.items():
        if any(weights.get(name, ())):
            columns[column].append([value, *weights[name]])
    return [sorted(column) for column in columns]


def word_scores(segment: Callable[[str], list[str]], lines: Iterable[Sequence[str]]) -> tuple[float, ...]:
    """Return the precision, recall and F1 of the words that ``segment`` finds in lines without spaces."""
    right = found = expected = 0
    for words in lines:
        predicted = set(_spans(segment("".join(words))))
        gold = set(_spans(words))
        right += len(predicted & gold)
        found += len(predicted)
        expected += len(gold)
    return right / max(found, 1), right / max(expected, 1), 2 * right / max(found + expected, 1)


def _spans(texts: Iterable[str]) -> Iterable[tuple[int, int]]:
    """Return where each text starts and ends when they are joined without spaces."""
    return pairwise(accumulate(map(len, texts), initial=0))
