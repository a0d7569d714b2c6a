"""Each fault of Google's MQM files and of Bio-MQM, on made-up lines."""

import json

import pytest
from mirrors import encoded, write
from rated_corpora import (
    GOOGLE_HEADER,
    bio_error,
    bio_file,
    bio_record,
    convert,
    google_row,
    marked,
    read_rows,
    run_script,
    under,
)

MEANING = ("Accuracy/Mistranslation", "Major")
# For each source, its rows' other cells; then the translation and the marks that they should give.
GOOGLE = {
    "spaces": ([("Eine<v> Katze </v>da", *MEANING)], "Eine Katze da", [("mt", "Katze", "major", "meaning")]),
    "lower case": (
        [("<v>Hund</v>", "Fluency/Spelling", "minor")],
        "Hund",
        [("mt", "Hund", "minor", "grammar")],
    ),
    "unclosed": ([("Ein <v>Hund da", *MEANING)], "Ein Hund da", [("mt", "Hund da", "major", "meaning")]),
    "neutral": ([("<v>Hund</v>", "Style/Awkward", "Neutral")], "Hund", []),
    "fault of the source": ([("<v>Hund</v>", "Source_error", "Major")], "Hund", []),
    "no translation": (
        [("xx yy", "Non-translation!", "Major")],
        "xx yy",
        [("mt", "xx yy", "critical", None)],
    ),
    "a <v>red</v> cat": (
        [("Katze", "Accuracy/Omission", "Major")],
        "Katze",
        [("src", "red", "major", "omission")],
    ),
    "unplaced": ([("a<v> </v>b", "Accuracy/Omission", "Minor")], "a b", [("src", "", "minor", "omission")]),
    "open quote": ([('"Ja\u2028nun',)], '"Ja nun', []),
    "quoted": ([('"Er: ""<v>Ja</v>"""', *MEANING)], 'Er: "Ja"', [("mt", "Ja", "major", "meaning")]),
    'a ""doubled"" quote': ([('ein "Zitat""',)], 'ein "Zitat""', []),
    "corrected": (
        [("Ein <v>roter</v> Hund", *MEANING), ("Ein blauer Hund", "no-error", "no-error", "r2")],
        "Ein blauer Hund",
        [("mt", "blauer", "major", "meaning")],
    ),
    "overlapping": (
        [
            ("Ein Hund<v>Ein Hund da</v>", *MEANING),
            ("Ein <v>Hund</v>Ein Hund da", *MEANING),
            ("Ein Hund da", "no-error", "no-error", "r2"),
        ],
        "Ein Hund da",
        [("mt", "Ein Hund da", "major", "meaning"), ("mt", "Hund", "major", "meaning")],
    ),
}
BIO = [
    bio_record("inclusive", "ein\tHund", [bio_error("Hund", 4)]),
    bio_record("shifted", "Hund und Hund", [bio_error("Hund", 7)]),
    bio_record("lost", "ein Hund", [bio_error("Katze", 0)]),
    bio_record("far", "ein Hund", [bio_error("Hund", 200)]),
    bio_record("a red cat", "Katze", source_errors=[bio_error("red", 2, "Accuracy/Omission", "Critical")]),
    bio_record("tpyo", "Fehler", source_errors=[bio_error("tpyo", 0, "Linguistic_conventions/Spelling")]),
    bio_record("overwritten", "ein Pferd", [bio_error("Esel", 20)]),
    bio_record("overwritten", "ein Pferd", [bio_error("Pferd", 4, severity="Minor")]),
]


def corpus(google=None, bio=None):
    rows = google or [google_row("A cat", "Eine Katze")]
    files = {"google/part/mqm-news_ende.tsv": GOOGLE_HEADER + "".join(rows)}
    return files | under("bio", bio or bio_file("en2de", BIO))


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    rows = [
        google_row(source, *cells, line=number)
        for number, (source, (own, _, _)) in enumerate(GOOGLE.items())
        for cells in own
    ]
    return convert("convert_mqm.py", tmp_path_factory.mktemp("mqm"), corpus(rows)) / "en-de"


