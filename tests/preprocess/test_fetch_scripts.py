"""The fetch scripts, run whole against mock repositories on the local disk."""

import os
from pathlib import Path

import pytest
from mirrors import Mirror, assert_refused, contents, encoded, tarball, write

from fairseq_qe.formats.wmt_layout import read_labelled

WMT20 = ("sheffieldnlp/mlqe-pe", "0c0773a203aa81235377e46177a7e5fab45b63d3")
WMT21 = ("sheffieldnlp/mlqe-pe", "2a670a1140416cf80507b5a829659383c878feb8")
CAPTIONS = ("MaxyLee/3AM", "ce8099724d9ecc8e5c77e44f43d9b7924118f037")
DIALOGUE = ("XL2248/MSCTD", "1fb4a19d7a3bb99031f68b3bbf63922d4c47e938")
DOCS = ("python/python-docs-zh-cn", "693cf6be2bc17f3d50ee21fe207c6964f3fab130")
TSV = 'index\toriginal\tz_mean\n0\t"A cat\t-0.5\n1\tRain\t1.5\n'
PO = r"""msgid ""
msgstr "Content-Type: text/plain; charset=UTF-8\n"

msgid ""
"Call ``\"go\"``.  It "
"returns."
msgstr "调用 ``\"go\"``。\n它会返回。"

msgid "Not translated"
msgstr ""

#, fuzzy
msgid "Out of date"
msgstr "过时"

msgid ":mod:`kettle`"
msgstr ":mod:`kettle`"

msgid "x = 1  # one\ny = 2"
msgstr "x = 1  # 一\ny = 2"

msgid "Kettles"
msgstr "水壶"

#~ msgid "Removed"
#~ msgstr "已删除"
"""


@pytest.fixture
def mirror(tmp_path: Path) -> Mirror:
    return Mirror(tmp_path / "mirror")


def labels(split: str) -> dict[str, str]:
    return {
        f"{split}.src": f"A cat\n{split}\n",
        f"{split}.mt": "一只   狗\n雨\n",
        f"{split}.pe": "一只 猫\n雨\n",
        f"{split}.hter": "0.500000\n0.000000\n",
        f"{split}.tags": "OK OK OK BAD OK\nOK OK OK\n",
        f"{split}.source_tags": "OK BAD\nOK\n",
    }


def post_edits(split: str, files: dict[str, str]) -> dict[str, bytes]:
    members = {f"en-zh-{split}/{name}": text for name, text in files.items()}
    members[f"en-zh-{split}/._{split}.src"] = "left by macOS"
    members[f"en-zh-{split}/{split}.src-mt.alignments"] = "0-0 1-1\n0-0\n"
    split = split.removesuffix("20")
    return {f"data/post-editing/{split}/en-zh-{split}.tar.gz": tarball(encoded(members))}


def wmt21_files(dev_tsv: str = TSV) -> dict[str, bytes]:
    files = post_edits("train", labels("train")) | post_edits("dev", labels("dev"))
    for split, folder, tsv in [("train", "en-zh-train", TSV), ("dev", "en-zh", dev_tsv)]:
        archive = tarball({f"{folder}/{split}.enzh.df.short.tsv": tsv.encode()})
        files[f"data/direct-assessments/{split}/en-zh-{split}.tar.gz"] = archive
    return files


def publish_en_zh(mirror: Mirror, po: str = PO) -> None:
    captions = {
        "data/train.en": "A red kite.\nA  blue boat.\nA hill.\nA small dog.\nA red kite.\n",
        "data/train.zh": "红风筝。\n一艘蓝船。\n一座山。\n小狗。\n红风筝。\n",
        "data/val.en": "A hill.\n",
        "data/val.zh": "一座山。\n",
        "data/test.en": "A blue boat.\nA puppy.\n",
        "data/test.zh": "蓝色的船。\n小狗。\n",
    }
    dialogue = {
        "MSCTD_processed_data/enzh/english_train.txt.norm.tok.lowercase.enzh": "tea 's ready .\n",
        "MSCTD_processed_data/enzh/chinese_train.txt.enzh": "茶好了。\n",
    }
    later = 'msgid "Kettles"\nmsgstr "茶壶"\n\nmsgid "Cups"\nmsgstr "杯子"\n'
    mirror.publish(CAPTIONS, encoded(captions))
    mirror.publish(DIALOGUE, encoded(dialogue))
    mirror.publish(DOCS, encoded({"library/cups.po": later, "about.po": po, "README.rst": "Not a PO file"}))


