"""The fetch scripts for error spans, NTREX and catalogues, run whole against mocks on the local disk."""

import os
import re
import zipfile

import pytest
from mirrors import SCRIPTS, Mirror, assert_refused, contents, encoded, tarball
from rated_corpora import (
    GOOGLE_HEADER,
    bio_file,
    bio_record,
    demetr_files,
    google_row,
    read_rows,
    wmt23_files,
    wmt24_files,
)


@pytest.fixture
def mirror(tmp_path):
    return Mirror(tmp_path / "mirror")


def listed_in(script, name):
    return re.search(rf"{name}=\(([^)]*)\)", (SCRIPTS / script).read_text())[1].split()


@pytest.mark.parametrize("clones", [False, True], ids=["url", "clones"])
def test_mqm(mirror, tmp_path, clones):
    mirror.clones = clones
    parts, archives = ("2020", "2021-news", "2021-ted"), {}
    for pair in ("en-de", "zh-en"):
        for part in parts:
            table = {f"part/mqm_{pair.replace('-', '')}.tsv": GOOGLE_HEADER + google_row(part, pair)}
            path = f"train-dev_data/task1_word-level/train/{pair}_mqm/{pair}-train-{part}.tar.gz"
            archives[path] = tarball(encoded(table))
    mirror.publish(("WMT-QE-Task/wmt-qe-2022-data", "dda0c256b3227a1939f532f101ede9f1b8951f37"), archives)
    bio = encoded(bio_file("fr2en", [bio_record("chat", "cat")]))
    mirror.publish(("amazon-science/bio-mqm-dataset", "b35bd758f378e578df1781d2ede5fdb099527696"), bio)
    result = mirror.fetch("fetch-mqm.sh", "the out")
    assert result.returncode == 0, result.stderr
    found = contents(tmp_path / "the out")
    assert tuple(found["en-de/google.src"].split()) == tuple(found["zh-en/google.src"].split()) == parts
    assert found["fr-en/bio.mt"] == "cat\n"


def test_ntrex_is_split_by_document_under_short_codes(mirror, tmp_path):
    names = ["src.eng", *(f"ref.{code}" for code in listed_in("fetch-ntrex.sh", "languages"))]
    files = {
        f"NTREX-128/newstest2019-{name}.txt": "".join(f"{name} {n}\r\n" for n in range(20)) for name in names
    }
    files["DOCUMENT_IDS.tsv"] = "".join(f"story{n // 2}\n" for n in range(20))
    mirror.publish(("MicrosoftTranslator/NTREX", "8561f6a622db9edad1217683e5c83daefd8bb2bf"), encoded(files))
    result = mirror.fetch("fetch-ntrex.sh", "out")
    assert result.returncode == 0, result.stderr
    splits = [read_rows(tmp_path / "out", split) for split in ("train", "dev", "test")]
    assert [(len(rows), len({row["docs"] for row in rows})) for rows in splits] == [(16, 8), (2, 1), (2, 1)]
    row = splits[1][0]
    number = row["en"].removeprefix("src.eng ")
    assert len(row) == 66 and row["docs"] == f"story{int(number) // 2}" and number.isdecimal()
    codes = {"ar": "arb", "bo": "bod", "nb": "nob", "tl": "fil", "pt-BR": "por-BR", "zh-Hant": "zho-TW"}
    assert [row[code] for code in codes] == [f"ref.{name} {number}" for name in codes.values()]


@pytest.mark.parametrize(("training", "kept"), [([], 3), (["train.src"], 2)])
def test_judged(mirror, tmp_path, training, kept):
    for repository, commit, files in [
        ("wmt-conference/ErrorSpanAnnotation", "e7f88b51a5d36dd5a9c9c1d80556f69637716cd4", wmt23_files()),
        ("wmt-conference/wmt24-news-systems", "bfa937ee53586aa173d68657b89b8642693f7b66", wmt24_files()),
        ("marzenakrp/demetr", "9b31cfe92b2fee26d3d7532aea349af31a63f93e", demetr_files()),
    ]:
        mirror.publish((repository, commit), encoded(files))
    (tmp_path / "train.src").write_text("Es ist so.\n")
    result = mirror.fetch("fetch-judged.sh", "out", *training)
    assert result.returncode == 0, result.stderr
    sets = ("wmt23/zh-en", "wmt24/en-zh", "demetr/de-en")
    assert [len(read_rows(tmp_path / "out" / name, "dev", "test")) for name in sets] == [8, 2, kept]


def test_judged_checks_the_training_files_before_it_fetches(mirror, tmp_path):
    assert_refused(mirror.fetch("fetch-judged.sh", "out", "gone.src"), "gone.src: no such file", tmp_path)


def fetch_catalogues(mirror):
    settings = {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(mirror.root), "PIP_CONFIG_FILE": os.devnull}
    return mirror.fetch("fetch-catalogues.sh", "out", **settings)


@pytest.mark.slow
def test_catalogues(mirror, tmp_path):
    versions = {"django": "5.2.7", "wagtail": "7.1.1", "sphinx": "8.1.3"}
    for locale in listed_in("fetch-catalogues.sh", "jupyterlab_locales"):
        versions[f"jupyterlab_language_pack_{locale.replace('-', '_')}"] = "4.5.post3"
    mirror.root.mkdir()
    for name, version in versions.items():
        with zipfile.ZipFile(mirror.root / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            about = f"{name}-{version}.dist-info"
            wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            wheel.writestr(f"{name}/locale/de/LC_MESSAGES/a.po", f'msgid "{name}"\nmsgstr "Ja"\n')
    result = fetch_catalogues(mirror)
    assert result.returncode == 0, result.stderr
    counts = {
        name: len(read_rows(tmp_path / "out/en-de", name))
        for name in ("django", "wagtail", "sphinx", "jupyterlab")
    }
    assert counts == {"django": 1, "wagtail": 1, "sphinx": 1, "jupyterlab": len(versions) - 3}


def test_a_wheel_that_cannot_be_had_is_named(mirror, tmp_path):
    mirror.root.mkdir()
    assert_refused(fetch_catalogues(mirror), "Django==5.2.7", tmp_path)
