from functools import cache

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sacrebleu.metrics import TER

from fairseq_qe.formats.wmt_layout import format_tags
from fairseq_qe.labels.post_edits import edit_tags, hter

SEEDED = settings(derandomize=True, deadline=None, max_examples=150, suppress_health_check=list(HealthCheck))
WORDS = st.lists(st.sampled_from(["a", "A", "b", "c", "ΟΔΟΣ", "οδος", "好", ","]), max_size=8)


@pytest.mark.parametrize(
    "mt, post_edit, score, tags",
    [
        ("a b", "a b", 0, "OK OK OK OK OK"),
        ("a x", "a b", 1 / 2, "OK OK OK BAD OK"),
        ("a x b", "a b", 1 / 2, "OK OK OK BAD OK OK OK"),
        ("b", "x y b z", 3 / 4, "BAD OK BAD"),
        pytest.param("A b", "a b", 0, "OK BAD OK OK OK", id="case counts for tags only"),
        pytest.param("b c a", "a b c", 1 / 3, "BAD OK OK OK OK BAD OK", id="shifts count for HTER only"),
        pytest.param("a a", "a", 1, "OK BAD OK OK OK", id="the last of two equal words is kept"),
        pytest.param("x", "a b", 1, "BAD BAD OK", id="a pair comes before a missing word"),
        pytest.param("a b a", "b a b", 2 / 3, "BAD OK OK OK OK BAD OK", id="surplus comes before missing"),
        pytest.param("x y z", "a", 1, "OK BAD OK BAD OK BAD OK", id="capped"),
        pytest.param("cafe\u0301", "caf\xe9", 0, "OK OK OK", id="two spellings of one letter"),
        pytest.param(",", "，", 1, "OK BAD OK", id="a full-width form is another word"),
        ("", "a b", 1, "BAD"),
        ("a", "", 1, "OK BAD OK"),
        ("", "", 0, "OK"),
    ],
)
def test_worked_examples(mt, post_edit, score, tags):
    assert hter(mt.split(), post_edit.split()) == score
    assert format_tags(*edit_tags(mt.split(), post_edit.split())) == tags


@SEEDED
@given(WORDS, WORDS)
def test_hter_is_sacrebleus_default_ter_capped(mt, post_edit):
    expected = TER().sentence_score(" ".join(mt), [" ".join(post_edit)]).score / 100
    assert hter(mt, post_edit) == pytest.approx(min(expected, 1))


@cache
def distance(a, b):
    if not a or not b:
        return len(a) + len(b)
    return min(distance(a[1:], b[1:]) + (a[0] != b[0]), distance(a[1:], b) + 1, distance(a, b[1:]) + 1)


@SEEDED
@given(st.text("abc", max_size=8), st.text("abc", max_size=8))
def test_tags_describe_a_shortest_edit(mt, post_edit):
    words, gaps = edit_tags(mt, post_edit)
    assert (len(words), len(gaps)) == (len(mt), len(mt) + 1)
    rest = iter(post_edit)
    assert all(word in rest for word, bad in zip(mt, words, strict=True) if not bad)
    # One BAD gap can stand for several missing words.
    assert sum(words) + sum(gaps) <= distance(mt, post_edit)
    assert any(words + gaps) == (mt != post_edit)
    if not any(gaps):
        assert sum(words) == distance(mt, post_edit)