def test_wmt20(mirror: Mirror, tmp_path: Path) -> None:
    for split in ("train", "dev", "test20"):
        mirror.publish(WMT20, post_edits(split, labels(split)))
    result = mirror.fetch("fetch-mlqe-pe.sh", "wmt20", "en-zh", "new folder/en-zh/")
    assert result.returncode == 0, result.stderr
    assert contents(tmp_path / "new folder/en-zh") == labels("train") | labels("dev") | labels("test20")
    assert os.listdir(tmp_path / "new folder") == ["en-zh"]


def test_wmt21_has_direct_assessments(mirror: Mirror, tmp_path: Path) -> None:
    mirror.publish(WMT21, wmt21_files())
    out = tmp_path / "out"
    out.mkdir()
    result = mirror.fetch("fetch-mlqe-pe.sh", "wmt21", "en-zh", out)
    assert result.returncode == 0, result.stderr
    da = {"train.da": "-0.5\n1.5\n", "dev.da": "-0.5\n1.5\n", "train.da.tsv": TSV, "dev.da.tsv": TSV}
    assert contents(out) == labels("train") | labels("dev") | da
    assert next(read_labelled(str(out / "dev"))).scores == {"hter": 0.5, "da": -0.5}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (wmt21_files(TSV + "2\tExtra\t0\n"), "dev.enzh.df.short.tsv has 3"),
        (post_edits("train", {"train.src": "A cat\n"}), "expected one file named train*.mt, found 0"),
        ({"data/post-editing/train/en-zh-train.tar.gz": b"<html>"}, "cannot be unpacked"),
    ],
    ids=["unequal", "missing-member", "damaged"],
)
def test_a_faulty_archive_leaves_nothing(
    mirror: Mirror, tmp_path: Path, change: dict[str, bytes], message: str
) -> None:
    mirror.publish(WMT21, wmt21_files() | change)
    assert_refused(mirror.fetch("fetch-mlqe-pe.sh", "wmt21", "en-zh", "out"), message, tmp_path)


@pytest.mark.parametrize("clones", [False, True], ids=["url", "clones"])
def test_another_commit_is_never_used(mirror: Mirror, tmp_path: Path, clones: bool) -> None:
    mirror.clones = clones
    mirror.publish(WMT21, wmt21_files())
    assert_refused(mirror.fetch("fetch-mlqe-pe.sh", "wmt20", "en-zh", "out"), WMT20[1], tmp_path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("wmt20 en-zh", "usage: fetch-mlqe-pe.sh"),
        ("wmt19 en-zh out", "choose wmt20 or wmt21"),
        ("wmt20 ro-en out", "choose from en-de en-zh"),
    ],
)
def test_wrong_arguments(mirror: Mirror, tmp_path: Path, arguments: str, message: str) -> None:
    assert_refused(mirror.fetch("fetch-mlqe-pe.sh", *arguments.split()), message, tmp_path)


def test_a_python_without_the_package_is_named(mirror: Mirror, tmp_path: Path) -> None:
    result = mirror.fetch("fetch-en-zh.sh", "out", PYTHON="false")
    assert_refused(result, "false cannot import fairseq_qe", tmp_path)


