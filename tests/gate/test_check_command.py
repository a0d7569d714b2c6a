"""fairseq-qe check, by the rules alone."""

import json
import subprocess
import sys
import tracemalloc
from itertools import islice, product
from pathlib import Path

import pytest

from fairseq_qe.formats.deliveries.delivery import Delivery
from sentences import ENGLISH, GERMAN
from support import lines, write

SAMPLES = Path(__file__).parents[2] / "samples"
LEAFLET, APP = SAMPLES / "leaflet.xlf", SAMPLES / "app.po"
RIGHT, MAJOR, CRITICAL = "3 cats,3 Katzen", "<b>Yes</b>,Ja", "4 cats,8 Katzen"


@pytest.fixture
def check(cli):
    return lambda options, **files: cli(f"check --rules-only {options}", **files)


def records(done):
    return list(map(json.loads, done.lines))


def xliff(*units):
    start = '<xliff version="1.2"><file source-language="en" target-language="de"><body>'
    return [start, *units, "</body></file></xliff>"]


def test_the_summary_counts_by_file_and_language_and_gives_reasons(check):
    done = check(f"{LEAFLET} {APP}")
    assert [line.split() for line in done.lines[:4]] == [
        ["File", "Languages", "Segments", "Pass", "Review", "Reject", "Untranslated", "Skipped"],
        [str(LEAFLET), "en-de", "5", "2", "0", "2", "1", "1"],
        [str(APP), "en-fr", "4", "3", "0", "1", "0", "0"],
        ["All", "9", "5", "0", "3", "1", "1"],
    ]
    assert "höchstens [8] Tabletten" in done.out and "the source has 3, and the translation 8" in done.out
    assert (done.status, done.lines[-1]) == (1, "Failed: 3 segments have the verdict reject.")


def test_only_the_worst_are_shown_and_untranslated_ones_do_not_crowd_them_out(check):
    done = check("a.csv -l en-de --worst 2", **{"a.csv": ["src,mt", "Yes,", MAJOR, RIGHT, "No,", CRITICAL]})
    assert [line.split()[4] for line in done.lines if line.startswith("a.csv, line")] == ["6", "2"]
    assert "And 2 more" in done.out


@pytest.mark.parametrize(
    ("row", "statuses"), [(RIGHT, [0, 0, 0]), (MAJOR, [0, 1, 0]), (CRITICAL, [1, 1, 0]), ("Yes,", [1, 1, 0])]
)
def test_the_exit_status_is_the_gate(check, row, statuses):
    gates = ["", "--fail-on review", "--fail-on never"]
    assert [
        check(f"a.csv -l en-de {gate}", **{"a.csv": ["src,mt", row]}).status for gate in gates
    ] == statuses


def test_json_has_each_translated_segment_in_order_with_offsets_into_its_texts(check):
    done = check(f"{LEAFLET} {APP} --format jsonl")
    rows = records(done)
    assert [row["id"] for row in rows] == ["dose", "strength", "read", "1", "2[0]", "2[1]", "3"]
    assert list(rows[0]) == ["file", "id", "langs", "source", "target", "verdict", "errors"]
    (error,) = rows[0]["errors"]
    assert (rows[0]["target"][error["start"] : error["end"]], error["kind"], error["by"]) == (
        "8",
        "number",
        "rule",
    )
    assert done.status == 1 and done.err.endswith("Failed: 3 segments have the verdict reject.\n")
    last = records(check(f"{LEAFLET} --format jsonl --list-untranslated"))[-1]
    assert (last["id"], last["verdict"], last["errors"][0]["kind"]) == ("store", "reject", "empty")


def test_what_is_not_to_be_translated_may_be_missing_or_copied_but_not_wrong(check):
    source = f'<trans-unit translate="no"><source>{ENGLISH[0]} 3</source>'
    targets = ["", f"<target>{ENGLISH[0]} 3</target>", f"<target>{GERMAN[0]} 8</target>"]
    done = check(
        "a.xlf --format jsonl", **{"a.xlf": xliff(*(f"{source}{one}</trans-unit>" for one in targets))}
    )
    assert [(row["id"], row["verdict"]) for row in records(done)] == [("2", "pass"), ("3", "reject")]


def test_a_template_needs_no_language(check):
    done = check("a.pot", **{"a.pot": ['msgid "Yes"', 'msgstr ""']})
    assert (done.status, done.lines[1].split()) == (1, ["a.pot", "-", "1", "0", "0", "1", "1", "0"])


def test_a_wrong_language_fails_the_gate_but_swapped_sides_are_a_mistake(check):
    table = {"a.tsv": ["src\tmt", *map("\t".join, zip(ENGLISH, GERMAN, strict=True))]}
    assert check("a.tsv -l en-de", **table).status == 0
    wrong, swapped = check("a.tsv -l en-fr"), check("a.tsv -l de-en")
    assert wrong.status == 1 and "critical language" in wrong.out
    assert (swapped.status, swapped.out) == (2, "") and "swapped" in swapped.err


