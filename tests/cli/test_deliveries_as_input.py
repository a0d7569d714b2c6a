"""score, filter and clean read translators' files, and an output's ending chooses its format."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest

from fairseq_qe.formats.deliveries.delivery import Delivery
from fairseq_qe.formats.tables.writing import write_rows
from support import lines

LEAFLET = Path(__file__).parents[2] / "samples/leaflet.xlf"
ROWS = [
    {"id": 7, "src": "two dogs", "mt": "zwei Hunde", "langs": "en-de", "hter": "=1"},
    {"id": "b", "src": "zwei Autos", "mt": "twee auto's", "langs": "de-nl", "note": "late"},
    {"id": "c", "src": "red cars", "mt": "", "langs": "en-de"},
]
MIXED = {"in.jsonl": list(map(json.dumps, ROWS))}


def tmx(*units):
    variants = (
        "".join(f'<tuv xml:lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        for unit in units
    )
    return ['<tmx><header srclang="*all*"/><body>', *(f"<tu>{one}</tu>" for one in variants), "</body></tmx>"]


def read_table(path):
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        return [dict(zip(header, row, strict=True)) for row in rows]
    with open(path, encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="," if path.suffix == ".csv" else "\t"))


@pytest.fixture
def run(cli, slim):
    return lambda command, **files: cli(f"{command} -m {slim.path}", **files)


def test_each_row_is_scored_in_its_own_languages_and_keeps_its_columns(run):
    rows = list(map(json.loads, run("score -i in.jsonl --outputs hter", **MIXED).lines))
    for given, row in zip(ROWS, rows, strict=True):
        alone = run(f"score --src a --mt b -l {given['langs']}", a=[given["src"]], b=[given["mt"]])
        assert row.pop("hter") == pytest.approx(json.loads(alone.out)["hter"], abs=1e-4)
    assert rows == [
        {"id": 7, "langs": "en-de", "input_hter": "=1"},
        {"id": "b", "langs": "de-nl", "note": "late"},
        {"id": "c", "langs": "en-de"},
    ]


def test_xliff_gives_its_ids_and_languages(run):
    rows = list(map(json.loads, run(f"score -i {LEAFLET}").lines))
    assert [row["id"] for row in rows] == ["title", "dose", "strength", "read", "store"]
    assert list(rows[1].items())[1:3] == [("langs", "en-de"), ("original", "leaflet.html")]
    assert run(f"score -i {LEAFLET} --format text").out.startswith("title  hter 1.000")


def test_a_row_without_text_keeps_its_place(run):
    done = run("score -i a.csv --outputs hter", **{"a.csv": ["id,src,mt", "1,,", "2,two dogs,"]})
    assert list(map(json.loads, done.lines)) == [{"id": "1", "hter": 0}, {"id": "2", "hter": 1}]


@pytest.mark.parametrize("ending", ["csv", "tsv", "xlsx"])
def test_the_ending_chooses_the_format_of_scores(run, tmp_path, ending):
    assert run(f"score -i in.jsonl --outputs hter -o out.{ending}", **MIXED).status == 0
    rows = read_table(tmp_path / f"out.{ending}")
    assert list(rows[0]) == ["line", "id", "langs", "input_hter", "note", "hter", "src", "mt"]
    assert [row["note"] or "" for row in rows] == ["", "late", ""] and float(rows[2]["hter"]) == 1
    assert rows[0]["input_hter"] == ("=1" if ending == "xlsx" else "'=1")


def test_a_named_format_wins_and_a_vague_ending_is_json(run, tmp_path):
    expected = run("score -i in.jsonl", **MIXED).lines
    run("score -i in.jsonl -o out.tsv --format jsonl"), run("score -i in.jsonl -o out.txt")
    assert lines(tmp_path / "out.tsv") == lines(tmp_path / "out.txt") == expected


def test_shards_of_rows_with_different_columns_join_to_one_table(run):
    command = "score -i in.jsonl --format csv"
    whole = run(command, **MIXED).out
    assert "".join(run(f"{command} --num-shards 3 --shard-id {n}").out for n in range(3)) == whole


@pytest.mark.parametrize(
    ("source", "ending"), [("in.xlsx", "xlsx"), ("in.xlsx", "jsonl"), ("in.jsonl", "csv")]
)
def test_filter_writes_the_table_that_is_asked_for(run, tmp_path, source, ending):
    write_rows(tmp_path / "in.xlsx", ROWS, ["id", "src", "mt", "langs", "hter", "note"])
    assert (
        run(f"filter -i {source} --keep 0.6 -o best.{ending} --rejected rest.{ending}", **MIXED).status == 0
    )
    best, rest = (list(Delivery(tmp_path / f"{name}.{ending}")) for name in ("best", "rest"))
    assert [(one.id, str(one.langs), *one.texts) for one in best + rest] == [
        (str(row["id"]), row["langs"], row["src"], row["mt"]) for row in ROWS
    ]
    assert len(best) == 2 and dict(best[1].other_columns)["note"] == "late"


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("score -i far.csv -o out", "far.csv, line 3: "),
        ("score -i in.jsonl -o out.xlf", "check --annotate"),
        (f"filter -i {LEAFLET} --keep 1 -o out.tmx", "end its name as that of"),
        (
            f"filter -i {LEAFLET} --threshold 1 --num-shards 2 --shard-id 0 -o out",
            "only be written as a table",
        ),
        ("filter -i in.jsonl --keep 1 -o a.csv --rejected b.xlsx", "have one format"),
    ],
)
def test_mistakes_leave_nothing(run, tmp_path, command, message):
    done = run(command, **MIXED, **{"far.csv": ["src,mt,langs", "a,b,en-de", "a,b,en-cs"]})
    assert (done.status, done.err.count("\n")) == (1, 1) and message in done.err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["far.csv", "in.jsonl"]


PO_HEADER = ['msgid ""', 'msgstr "Language: de\\n"']
PO_ENTRIES = [
    ["", "#: a.py:1", 'msgid "red"', 'msgstr ""'],
    ["", "# Mine", 'msgid "dogs"', 'msgstr ""', '"Hunde"'],
    ["", 'msgid "car"', 'msgid_plural "cars"', 'msgstr[0] ""', 'msgstr[1] "Autos"'],
]
UNITS = [
    {"en": "red", "de": ""},
    {"en": "dogs", "de": "<hi>Hunde</hi>"},
    {"en": "car", "de": "", "nl": "auto"},
]


@pytest.mark.parametrize(
    ("ending", "file_of"),
    [
        ("tmx", lambda *numbers: tmx(*(UNITS[number] for number in numbers))),
        ("po", lambda *numbers: PO_HEADER + [line for number in numbers for line in PO_ENTRIES[number]]),
    ],
)
def test_filter_copies_the_units_whose_segments_are_all_kept(run, tmp_path, caplog, ending, file_of):
    command = f"filter -i in.{ending} --keep 0.5 -o best.{ending} --rejected rest.{ending}"
    assert run(command, **{f"in.{ending}": file_of(0, 1, 2)}).status == 0
    assert (lines(tmp_path / f"best.{ending}"), lines(tmp_path / f"rest.{ending}")) == (
        file_of(1),
        file_of(0, 2),
    )
    assert "their unit has a rejected one: 1" in caplog.text


def test_clean_takes_one_pair_from_a_memory_in_either_direction(cli, tmp_path):
    units = [
        {"en-US": "two\ndogs", "pt-BR": "dois cães", "pt-PT": "2 cães"},
        {"pt": "um gato", "en": "a cat"},
    ]
    files = {"a.tmx": tmx(*units), "dev.csv": ["src,mt", "red,vermelho"]}
    done = cli("clean -l en-pt-BR --train a.tmx --valid dev.csv -o out", **files)
    assert done.lines[0].split() == ["in", "other", "pairs", "1"]
    assert lines(tmp_path / "out/train.en") == ["two dogs", "a cat"]
    assert lines(tmp_path / "out/train.pt-BR") == ["dois cães", "um gato"]
    assert lines(tmp_path / "out/valid.pt-BR") == ["vermelho"]
    assert "the files have en-US-pt-BR, en-US-pt-PT, pt-en" in cli("clean --train a.tmx -o other").err
    assert "a.tmx: has no en-de, only " in cli("clean -l en-de --train a.tmx -o other").err


def test_clean_needs_no_pair_if_the_file_states_one(cli, tmp_path):
    assert cli(f"clean --train {LEAFLET} -o out").status == 0
    assert len(lines(tmp_path / "out/train.de")) == 3
