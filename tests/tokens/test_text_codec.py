"""Subwords of a line as written, and the labels and views that go through their offsets."""

import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe.checkpoints.hub_files import read_vocabulary
from fairseq_qe.formats.estimate import WordPair
from fairseq_qe.formats.span_labels import SPAN_COLUMNS, LabelledSpan
from fairseq_qe.formats.wmt_layout import LabelledLine
from fairseq_qe.labels.subword_labels import subword_labels
from fairseq_qe.scoring.backend import WordedLine
from fairseq_qe.scoring.error_spans import find_spans
from fairseq_qe.scoring.subword_views import view_subwords
from fairseq_qe.tokens.hub_codec import MARKS
from fairseq_qe.tokens.text_codec import TextCodec

PARTS = [
    "zwei",
    "Bücher",
    "Bu\u0308cher",
    " ",
    "  ",
    "\xa0",
    "%s",
    ",",
    "，",
    "狗",
    "</s>",
    "[SEP]",
    "\u200b",
    "ﬁ",
    "😀",
    "བོད་",
]
TEXTS = st.lists(st.sampled_from(PARTS), max_size=12).map("".join)


@pytest.fixture(scope="module", params=["xlm-roberta", "bert", "roberta"])
def codec(request, encoders):
    vocabulary = read_vocabulary(str(encoders / request.param))
    return TextCodec(vocabulary["tokenizer"], vocabulary["unknown"], 30)


@given(TEXTS, st.booleans())
def test_subwords_lie_in_order_in_the_text_and_are_no_control_tokens(codec, text, tokenized):
    pieces = codec.split(text, tokenized)
    assert bool(pieces.ids) == bool(text.strip())
    assert all(part and part == part.strip() for part in pieces.texts)
    assert (np.diff(pieces.starts) >= 0).all() and (np.diff(pieces.ends) >= 0).all()
    assert {token // MARKS for token in pieces.ids} & codec.control_ids <= {codec.unknown}
    assert codec.split(unicodedata.normalize("NFD", text), tokenized).ids == pieces.ids


def test_a_space_is_seen_whatever_the_tokeniser(codec):
    assert codec.split("zwei %s").ids != codec.split("zwei % s").ids
    assert codec.split("zwei %s").ids == codec.split(" zwei \t %s ").ids


@given(TEXTS.filter(str.strip), st.randoms())
def test_tags_come_back_through_the_view(codec, text, random):
    words = text.split()
    spaced = " ".join(words)
    tags = {
        "mt": [random.random() < 0.5 for _ in words],
        "gaps": [random.random() < 0.5 for _ in [0, *words]],
    }
    pieces = codec.split(spaced)
    labels = subword_labels(LabelledLine(words, words, tags=tags), {"src": pieces, "mt": pieces})
    viewed = view_subwords(
        labels, WordedLine((spaced, spaced), WordPair(words, words), False), [pieces, pieces]
    )
    assert {name: values.tolist() for name, values in viewed.items()} == tags


def labels_of(codec, *errors):
    pieces = {"src": codec.split("two dogs see"), "mt": codec.split("zwei Hunde sehen")}
    labels = subword_labels(LabelledLine(errors=list(errors)), pieces)
    words = WordPair(*(side.text.split() for side in pieces.values()))
    line = WordedLine((pieces["src"].text, pieces["mt"].text), words, False)
    return labels, view_subwords(labels, line, list(pieces.values()))


def test_raters_marks_add_up_by_severity_and_tell_the_tags(codec):
    major = LabelledSpan("mt", 5, 10, "major", "meaning", 0.5, source=(4, 8))
    _, viewed = labels_of(codec, major, LabelledSpan("mt", 5, 16, "minor", "style", 0.25))
    columns = dict(zip(SPAN_COLUMNS, viewed["mt_errors"][6].tolist(), strict=True))
    assert [columns[name] for name in ("minor", "major", "critical")] == [0.75, 0.5, 0]
    assert (columns["meaning"], columns["style"], columns["name"]) == pytest.approx((2 / 3, 1 / 3, 0))
    assert np.isnan(viewed["mt_errors"][0, 3:]).all()
    assert viewed["mt"].tolist() == [0, 0.75, 0.25]
    assert (viewed["src"].tolist(), viewed["gaps"].tolist()) == ([0, 1, 0], [0, 0, 0, 0])


def test_an_omission_teaches_only_the_places_that_are_known(codec):
    labels, _ = labels_of(codec, LabelledSpan("src", 0, 0, "major", "omission"))
    assert all(np.isnan(labels[name]).all() for name in ("src_errors", "gaps", "src"))
    assert not labels["mt"].any()
    placed = LabelledSpan("src", 4, 8, "major", "omission"), LabelledSpan("mt", 4, 4, "major", "omission")
    _, viewed = labels_of(codec, *placed)
    assert (viewed["src"].tolist(), viewed["gaps"].tolist()) == ([0, 1, 0], [0, 1, 0, 0])


@given(TEXTS, st.randoms())
def test_shown_spans_are_apart_hold_every_marked_character_and_have_no_outer_spaces(text, random):
    probabilities = np.array([[random.random() * (not c.isspace())] * len(SPAN_COLUMNS) for c in text])
    probabilities = probabilities.reshape(-1, len(SPAN_COLUMNS))
    spans = find_spans("mt", text, probabilities, 0.8)
    assert all(text[span.start : span.end] == text[span.start : span.end].strip() != "" for span in spans)
    assert all(text[left.end : right.start].strip() for left, right in pairwise(spans))
    shown = {place for span in spans for place in range(span.start, span.end)}
    assert shown >= set(np.flatnonzero(probabilities[:, 0] >= 0.8))


@pytest.mark.parametrize(
    ("text", "place", "shown"),
    [
        ("die Federflut kam", 6, "Federflut"),
        ("他买了狗。", 3, "狗"),
        ("བོད་སྐད་ཡིག", 5, "སྐད"),
        ("ab 1500 mg", 4, "1500"),
    ],
)
def test_a_shown_span_cuts_no_word(text, place, shown):
    probabilities = np.zeros((len(text), len(SPAN_COLUMNS)))
    probabilities[place, 0] = 0.9
    (span,) = find_spans("mt", text, probabilities, 0.5)
    assert (text[span.start : span.end], span.severity) == (shown, "minor")
