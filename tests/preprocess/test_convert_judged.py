"""Each trap of WMT23's, WMT24's and DEMETR's files, on made-up lines."""

import pytest
from mirrors import encoded, write
from rated_corpora import (
    WMT23,
    convert,
    demetr_files,
    marked,
    read_rows,
    run_script,
    under,
    wmt23_files,
    wmt24_files,
)

FILES = under("wmt23", wmt23_files()) | under("wmt24", wmt24_files()) | under("demetr", demetr_files())


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judged")
    (folder / "train.src").write_text("es ist  bekannt .\n")
    return convert("convert_judged.py", folder, FILES, "--without", folder / "train.src")


def test_wmt23_has_the_rated_lines_of_systems_with_each_ones_own_scores(out):
    rows = read_rows(out / "wmt23/zh-en", "dev", "test")
    assert [row["systems"] for row in rows] == ["A", "B"] * 4
    assert [row["CometKiwi"] for row in rows] == ["0.75", "0.25"] * 4
    assert {row["ref"] for row in rows if row["src"] == "红猫"} == {"a red cat"}


def test_wmt23_has_penalties_and_marks_but_for_faults_of_the_source(out):
    (row,) = [row for row in read_rows(out / "wmt23/zh-en", "dev", "test") if row["mt"] == "rat here"]
    assert float(row["mqm"]) == 10
    assert marked(row) == [("mt", "rat", "major", "meaning"), ("src", "红", "major", "omission")]


def test_each_half_has_a_document_of_each_domain(out):
    for split in ("dev", "test"):
        documents = {row["docs"] for row in read_rows(out / "wmt23/zh-en", split)}
        assert sorted(document[0] for document in documents) == ["m", "n"]


def test_wmt24_averages_only_real_ratings_and_counts_lines_from_zero(out):
    rows = {row["src"]: row for row in read_rows(out / "wmt24/en-cs", "dev", "test")}
    found = {source: (row["mt"], float(row["quality"])) for source, row in rows.items()}
    assert found == {"One": ("Jedna věc", 50), "Two": ("Dva", 95)}
    assert marked(rows["One"]) == [("mt", "věc", "major", None), ("src", "", "major", "omission")]


def test_wmt24s_pairs_are_halved_alike(out):
    chinese, czech = (
        [row["docs"] for row in read_rows(out / "wmt24" / p, "dev")] for p in ("en-zh", "en-cs")
    )
    assert chinese == czech and len(czech) == 1


def test_demetr_leaves_out_unchecked_rows_other_languages_and_trained_sources(out):
    assert [path.name for path in (out / "demetr").iterdir()] == ["de-en"]
    rows = read_rows(out / "demetr/de-en", "dev", "test")
    assert sorted(row.pop("src") for row in rows) == ["Es ist so.", "Es ist wahr."]
    assert rows[0] == {"right": "It is", "wrong": "It is not", "kinds": "critical_negation"}


def test_a_short_file_is_named(tmp_path):
    write(tmp_path / "in", encoded(FILES | {f"wmt23/{WMT23}/system-outputs/zh-en/B.txt": "one\n"}))
    (line,) = run_script("convert_judged.py", tmp_path / "in", tmp_path / "out").stderr.splitlines()
    assert line.endswith("B.txt: has 1 lines for 5 sources")
    assert not (tmp_path / "out").exists()
