"""Tables as segments, their annotated copies, and new tables."""

import csv
import datetime
import zipfile

import openpyxl
import pytest
from delivery_files import WRONG, annotated, read, saved, texts
from openpyxl.chart import BarChart, Reference

from fairseq_qe import InputError
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.formats.tables.writing import write_rows
from fairseq_qe.text.languages import LanguagePair

FINDINGS = """critical number at 'Ja': not "8" & <3>, 好"""


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, part, old, new):
    content = parts(path)
    assert old in content[part]
    content[part] = content[part].replace(old, new)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in content.items():
            archive.writestr(name, data)


def values(path, title):
    return list(openpyxl.load_workbook(path)[title].values)


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("a.csv", 'src,mt\n"Yes, sir","Ja;\nHerr"\n', "utf-8"),
        ("a.csv", 'Batch 7, final;\r\n;\r\n SRC;Mt\r\nYes, sir;"Ja;\nHerr"\r\n;\r\n', "utf-8-sig"),
        ("a.csv", 'sep=;\n"mt";"src"\n"Ja;\nHerr";"Yes, sir"', "utf-8"),
        ("a.csv", 'id, src, mt\n1, "Yes, sir", "Ja;\nHerr"\nTotal, , \n', "utf-8"),
        ("a.txt", 'Batch 7\t\r\nsrc\tmt\r\n"Yes, sir"\t"Ja;\nHerr"\r\n', "utf-16"),
    ],
)
def test_a_spreadsheets_text_reads_like_a_clean_table(tmp_path, name, text, encoding):
    path = saved(tmp_path / name, text, encoding)
    assert texts(path) == texts(annotated(path, [WRONG])) == [("Yes, sir", "Ja;\nHerr")]


def test_ids_languages_and_other_columns(tmp_path):
    path = saved(tmp_path / "a.csv", "ID,src,mt,langs,by\nk,Yes,Ja,en-de,Ann\n,No,,,Bo\n")
    assert [(s.id, s.translation, s.langs, s.other_columns) for s in read(path)] == [
        ("k", "Ja", ("en", "de"), (("by", "Ann"),)),
        ("3", "", None, (("by", "Bo"),)),
    ]
    _, second = read(path, id_column="by", langs=LanguagePair("en", "fr"))
    assert (second.id, second.langs, second.other_columns) == ("Bo", ("en", "fr"), (("ID", ""),))


def test_json_values_keep_their_types_outside_the_texts(tmp_path):
    (segment,) = read(saved(tmp_path / "a.jsonl", '{"id": 7, "src": 12, "mt": null, "tags": [1]}'))
    assert (segment.id, segment.texts, segment.other_columns) == ("7", ("12", ""), (("tags", [1]),))


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (12.0, "General", "12"),
        (0.1 + 0.2, "General", "0.3"),
        (0.255, "0.0%", "25.5%"),
        (7, "000", "007"),
        (datetime.date(2024, 2, 1), "dd/mm/yyyy", "2024-02-01"),
        (datetime.time(9, 30), "h:mm", "09:30"),
        (True, "General", "TRUE"),
        ("a_x000D_b", "General", "a\rb"),
        ("=SUM(A1)", "General", "=SUM(A1)"),
    ],
)
def test_a_workbooks_cells_are_text(tmp_path, value, number_format, text):
    book = openpyxl.load_workbook(
        workbook(tmp_path / "a.xlsx", S=[["Title"], [], ["src", "mt"], ["a", value]])
    )
    book["S"]["B4"].number_format = number_format
    book.save(tmp_path / "a.xlsx")
    assert [(segment.id, segment.translation) for segment in read(tmp_path / "a.xlsx")] == [("4", text)]


def test_every_sheet_with_the_columns_is_read_and_annotated(tmp_path):
    sheets = {
        "Help": [["Read me"]],
        "de": [["src", "mt"], ["Yes", "Ja", "!"]],
        "fr": [["mt", "src"], ["Oui", "Yes"]],
    }
    path = workbook(tmp_path / "a.xlsx", **sheets)
    assert [(segment.id, segment.translation) for segment in read(path)] == [("de!2", "Ja"), ("fr!2", "Oui")]
    assert texts(path, sheet="fr") == [("Yes", "Oui")]
    copy = annotated(path, [WRONG, Annotation("pass")])
    assert values(copy, "de") == [
        ("src", "mt", None, "qe_verdict", "qe_quality", "qe_findings"),
        ("Yes", "Ja", "!", "reject", 41.5, FINDINGS),
    ]
    assert values(copy, "fr")[1] == ("Oui", "Yes", "pass", None, None)
    assert read(copy) == read(path)


