"""Training the word segmenter on text with spaces between its words, and measuring it."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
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
from fairseq_qe.text.tibetan.syllables import Unit, describe, split_syllables

_FOLDS = 2
# The L1 penalty leaves few features a weight, which keeps the model small.
_OPTIONS = {"c1": 0.2, "c2": 1.0, "max_iterations": 60}
# Weights are stored as whole numbers of this many to the unit.
_RESOLUTION = 100


def label_line(words: Sequence[str]) -> tuple[list[Unit], list[int]]:
    """A word that ends inside a syllable, other than before a clitic, is taken to end with that syllable."""
    texts, ends = split_syllables("".join(words)), set(accumulate(map(len, words)))
    units, labels, inside = list(map(describe, texts)), [], False
    bounds = pairwise(accumulate(map(len, texts), initial=0))
    for unit, after, (start, end) in zip(units, [*units[1:], None], bounds, strict=True):
        if unit.clitic and start + unit.cut in ends:
            labels.append(END_CLITIC if inside else SINGLE_CLITIC)
        elif unit.is_syllable and after and after.is_syllable and ends.isdisjoint(range(start + 1, end + 1)):
            labels.append(MIDDLE if inside else BEGIN)
        else:
            labels.append(END if inside else SINGLE)
        inside = labels[-1] in (BEGIN, MIDDLE)
    return units, labels


def train(lines: Iterable[Sequence[str]]) -> dict[str, Any]:
    """The data of a :class:`WordSegmenter`, from each line's words."""
    labelled = [label_line(words) for words in lines if words]
    trainer = pycrfsuite.Trainer(params=_OPTIONS, verbose=False)
    numbers: dict[tuple[int, object], str] = {}
    # Each half is read with the other's lexicon, so that it has unknown words, as new text will.
    for start, end in pairwise(len(labelled) * fold // _FOLDS for fold in range(_FOLDS + 1)):
        lexicon = Lexicon.learn(labelled[:start] + labelled[end:])
        for units, labels in labelled[start:end]:
            rows = list(zip(*feature_columns(units, lexicon), strict=True))
            items = [
                [numbers.setdefault(feature, str(len(numbers))) for feature in enumerate(row)] for row in rows
            ]
            trainer.append(items, list(map(str, labels)))
    with tempfile.TemporaryDirectory() as folder:
        trainer.train(path := os.path.join(folder, "model"))
        with (tagger := pycrfsuite.Tagger()).open(path):
            learnt = tagger.info()

    weights: dict[int, list[int]] = defaultdict(lambda: [0] * len(LABELS))
    for (number, label), weight in learnt.state_features.items():
        weights[int(number)][int(label)] = round(_RESOLUTION * weight)
    columns: list[list[Any]] = [[] for _ in rows[0]]
    for number, (column, value) in enumerate(numbers):
        if any(weights.get(number, ())):
            columns[column].append([value, *weights[number]])
    return {
        "kind": KIND,
        "format": FORMAT_VERSION,
        "lexicon": dict(sorted(Lexicon.learn(labelled).grades.items())),
        "transitions": [
            [round(_RESOLUTION * learnt.transitions.get((str(a), str(b)), 0)) for b in LABELS] for a in LABELS
        ],
        "weights": list(map(sorted, columns)),
    }


def word_scores(segment: Callable[[str], list[str]], lines: Iterable[Sequence[str]]) -> tuple[float, ...]:
    """Precision, recall and F1 of the words that ``segment`` finds in each line without its spaces."""
    right = found = expected = 0
    for words in lines:
        ours, gold = (
            set(pairwise(accumulate(map(len, cut), initial=0))) for cut in (segment("".join(words)), words)
        )
        right, found, expected = right + len(ours & gold), found + len(ours), expected + len(gold)
    return right / max(found, 1), right / max(expected, 1), 2 * right / max(found + expected, 1)