@pytest.mark.parametrize("source", GOOGLE)
def test_a_row_of_googles(converted, source):
    row = read_rows(converted, "google")[list(GOOGLE).index(source)]
    assert row["src"] == source.replace("<v>", "").replace("</v>", "").replace('""', '"')
    assert (row["mt"], marked(row)) == GOOGLE[source][1:]


def test_bio_spans_are_repaired_or_else_keep_only_their_penalty(converted):
    rows = {row["src"]: row for row in read_rows(converted, "bio")}
    assert rows["inclusive"]["mt"] == "ein Hund"
    assert marked(rows["inclusive"]) == [("mt", "Hund", "major", "meaning")]
    assert json.loads(rows["shifted"]["errors"])[0]["start"] == 9
    assert marked(rows["lost"]) == marked(rows["far"]) == []
    assert rows["lost"]["mqm"] == rows["far"]["mqm"] == rows["inclusive"]["mqm"] == "1.5000"


def test_bio_marks_in_the_source_count_only_for_the_translations_faults(converted):
    rows = {row["src"]: row for row in read_rows(converted, "bio")}
    assert marked(rows["a red cat"]) == [("src", "red", "critical", "omission")]
    assert (rows["tpyo"]["errors"], rows["tpyo"]["mqm"]) == ("[]", "0.0000")


def test_a_bio_record_with_another_lines_text_is_left_out(converted):
    (row,) = [row for row in read_rows(converted, "bio") if row["src"] == "overwritten"]
    assert (marked(row), row["mqm"]) == ([("mt", "Pferd", "minor", "meaning")], "0.3000")


def test_raters_are_made_equally_strict_within_limits(tmp_path):
    errors = {
        "mild": [("Style/Awkward", "Minor")],
        "harsh": [MEANING],
        "very mild": [("Fluency/Punctuation", "Minor")],
        "very harsh": [MEANING] * 8,
    }
    rows = [
        google_row("x" * 170, f"<v>{rater}</v>", *error, rater=rater, system=rater)
        for rater, own in errors.items()
        for error in own
    ]
    found = read_rows(convert("convert_mqm.py", tmp_path, corpus(rows)) / "en-de", "google")
    assert [float(row["mqm"]) for row in found] == [2.5, 2.5, 0.3, 7.5]


def test_identical_lines_pool_their_raters_and_a_sources_lines_are_consecutive(tmp_path):
    rows = [
        google_row("cat", "<v>Hund</v>", *MEANING),
        google_row("rain", "Regen", line=2),
        google_row("cat", "Hund", rater="r2", system="B"),
        google_row("cat", "Katze", system="C"),
    ]
    found = read_rows(convert("convert_mqm.py", tmp_path, corpus(rows)) / "en-de", "google")
    assert [(row["mt"], row["systems"]) for row in found] == [("Hund", "A,B"), ("Katze", "C"), ("Regen", "A")]
    assert [error["share"] for error in json.loads(found[0]["errors"])] == [0.5]
    assert float(found[0]["mqm"]) == 0.75


def test_an_abstract_is_dev_in_every_pair_whatever_its_number(tmp_path):
    files = {}
    for pair, offset in (("en2de", 0), ("en2fr", 7)):
        records = [
            bio_record(source, "Text", document=f"doc{number + offset}")
            for number in range(40)
            for source in ("Summary", f"Abstract {number} is about kettles, and has a sentence that is long.")
        ]
        files |= bio_file(pair, records)
    out = convert("convert_mqm.py", tmp_path, corpus(bio=files))
    german, french = ([row["src"] for row in read_rows(out / p, "bio-dev")] for p in ("en-de", "en-fr"))
    assert german == french and len(german) == 1
    assert german[0] not in {row["src"] for row in read_rows(out / "en-fr", "bio")}


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (corpus(["A\tnews\n"]), "line 2: has 2 of 9 columns"),
        (corpus([google_row("a", "b", "Other", "Grave")]), "unknown severity 'grave'"),
        (corpus(bio=bio_file("en2de", [{}])), "run1.json: not Bio-MQM"),
        ({"notes.txt": ""}, "google: found no"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_nothing(tmp_path, files, message):
    write(tmp_path / "in", encoded(files))
    result = run_script("convert_mqm.py", tmp_path / "in", tmp_path / "out")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and message in line
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
