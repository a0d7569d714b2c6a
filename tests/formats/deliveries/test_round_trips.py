"""Whatever the texts and the findings, a file reads back, and annotating changes nothing but its notes."""

import csv
import io
import json
from html import escape

import polib
import pytest
from delivery_files import annotated, read, saved, texts, tmx, tuv, xliff1, xliff2
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_qe import InputError
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.tables.cell_text import guarded
from fairseq_qe.formats.tables.writing import write_rows
from fairseq_qe.io.xml_text import split_at_elements

PIECES = [*"a好é😀 \"',;\t\n\u2028\\<>&=#}", "]]>", "-->", "</tu>", "<note>", "fairseq-qe:", "_x0041_"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join).filter(str.strip)
FINDINGS = st.builds(
    Finding,
    st.sampled_from(["src", "mt"]),
    st.just(0),
    st.integers(0, 5),
    st.just("major"),
    st.just("number"),
    st.just("rule"),
    TEXTS | st.text(max_size=4),
)
ANNOTATIONS = st.none() | st.builds(
    Annotation,
    st.sampled_from(["pass", "review", "reject"]),
    st.none() | st.floats(0, 100),
    st.lists(FINDINGS, max_size=2),
)
# A source, its translation, and two judgements of it.
CASES = st.lists(st.tuples(TEXTS, TEXTS, ANNOTATIONS, ANNOTATIONS), min_size=1, max_size=3)
LINE_ENDS = st.sampled_from(["\n", "\r\n"])


def as_xml(text):
    return escape(text) if "]]>" in text or len(text) % 2 else f"<![CDATA[{text}]]>"


def sides(source, target):
    return f"<source>{as_xml(source)}</source>\n<target>{as_xml(target)}</target>"


DOCUMENTS = {
    "one.xlf": lambda pairs: xliff1("\n".join(f"<trans-unit>{sides(*p)}</trans-unit>" for p in pairs)),
    "two.xlf": lambda pairs: xliff2(
        f"<unit>{''.join(f'<segment>{sides(*p)}</segment>' for p in pairs)}</unit>"
    ),
    "a.tmx": lambda pairs: tmx(
        "".join(f"<tu>{tuv('en', as_xml(s))}{tuv('de', as_xml(t))}</tu>" for s, t in pairs)
    ),
}


def check_annotating(path, cases):
    """Return a copy that was annotated and then cleared."""
    sources, translations, first, second = zip(*cases, strict=True)
    segments = read(path)
    assert [segment.texts for segment in segments] == list(zip(sources, translations, strict=True))
    directly = annotated(path, second).read_bytes()
    copy = annotated(path, first)
    moves = {"row": None, "line": 0} if path.suffix == ".po" else {"row": None}
    assert [s._replace(**moves) for s in read(copy)] == [s._replace(**moves) for s in segments]
    assert annotated(copy, second).read_bytes() == directly
    return annotated(copy, [None] * len(cases))


@pytest.mark.parametrize("name", DOCUMENTS)
@settings(max_examples=20)
@given(cases=CASES, encoding=st.sampled_from(["utf-8", "utf-16", "gb18030"]), line_end=LINE_ENDS)
def test_xml_round_trip(tmp_path_factory, name, cases, encoding, line_end):
    text = f"<?xml version='1.0' encoding='{encoding}'?>\n{DOCUMENTS[name]([case[:2] for case in cases])}"
    path = saved(tmp_path_factory.mktemp("xml") / name, text.replace("\n", line_end), encoding)
    assert check_annotating(path, cases).read_bytes() == path.read_bytes()


@settings(max_examples=20)
@given(CASES, st.sampled_from(["utf-8", "utf-8-sig"]), LINE_ENDS)
def test_po_round_trip(tmp_path_factory, cases, encoding, line_end):
    entries = (str(polib.POEntry(msgid=source, msgstr=target)) for source, target, *_ in cases)
    path = saved(tmp_path_factory.mktemp("po") / "a.po", "\n".join(entries).replace("\n", line_end), encoding)
    assert check_annotating(path, cases).read_bytes() == path.read_bytes()


@given(
    CASES,
    st.sampled_from([("a.csv", ",", "utf-8"), ("a.csv", ";", "utf-8-sig"), ("a.txt", "\t", "utf-16")]),
    LINE_ENDS,
)
def test_delimited_round_trip(tmp_path_factory, cases, form, line_end):
    (name, separator, encoding), text = form, io.StringIO()
    rows = [("src", "mt"), *(case[:2] for case in cases)]
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows(rows)
    path = saved(tmp_path_factory.mktemp("csv") / name, text.getvalue(), encoding)
    cleared = read(check_annotating(path, cases))
    assert [segment.row for segment in cleared] == [segment.row + separator * 3 for segment in read(path)]


@pytest.mark.parametrize("name", ["a.jsonl", "a.xlsx"])
@settings(max_examples=12)
@given(cases=CASES)
def test_written_rows_round_trip(tmp_path_factory, name, cases):
    path = tmp_path_factory.mktemp("rows") / name
    write_rows(path, ({"src": source, "mt": target, "note": target} for source, target, *_ in cases))
    assert texts(check_annotating(path, cases)) == texts(path)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
@given(pairs=st.lists(st.tuples(TEXTS, TEXTS), max_size=3))
def test_written_text_reads_back_but_for_its_apostrophes(tmp_path_factory, name, pairs):
    path = tmp_path_factory.mktemp("rows") / name
    write_rows(path, ({"src": source, "mt": target} for source, target in pairs), ["src", "mt"])
    assert texts(path) == [(guarded(source), guarded(target)) for source, target in pairs]


@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=4), st.integers(1, 30))
def test_units_are_found_wherever_the_blocks_end(pairs, size):
    text = DOCUMENTS["a.tmx"](pairs)
    pieces = list(split_at_elements((text[n : n + size] for n in range(0, len(text), size)), "tu"))
    assert len(pieces) == len(pairs) + 1
    assert pieces == list(split_at_elements([text], "tu"))
    assert "".join(before + unit for before, unit in pieces) == text


WHOLE_FILES = {
    **{name: document([("Yes", "Ja")]) for name, document in DOCUMENTS.items()},
    "a.po": 'msgctxt "c"\nmsgid "a"\nmsgid_plural "b"\nmsgstr[0] "c"\n',
    "a.csv": 'src;mt;langs\n"a";b;en-de\n',
    "a.jsonl": json.dumps({"src": "a", "mt": "b", "qe_verdict": [1]}),
}


@pytest.mark.parametrize("name", WHOLE_FILES)
@settings(max_examples=25)
@given(place=st.integers(0, 300), cut=st.integers(0, 12), added=st.sampled_from(["", "\0", "\r", *PIECES]))
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path_factory, name, place, cut, added):
    text = WHOLE_FILES[name]
    place %= len(text)
    path = saved(tmp_path_factory.mktemp("damaged") / name, text[:place] + added + text[place + cut :])
    try:
        before = texts(path)
    except InputError as error:
        assert name in str(error) and "\n" not in str(error)
    else:
        assert texts(annotated(path, [Annotation("reject")] * len(before))) == before
