"""The demo and the recipes, also on a Chinese source."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from fairseq.data.data_utils import load_indexed_dataset

import fairseq_qe
from fairseq_qe.cli.main import main
from support import QE, TINY, lines, train, write
from warm_commands import warm_commands

ROOT = Path(__file__).parents[2]
SUBJECTS = {"老师": "teachers", "学生": "students", "医生": "doctors", "朋友": "friends"}
OBJECTS = {"苹果": "apples", "汽车": "cars", "电脑": "computers", "音乐": "music"}
PAIRS = [
    (f"{a} 非常 喜欢 {b} 。", f"the {c} really like {d} .")
    for a, c in SUBJECTS.items()
    for b, d in OBJECTS.items()
]


@pytest.fixture(scope="module")
def chinese(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zh-en")
    zh, en = zip(*PAIRS, strict=True)
    write(folder / "text.zh", [line.replace(" ", "") for line in zh])
    write(folder / "text.en", [line.replace(" .", ".") for line in en])
    write(folder / "held.zh", ["医生喜欢老师。"])
    write(folder / "held.en", ["the doctors like teachers."])
    for split in ("train", "dev"):
        prefix = folder / "qe" / split
        write(prefix.with_suffix(".src"), zh)
        write(prefix.with_suffix(".pe"), en)
        write(prefix.with_suffix(".mt"), [line.replace("cars", "apples") for line in en])
        assert main(["label", "--mt", f"{prefix}.mt", "--pe", f"{prefix}.pe", "--out", str(prefix)]) == 0
    return folder


def check_chinese_source(path):
    model = fairseq_qe.load(path)
    (estimate,) = model.score(["老师非常喜欢音乐。"], ["the teachers really like cars."], langs="zh-en")
    assert estimate.words == (
        ["老师", "非常", "喜欢", "音乐", "。"],
        ["the", "teachers", "really", "like", "cars", "."],
    )
    assert len(estimate.mt.tags) == 6
    zh, en = ([pair[0].replace(" ", "") for pair in PAIRS], [pair[1] for pair in PAIRS])
    with pytest.raises(fairseq_qe.InputError, match="swapped"):
        model.score(en, zh, "zh-en")
    with pytest.raises(fairseq_qe.InputError, match="raw Chinese text"):
        model.score(zh, en, "zh-en", tokenized=True)


@pytest.fixture(scope="module", autouse=True)
def commands():
    with warm_commands() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.pathsep.join([folder, str(Path(sys.executable).parent), os.environ["PATH"]]))
        yield


def start_recipe(name, options, folder):
    command = [ROOT / f"examples/{name}/run.sh", "toy", *options.split()]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def run_recipe(name, options, folder):
    result = start_recipe(name, options, folder)
    assert result.returncode == 0, result.stderr
    assert ("bleu" if name in ("rerank", "tibetan_chinese") else "pearson") in result.stdout[-5000:].lower()
    return result.stdout


@pytest.mark.slow
def test_the_cross_encoder_recipe_on_two_pairs(chinese, corpus, encoders, tmp_path):
    shutil.copytree(chinese / "qe", tmp_path / "qe/zh-en")
    shutil.copytree(corpus.qe, tmp_path / "qe/en-de")
    options = f"--langs zh-en,en-de --qe qe --out run -- --encoder {encoders}/roberta"
    assert run_recipe("cross_encoder", options, tmp_path).count("Spearman") == 2
    check_chinese_source(tmp_path / "run/checkpoint_best.pt")


@pytest.mark.slow
def test_the_cross_encoder_recipe_with_pseudo_data(encoders, tmp_path):
    out = run_recipe("cross_encoder", f"--out run --pseudo {encoders}/bert", tmp_path)
    assert "run/pseudo: 160 lines" in out
    assert "Loaded checkpoint run/stage1/checkpoint_best.pt" in out


@pytest.mark.slow
def test_the_multilingual_recipe(tmp_path):
    assert "train,right,changed,gross: 200 lines" in run_recipe("multilingual", "", tmp_path)
    model = fairseq_qe.load(tmp_path / "runs/multilingual/toy/model.safetensors")
    assert model.score(["a cat"], ["un chat"], "en-fr")


@pytest.mark.slow
def test_the_judge_recipe_in_two_rounds(tmp_path):
    result = start_recipe("judge", "--rounds 2", tmp_path)
    assert result.returncode == 0, result.stderr
    model = fairseq_qe.load(tmp_path / "runs/judge/toy/toy2.safetensors")
    assert 0 < model.score(["two dogs"], ["zwei Hunde"], "en-de")[0].quality < 100


@pytest.mark.slow
def test_the_electra_recipe(tmp_path):
    assert "from-mt: 320 lines" in run_recipe("electra", "--layers 1", tmp_path)
    model = fairseq_qe.load(tmp_path / "runs/electra/en-de-toy/imitate/checkpoint_best.pt")
    assert model.outputs == ["hter", "mt", "gaps", "src"]


@pytest.mark.slow
def test_the_predictor_estimator_recipe_with_a_chinese_source(chinese, tmp_path):
    options = f"--langs zh-en --qe {chinese}/qe --parallel {chinese}/text --valid {chinese}/held --out run"
    run_recipe("predictor_estimator", options, tmp_path)
    check_chinese_source(tmp_path / "run/estimator/checkpoint_best.pt")


@pytest.mark.slow
def test_the_unqe_ccnn_recipe(chinese, tmp_path):
    options = f"--langs zh-en --qe {chinese}/qe --parallel {chinese}/text --valid {chinese}/held --out run"
    run_recipe("unqe_ccnn", f"{options} --layers -2", tmp_path)
    unqe, ccnn, both = (
        json.loads(lines(tmp_path / f"run/dev.{name}.jsonl")[0])["hter"] for name in ("unqe", "ccnn", "both")
    )
    assert both == pytest.approx((unqe + ccnn) / 2, abs=1e-5)
    check_chinese_source(tmp_path / "run/ccnn-2/checkpoint_best.pt")


@pytest.mark.slow
def test_the_rerank_recipe(tmp_path):
    out = run_recipe("rerank", "--out run", tmp_path)
    parts = [lines(tmp_path / f"run/text/{name}.en") for name in ("train", "rank", "tune")]
    assert list(map(len, parts[1:])) == [40, 10]
    assert sorted(line for part in parts for line in part) == sorted(lines(tmp_path / "run/clean/train.en"))
    assert out.split()[-1] == re.findall(r"^BLEU +\S+ +(\S+) .*nrefs", out, re.MULTILINE)[-1]
    assert list(json.loads((tmp_path / "run/toy/mix.json").read_text())["predictors"]) == [
        "forward",
        "reverse",
    ]


@pytest.mark.slow
def test_the_tibetan_recipe_with_its_reranker(tmp_path):
    out = run_recipe("tibetan_chinese", "--rerank 20 --out run", tmp_path)
    outputs = ["baseline/dev", "embeddings/dev", "states/dev", "states/dev.reranked"]
    assert all(len(lines(tmp_path / f"run/{name}.zh")) == 20 and f"run/{name}.zh" in out for name in outputs)
    seen, unseen = (set(lines(tmp_path / f"run/{name}/train.bo")) for name in ("clean", "unseen"))
    assert (len(seen), len(unseen), len(seen | unseen)) == (100, 16, 116)


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        ("predictor_estimator", "--split test", "qe/test.src: no such file"),
        ("cross_encoder", "--split short", "qe/short.mt has 1 lines, and qe/short.src has 2"),
        pytest.param("unqe_ccnn", "--bert ./typo", "./typo: no such file or folder", marks=pytest.mark.slow),
    ],
)
def test_a_recipe_checks_its_inputs_before_it_trains(corpus, tmp_path, recipe, options, message):
    shutil.copytree(corpus.qe, tmp_path / "qe")
    write(tmp_path / "qe/short.src", ["two dogs", "six cats"])
    write(tmp_path / "qe/short.mt", ["zwei Hunde"])
    command = [
        ROOT / f"examples/{recipe}/run.sh",
        "small",
        "--langs",
        "en-de",
        "--qe",
        "qe",
        *options.split(),
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (2, f"run.sh: {message}\n")
    assert not (tmp_path / "runs").exists()


@pytest.mark.parametrize("recipe", sorted(path.parent.name for path in ROOT.glob("examples/*/run.sh")))
@pytest.mark.parametrize("options", ["--size 1", "--out", "out x"])
def test_a_recipe_refuses_what_it_does_not_know(recipe, options, tmp_path):
    command = [ROOT / f"examples/{recipe}/run.sh", "small", *options.split()]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr[:6]) == (2, "usage:")


@pytest.mark.slow
def test_prepare_binarises_further_sets_under_their_names(chinese, tmp_path, capsys):
    for lang in ("zh", "en"):
        write(tmp_path / f"few.{lang}", lines(chinese / f"text.{lang}")[:3])
    command = f"prepare -l zh-en --train {chinese}/text --valid {chinese}/text --out {tmp_path}/a,b"
    assert main(f"{command} --split test1 {tmp_path}/few".split()) == 1
    assert "expected a new name" in capsys.readouterr().err
    assert main(f"{command} --split few {tmp_path}/few --split all {chinese}/text".split()) == 0
    sizes = {
        path.name.split(".")[0]: len(load_indexed_dataset(str(path)[:-4]))
        for path in tmp_path.glob("a,b/*.en.idx")
    }
    assert sizes == {"train": 16, "valid": 16, "few": 3, "all": 16}


@pytest.mark.slow
def test_sentencepiece(chinese, tmp_path):
    options = f"--train {chinese}/text --valid {chinese}/text --subwords sentencepiece --out {tmp_path}/bin"
    assert main(["prepare", "-l", "zh-en", *options.split()]) == 0
    train(tmp_path / "bin", tmp_path / "p", f"--task qe_predictor --arch transformer {TINY} --max-update 1")
    options = f"{QE} --langs zh-en --predictor {tmp_path}/p/checkpoint_last.pt --max-update 1"
    train(chinese / "qe", tmp_path / "e", options)
    check_chinese_source(tmp_path / "e/checkpoint_last.pt")


def check_the_reranker_beats_the_translation_model(folder):
    """The translation model's own choice is the sample that it scores highest."""
    references = lines(folder / "parallel/valid.de")
    right_by_qe = right_by_model = 0
    for row in map(json.loads, lines(folder / "reranked.jsonl")):
        own_choice = max(row["candidates"], key=lambda candidate: candidate["model_score"])
        right_by_model += own_choice["text"] == references[row["id"]]
        right_by_qe += row["candidates"][0]["text"] == references[row["id"]]
    assert right_by_qe > right_by_model


@pytest.mark.slow
def test_the_demo_learns_its_corpus_and_ends_well_without_a_network(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "empty"))
    assert main(["demo", "--out", str(tmp_path / "demo")]) == 0
    out = capsys.readouterr().out
    assert "generated" in out and "Skipped, since its encoder needs a network" in out
    assert re.search(r"translation .*\[\w+\]", out)
    assert out.count("  fairseq-train ") == 2
    any_sample, chosen = map(int, re.search(r"(\d+)% of all samples.* (\d+)% of the chosen", out).groups())
    assert chosen > 1.5 * any_sample
    check_the_reranker_beats_the_translation_model(tmp_path / "demo")
    model = fairseq_qe.load(tmp_path / "demo/estimator/checkpoint_best.pt")
    right, wrong = model.score(
        ["two dogs buy three red cars."] * 2,
        ["zwei Hunde kaufen drei rote Autos.", "zwei Katzen kaufen drei rote Autos."],
    )
    assert right.hter < wrong.hter
    assert wrong.mt.tags == ["OK", "BAD", "OK", "OK", "OK", "OK", "OK"]