def test_editions_cannot_be_mixed_in_one_folder(mirror: Mirror, tmp_path: Path) -> None:
    mirror.publish(WMT21, wmt21_files())
    write(tmp_path / "out", encoded(labels("test20")))
    result = mirror.fetch("fetch-mlqe-pe.sh", "wmt21", "en-zh", "out")
    assert result.returncode == 1 and "out: already exists" in result.stderr
    assert contents(tmp_path / "out") == labels("test20")


@pytest.mark.parametrize("clones", [False, True], ids=["url", "clones"])
def test_en_zh(mirror: Mirror, tmp_path: Path, clones: bool) -> None:
    mirror.clones = clones
    publish_en_zh(mirror)
    result = mirror.fetch("fetch-en-zh.sh", "en zh")
    assert result.returncode == 0, result.stderr
    assert "dropped 3 of 5 pairs" in result.stderr
    assert contents(tmp_path / "en zh") == {
        "captions/train.en": "A red kite.\nA red kite.\n",
        "captions/train.zh": "红风筝。\n红风筝。\n",
        "captions/dev.en": "A hill.\n",
        "captions/dev.zh": "一座山。\n",
        "captions/test.en": "A blue boat.\nA puppy.\n",
        "captions/test.zh": "蓝色的船。\n小狗。\n",
        "dialogue/train.en": "tea 's ready .\n",
        "dialogue/train.zh": "茶好了。\n",
        "python-docs/train.en": 'Call ``"go"``. It returns.\nKettles\nCups\n',
        "python-docs/train.zh": '调用 ``"go"``。 它会返回。\n水壶\n杯子\n',
    }


def test_a_broken_po_file_leaves_nothing(mirror: Mirror, tmp_path: Path) -> None:
    publish_en_zh(mirror, po='msgid "Kettles"\nnonsense\n')
    result = mirror.fetch("fetch-en-zh.sh", "out")
    assert_refused(result, "about.po", tmp_path)
    assert "line 2" in result.stderr


def test_bo_zh_keeps_the_judged_works_out_of_training_and_of_the_documents(
    mirror: Mirror, tmp_path: Path
) -> None:
    works = {1: ("ཀ", "一"), 2: ("ཁ", "二"), 3: ("ཅ", "三")}
    tables = {
        f"mitra-parallel/tsv/{n}.tsv": "src_segmentnr\tsrc_original\ttgt_segmentnr\ttgt_original\n"
        f"K01D000{n}_H9:1a-1\t{bo}་༎\tT01n0001:1\t {zh}\n"
        f'T01n0001:2\t"{zh}{zh}\tK01D000{n}_H9:1a-2\t{bo}་{bo}\n'
        f"XX:1\tnamo\tK01D000{n}_H9:1a-3\t{bo}\n"
        for n, (bo, zh) in works.items()
    }
    text = "".join(f"[1a]\n[1a.1]{{D{n}}}{bo}་(མི་,མེ་)\n[1a.2]#[ལ]། །{bo}།" for n, (bo, _) in works.items())
    mirror.publish(
        ("dharmamitra/mitra-parallel", "301e922605d833da9bec8bebaf7fc99118b74840"), encoded(tables)
    )
    volumes = {"text/035_a.txt": f"[1a]ཟ{text}", "text/001_a.txt": "{D9}ཉ།"}
    mirror.publish(("Esukhia/derge-kangyur", "a582cf471b7c85a101035071078032f106a8e536"), encoded(volumes))
    result = mirror.fetch("fetch-bo-zh.sh", "out")
    assert result.returncode == 0, result.stderr
    found = contents(tmp_path / "out")
    assert {found[f"{split}.bo"][0] for split in ("train", "dev", "test")} == {"ཀ", "ཁ", "ཅ"}
    bo = found["train.bo"][0]
    zh = dict(works.values())[bo]
    assert (found["train.bo"], found["train.zh"]) == (f"{bo}་༎\n{bo}་{bo}\n", f'{zh}\n"{zh}{zh}\n')
    assert found["documents.bo"] == f"{bo}་མེ་ལ། །\n{bo}།\n\n"
