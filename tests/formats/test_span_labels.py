"""The files of error spans and MQM scores."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe import InputError
from fairseq_qe.formats.findings import SEVERITIES
from fairseq_qe.formats.span_labels import KINDS, LabelledSpan, format_spans, parse_spans
from fairseq_qe.formats.wmt_layout import read_labelled
from support import write

SPANS = st.builds(
    LabelledSpan,
    st.sampled_from(["src", "mt"]),
    st.integers(0, 3),
    st.integers(3, 9),
    st.sampled_from(SEVERITIES),
    st.sampled_from([None, *KINDS]),
    st.sampled_from([1.0, 0.5, 0.333]),
    st.sampled_from([None, (0, 4)]),
)


def read(tmp_path, **files):
    for suffix, rows in files.items():
        write(tmp_path / f"set.{suffix}", rows)
    return list(read_labelled(str(tmp_path / "set")))


@given(st.lists(SPANS, max_size=4))
def test_spans_are_read_as_written(spans):
    assert parse_spans(format_spans(spans), ["the source", "the target"]) == spans


@pytest.mark.parametrize("points", [["0", "8", "16,0"], ["-0", "-8", "-16"]])
def test_quality_halves_with_eight_points_of_either_sign(tmp_path, points):
    assert [line.scores["quality"] for line in read(tmp_path, mqm=points)] == [100, 50, 25]


def test_another_tools_kinds_and_keys_are_ignored(tmp_path):
    error = '[{"side": "mt", "start": 0, "end": 2, "severity": "Major", "kind": "Accuracy", "rater": 3}]'
    (line,) = read(tmp_path, src=["a"], mt=["ab"], errors=[error])
    assert (line.errors, line.is_tokenized) == ([LabelledSpan("mt", 0, 2, "major")], False)


@pytest.mark.parametrize(
    ("suffix", "row", "message"),
    [
        ("mqm", "-1", "cannot be both above and below 0"),
        ("quality", "101", "quality runs from 0 to 100"),
        ("errors", "", r"expected a JSON list of errors, or \[\] for none"),
        ("errors", '{"side": "mt"}', "expected a JSON list"),
        ("errors", '[{"side": "target"}]', "expected src or mt"),
        ("errors", '[{"side": "mt", "severity": "bad"}]', "expected minor, major, critical"),
        ("errors", '[{"side": "mt", "severity": "minor", "start": "0", "end": 1}]', "two whole numbers"),
        ("errors", '[{"side": "mt", "severity": "minor", "start": 2, "end": 1}]', "cannot run from 2 to 1"),
        (
            "errors",
            '[{"side": "mt", "severity": "minor", "start": 0, "end": 3}]',
            "its line has 2 code points",
        ),
        ("errors", '[{"side": "mt", "severity": "minor", "start": 0, "end": 1, "share": 2}]', "at most 1"),
    ],
)
def test_a_bad_label_is_named_with_its_line(tmp_path, suffix, row, message):
    with pytest.raises(InputError, match=rf"set\.{suffix}, line 2: .*{message}"):
        read(tmp_path, mt=["ab", "ab"], **{suffix: ["[]" if suffix == "errors" else "1", row]})