def test_an_annotated_workbook_keeps_charts_and_the_results_of_formulas(tmp_path):
    path, sheet = tmp_path / "a.xlsx", "xl/worksheets/sheet1.xml"
    book = openpyxl.load_workbook(workbook(path, S=[["src", "mt"], ["No", "Nein"], ["Yes", "=Z9"]]))
    chart = BarChart()
    chart.add_data(Reference(book["S"], 1, 1, 1, 2))
    book["S"].add_chart(chart)
    book.save(path)
    rewrite(path, sheet, b'<c r="B3"><f>Z9</f><v></v>', b'<c r="B3" t="str"><f>Z9</f><v>Ja</v>')
    copy = annotated(path, [None, WRONG])
    assert texts(copy) == [("No", "Nein"), ("Yes", "Ja")]
    assert [name for name, data in parts(path).items() if parts(copy)[name] != data] == [sheet]


@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        (
            "a.csv",
            '\ufeffTitle;\r\nsrc;mt\r\n\r\n"Yes";Ja',
            "\ufeffTitle;\r\nsrc;mt;qe_verdict;qe_quality;qe_findings\r\n\r\n"
            '"Yes";Ja;reject;41,5;"critical number at \'Ja\': not ""8"" & <3>, 好"',
        ),
        (
            "a.tsv",
            'qe_verdict\tsrc\tmt\nold\t"Yes\tJa\n',
            f'qe_verdict\tsrc\tmt\tqe_quality\tqe_findings\nreject\t"Yes\tJa\t41.5\t{FINDINGS}\n',
        ),
        (
            "a.jsonl",
            '{"qe_verdict":"old","src":"Y\\u0065s" , "n":1.50,"mt":"Ja" }\r\n',
            '{"src":"Y\\u0065s" , "n":1.50,"mt":"Ja", "qe_verdict": "reject", "qe_quality": 41.5, '
            '"qe_findings": "critical number at \'Ja\': not \\"8\\" & <3>, 好" }\r\n',
        ),
    ],
    ids=["csv", "tsv", "jsonl"],
)
def test_an_annotated_table_has_three_columns_more(tmp_path, name, before, after):
    assert annotated(saved(tmp_path / name, before), [WRONG]).read_bytes().decode() == after


DANGEROUS = ["=SUM(A1)", "+1", "@a", " -2", "1/2", "007", "TRUE"]


def test_written_text_stays_text_in_a_spreadsheet(tmp_path):
    rows = [{"id": "12", "mt": text, "quality": -1.5} for text in DANGEROUS]
    write_rows(tmp_path / "a.csv", rows)
    with open(tmp_path / "a.csv", encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1:] == [["12", f"'{text}", "-1.5"] for text in DANGEROUS]
    write_rows(tmp_path / "a.xlsx", rows)
    written = openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows(min_row=2, min_col=2)
    assert [(mt.value, mt.data_type, quality.value) for mt, quality in written] == [
        (text, "s", -1.5) for text in DANGEROUS
    ]


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("a.doc", [], "end its name in .csv"),
        ("a.csv", [{"a": 1}, {"b": 2}], "line 3: has a column 'b'"),
        ("a.xlsx", [{"a": "b" * 40_000}], "line 2: a cell is longer"),
    ],
)
def test_rows_that_cannot_be_written_leave_no_file(tmp_path, name, rows, message):
    with pytest.raises(InputError, match=message):
        write_rows(tmp_path / name, rows)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "text", "options", "message"),
    [
        ("a.csv", "Title\nsource;mt\na;b\n", {}, "line 2: has no columns named 'src' among 'source', 'mt'"),
        ("a.csv", "src,mt\na,b,c\n", {}, "line 2: has 3 cells"),
        ("a.csv", 'src,mt\n"a\nb",c\nd,"e\n', {}, "line 4: not quoted"),
        ("a.csv", "src,mt,langs\na,b,German\n", {}, "line 2: 'German' is not a language pair"),
        ("a.csv", "src,mt\na,b\n", {"id_column": "key"}, "line 2: has no column named 'key'"),
        ("a.xlsx", "src,mt\n", {}, "not an XLSX workbook"),
        ("a.csv", "", {}, "line 1: is empty"),
        ("a.xls", "", {}, "save it as XLSX or CSV"),
        ("a.mqxlz", "", {}, "is an archive"),
        ("a.doc", "", {}, "--input-format"),
    ],
)
def test_mistakes_in_a_table(tmp_path, name, text, options, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(saved(tmp_path / name, text), **options)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"<sheetData>", b"<sheetData>" + b" " * 11_000_000, "unpacks to 11 MB"),
        (b"<worksheet", b'<!DOCTYPE worksheet [<!ENTITY a "b">]><worksheet', "declares the entity 'a'"),
        (b"</sheetData>", b"", "damaged"),
        (b">mt<", b">target<", "sheet S, line 1: has no columns named 'mt'"),
    ],
    ids=range(4),
)
def test_mistakes_in_a_workbook(tmp_path, old, new, message):
    path = workbook(tmp_path / "a.xlsx", S=[["src", "mt"], ["a", "b"]])
    rewrite(path, next(name for name, data in parts(path).items() if old in data), old, new)
    with pytest.raises(InputError, match=message):
        read(path)
