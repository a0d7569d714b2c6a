"""Accuracy between translations of one source, and span F1 by character."""

import numpy as np
import pytest

from fairseq_qe.evaluation.same_source import same_source_accuracy, same_source_statistics
from fairseq_qe.evaluation.span_overlap import span_metrics, span_statistics


@pytest.mark.parametrize(
    ("translations", "predicted", "gold", "margin", "expected"),
    [
        ("abc", [3, 1, 2], [3, 2, 1], 0, [2, 3]),
        ("ab", [1, 1], [1, 2], 0, [0.5, 1]),
        ("ab", [1, 2], [1, 1], 0, [0, 0]),
        ("aa", [1, 2], [1, 2], 0, [0, 0]),
        ("abc", [1, 2, 3], [50, 60, 61], 10, [1, 1]),
    ],
    ids=["order", "predicted tie", "human tie", "same text", "margin"],
)
def test_which_pairs_count(translations, predicted, gold, margin, expected):
    statistics = same_source_statistics(["s"] * len(gold), list(translations), predicted, gold, margin)
    assert statistics.tolist() == [expected]


def test_a_sources_lines_need_not_be_consecutive_and_accuracy_is_pooled():
    statistics = same_source_statistics(list("tstss"), list("abcde"), [2, 1, 1, 2, 3], [1, 1, 2, 2, 3])
    assert statistics.tolist() == [[0, 1], [3, 3]]
    assert same_source_accuracy(statistics.sum(axis=0)) == 0.75
    assert same_source_accuracy(np.array([[0.0, 0.0], [1.0, 4.0]])).tolist() == [0.5, 0.25]


def test_a_character_counts_once_and_f1_is_pooled():
    statistics = span_statistics([[(0, 4)], [], [(0, 1)]], [[(2, 6), (3, 8)], [(0, 2)], []])
    assert statistics.tolist() == [[2, 4, 6], [0, 0, 2], [0, 1, 0]]
    metrics = {name: float(value) for name, value in span_metrics(statistics.sum(axis=0)).items()}
    assert metrics == pytest.approx({"precision": 2 / 5, "recall": 2 / 8, "f1": 4 / 13})


def test_no_spans_at_all_give_an_f1_of_zero():
    assert span_metrics(span_statistics([[]], [[]]).sum(axis=0))["f1"] == 0