def test_consistency_is_judged_within_one_file_and_context(check):
    table = ["src,mt,context", "Save,Speichern,menu", "Save,Retten,game", "Save,Sichern,menu"]
    done = check(
        "a.csv b.csv -l en-de --format jsonl", **{"a.csv": table, "b.csv": ["src,mt", "Save,Sparen"]}
    )
    assert [[error["kind"] for error in row["errors"]] for row in records(done)] == [
        [],
        [],
        ["inconsistent"],
        [],
    ]


def test_a_glossary_adds_findings_and_a_config_silences_them_by_the_id_that_is_shown(check):
    command = f"{LEAFLET} --glossary {SAMPLES}/terms.csv --format jsonl"
    errors = [error for row in records(check(command)) for error in row["errors"]]
    assert [error["kind"] for error in errors] == ["number", "glossary"]
    config = ['off = ["empty"]', f'ignore = ["{errors[0]["id"]}"]']
    done = check(f"{command} --config qe.toml", **{"qe.toml": config})
    assert (done.status, [row["verdict"] for row in records(done)]) == (0, ["pass", "pass", "review"])


def test_copies_have_notes_and_the_same_segments(check, tmp_path):
    plain = check(f"{LEAFLET} {APP}")
    assert check(f"{LEAFLET} {APP} --annotate notes/new").out == plain.out
    for path, notes in ((LEAFLET, 2), (APP, 1)):
        copy = tmp_path / "notes/new" / path.name
        assert [one.texts for one in Delivery(copy)] == [one.texts for one in Delivery(path)]
        assert copy.read_text().count("fairseq-qe: reject") == notes


def test_copies_of_one_name_keep_their_folders(check, tmp_path):
    files = {"in/de/a.csv": ["src,mt", RIGHT], "in/at/a.csv": ["src,mt", CRITICAL]}
    check("in/de/a.csv in/at/a.csv -l en-de --annotate out", **files)
    assert [lines(tmp_path / f"out/{name}/a.csv")[1].split(",")[2] for name in ("de", "at")] == [
        "pass",
        "reject",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("a.csv", "a.csv, line 2: does not state its languages"),
        ("a.csv missing.po -l en-de", "missing.po: No such file"),
        ("a.csv bad.csv -l en-de", "bad.csv, line 3: has 3 cells"),
        ("a.csv -l en-cn", "'cn' is not a language code"),
        ("a.csv -l en-de --annotate .", "is also an input"),
        ("a.csv -l en-de --report a.csv", "is also an input"),
        ("a.csv -l en-de --glossary none.csv", "none.csv: No such file"),
        ("a.csv -l en-de --config a.csv", "a.csv: is not TOML"),
        ("a.csv -l en-de -m builtin", "--rules-only loads no model"),
        ("- --input-format csv -l en-de --annotate out", "a pipe cannot be annotated"),
    ],
)
def test_a_mistake_is_status_2_before_any_output(check, tmp_path, options, message):
    files = {"a.csv": ["src,mt", CRITICAL], "bad.csv": ["src,mt", RIGHT, "a,b,c"]}
    done = check(f"{options} --format jsonl", **files)
    assert (done.status, done.out, done.err.count("\n")) == (2, "", 1) and message in done.err
    assert {path.name: lines(path) for path in tmp_path.iterdir()} == files


def test_the_gate_is_true_when_the_reader_goes_away(tmp_path):
    table = write(tmp_path / "a.csv", ["src,mt", *["Yes,Ja"] * 2000, CRITICAL])
    command = [sys.executable, "-m", "fairseq_qe", "check", "-", "--input-format", "csv", "-l", "en-de"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        open(table) as rows,
        subprocess.Popen([*command, "--rules-only", "--format", "jsonl"], stdin=rows, **pipes) as process,
    ):
        assert json.loads(process.stdout.readline())["verdict"] == "pass"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_file(check, tmp_path, monkeypatch):
    monkeypatch.setattr("fairseq_qe.io.chunks._CHUNK_CHARS", 5000)

    def peak(count):
        # The sources differ in letters, since the rules cache some thousands of numbers.
        names = map("".join, islice(product("bcdfghjk", repeat=5), count))
        write(tmp_path / "a.csv", ["src,mt", *(f"4 {name},8 Katzen" for name in names)])
        tracemalloc.start()
        assert check("a.csv -l en-de --any-language --format jsonl -o out --annotate copies").status == 1
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    peak(10)
    assert peak(4500) < peak(1500) + 200_000
