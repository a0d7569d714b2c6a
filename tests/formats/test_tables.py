"""Named columns of TSV and JSON Lines files."""

import csv
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe import InputError
from fairseq_qe.formats.tables import Table
from fairseq_qe.io.encodings import Encoding

CELLS = st.text(st.sampled_from('a好 ",\t\n\u2028\\'), max_size=6)


def read(path, **options):
    return [record.cells for record in Table(path, ["src", "mt"], **options).records()]


@given(st.lists(st.tuples(CELLS, CELLS), max_size=5))
def test_what_a_spreadsheet_or_json_writes_is_read_back(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("tables")
    with open(folder / "a.tsv", "w", encoding="utf-16", newline="") as file:
        csv.writer(file, csv.excel_tab).writerows([("id", "mt", "src"), *((1, mt, src) for src, mt in rows)])
    objects = (json.dumps({"mt": mt, "n": [1], "src": src}) for src, mt in rows)
    (folder / "a.JSONL.gz").write_bytes(gzip.compress("\r\n\r\n".join(objects).encode()))
    assert (
        read(folder / "a.tsv", encoding=Encoding("utf-16"), quoting="spreadsheet")
        == read(folder / "a.JSONL.gz")
        == rows
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('src\tmt\n"A cat\tKatze\n"Hi."\t"Ja", sagt er\n', [('"A cat', "Katze"), ('"Hi."', '"Ja", sagt er')]),
        ('src\tmt\n"Hi, you"\t"""Ja"", sagt er"\n', [("Hi, you", '"Ja", sagt er')]),
        ('"src"\t"mt"\n"a"\t"b"\n', [("a", "b")]),
        ("\ufeff\r\n SRC\tMt \r\n\r\na\t\r\n\t\r\n \r\n", [("a", "")]),
        ("src\tmt\n", []),
    ],
)
def test_a_tsvs_quotes_show_how_to_read_it(tmp_path, text, expected):
    (tmp_path / "a.tsv").write_bytes(text.encode())
    assert read(tmp_path / "a.tsv") == expected


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.tsv", 'src\tmt\na\t"b, c"\n', "line 2: a cell is in quotes"),
        ("a.tsv", 'src\tmt\n"a\nb"\tc\n', "line 2: has 1 cells but the header has 2; if a spreadsheet"),
        ("a.tsv", "src\tmt\na\tb\tc\n", "line 2: has 3 cells"),
        ("a.tsv", "src,mt\na,b\n", "has no columns named 'src' among 'src,mt'"),
        ("a.tsv", "src\tmt\tmt\n", "has 2 columns named 'mt'"),
        ("a.tsv", f"src\tmt\na\t{'b' * 100_001}\n", "column mt, line 2: longer than the limit"),
        ("a.tsv", "src\tmt\ra\tb\r", "end in CR alone"),
        ("a.dat", "src,mt\n", "--input-format"),
        ("a.jsonl", '{"src": "a", "mt": null}', "column mt, line 1: expected a string"),
        ("a.jsonl", '{"src": "a", "mt": "\\ud800"}', "not decoded as text"),
        ("a.jsonl", '{"src": "a", "mt": "b"}\n{"src": "a"}', "line 2: has no columns named 'mt'"),
        ("a.jsonl", '[{"src": "a", "mt": "b"}]', "line 1: expected one JSON object a line"),
    ],
    ids=range(12),
)
def test_mistakes(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)
