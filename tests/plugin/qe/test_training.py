"""fairseq-train and fairseq-validate with the quality_estimation task."""

import gzip
import json
import shutil
import subprocess
import sys
import time

import pytest
import torch

import fairseq_qe
from fairseq_qe.checkpoints.fairseq_files import read_checkpoint
from fairseq_qe.cli.main import main
from fairseq_qe.demo.steps import user_dir
from fairseq_qe.errors import InputError
from support import QE, TINY, TRAIN, fairseq, lines, logged, train, write


@pytest.fixture
def fit(corpus, predictor, tmp_path):
    def fit(options="", data=corpus.qe, name="run"):
        start = f"{QE} --langs en-de --predictor {predictor} --max-update 1"
        train(data, tmp_path / name, f"{start} {options}")
        return tmp_path / name / "checkpoint_last.pt"

    return fit


@pytest.fixture
def data(corpus, tmp_path):
    return shutil.copytree(corpus.qe, tmp_path / "qe")


def keep_only(folder, *suffixes):
    for path in folder.iterdir():
        if path.suffix[1:] not in ("src", "mt", *suffixes):
            path.unlink()


def weights(path):
    return read_checkpoint(path)["model"]


def largest_step(predictor, path):
    after = weights(path)
    return max(
        (after[f"extractor.predictor.{k}"] - v).abs().max().item() for k, v in weights(predictor).items()
    )


def test_validation_equals_evaluate_at_the_stored_thresholds(corpus, trained, model, tmp_path, capsys):
    pred = write(tmp_path / "dev.jsonl", [e.to_json() for e in model.score(corpus.src, corpus.mt)])
    assert main(["evaluate", "--pred", str(pred), "--gold", str(corpus.qe / "dev"), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    expected = {"pearson": result["hter"]["pearson"], "da_pearson": result["da"]["pearson"]}
    expected |= {
        "mcc": result["mt"]["mcc"],
        "gaps_mcc": result["gaps"]["mcc"],
        "src_mcc": result["src"]["mcc"],
    }
    options = f"{corpus.qe} --task quality_estimation --path {trained.path} --batch-size 7 --log-format json"
    for log in (trained.log, fairseq("validate", options)):
        assert {name: logged(log)[name] for name in expected} == pytest.approx(expected, abs=1e-4)
    assert set(model.thresholds.values()) != {0.5}


@pytest.mark.parametrize(
    ("option", "step"),
    [
        ("", 3e-3),
        ("--predictor-lr 1e-4", 1e-4),
        ("--predictor-lr 1e-4 --fp16", 1e-4),
        ("--freeze-predictor", 0),
    ],
)
def test_the_size_of_the_predictors_first_step(fit, predictor, option, step):
    path = fit(f"{option} --fp16-init-scale 4")
    state = read_checkpoint(path)
    assert state["last_optimizer_state"]["param_groups"][0]["lr"] == pytest.approx(3e-3)
    if "--fp16" in option:  # The saved weights are rounded by more than the step.
        assert state["last_optimizer_state"]["param_groups"][1]["lr"] == pytest.approx(step)
    else:
        assert largest_step(predictor, path) == pytest.approx(step, rel=0.01)


def test_an_untrained_predictor_keeps_only_the_shape(fit, predictor):
    assert largest_step(predictor, fit("--untrained-predictor --freeze-predictor")) > 0.1


@pytest.mark.slow
def test_a_killed_run_resumes_to_the_same_weights(corpus, predictor, tmp_path):
    own = shutil.copy(predictor, tmp_path / "predictor.pt")
    options = (
        f"{QE} --langs en-de --predictor {own} --predictor-lr 1e-3 --max-update 24 --save-interval-updates 3"
    )
    train(corpus.qe, tmp_path / "whole", options)

    last = tmp_path / "killed/checkpoint_last.pt"
    command = f"{corpus.qe} {TRAIN} {options} --cpu --save-dir {last.parent} --user-dir {user_dir()}"
    process = subprocess.Popen([sys.executable, "-m", "fairseq_cli.train", *command.split()], cwd=tmp_path)
    while process.poll() is None and not last.exists():
        time.sleep(0.01)
    process.kill()
    process.wait()
    assert read_checkpoint(last)["optimizer_history"][-1]["num_updates"] < 24

    own.unlink()
    train(corpus.qe, last.parent, options)
    torch.testing.assert_close(
        weights(last), weights(tmp_path / "whole/checkpoint_last.pt"), atol=1e-4, rtol=0
    )


@pytest.mark.parametrize(
    ("suffix", "outputs", "missing"), [("hter", ["hter"], "mt"), ("tags", ["mt", "gaps"], "hter")]
)
def test_a_model_learns_the_labels_that_are_there(fit, data, suffix, outputs, missing):
    keep_only(data, suffix)
    model = fairseq_qe.load(fit("--sentence-pooling ends --no-mismatch-features", data))
    (estimate,) = model.score(["two dogs ."], ["zwei Hunde ."])
    assert list(json.loads(estimate.to_json())) == outputs
    with pytest.raises(InputError, match=f"no {missing}"):
        getattr(estimate, missing)
    with pytest.raises(InputError, match=f"no output '{missing}'"):
        model.score(["two dogs ."], ["zwei Hunde ."], outputs=[missing])
    with pytest.raises(InputError, match=f"--outputs {missing}"):
        fit(f"--outputs {missing}", data, "other")


def test_only_fine_tuning_changes_the_heads(fit):
    first = fit("--outputs hter,gaps")
    with pytest.raises(InputError, match="--finetune-from-model"):
        fit()
    second = fit(f"--finetune-from-model {first} --outputs hter,mt --lr 1e-6", name="second")
    assert fairseq_qe.load(second).outputs == ["hter", "mt"]
    head = "estimator.heads.hter.weight"
    torch.testing.assert_close(weights(second)[head], weights(first)[head], atol=1e-5, rtol=0)


def test_several_pairs_with_different_labels(fit, corpus, trained, tmp_path):
    for pair, labels in (("en-de", "hter"), ("en-nl", "source_tags")):
        keep_only(shutil.copytree(corpus.qe, tmp_path / "pairs" / pair), labels)
    options = f"--finetune-from-model {trained.path} --langs en-de,en-nl --no-guards --max-update 3"
    model = fairseq_qe.load(fit(options, tmp_path / "pairs"))
    assert model.outputs == ["hter", "src"]
    assert len(model.score(["two dogs ."], ["twee honden ."], langs="en-nl")[0].src.tags) == 3
    with pytest.raises(InputError, match="name the language pair"):
        model.score(["two dogs ."], ["zwei Hunde ."])


def test_files_as_users_save_them_train_the_same_model(fit, data):
    for path in list(data.iterdir()):
        rows = [line.replace(" ", " \u3000\t") for line in lines(path)]
        if path.suffix == ".hter":
            rows = [row.replace(".", ",") for row in rows]
        text = "\ufeff" + "\r\n".join(rows).replace("BAD", "bad")
        path.unlink()
        name = path.name.replace("source_tags", "src_tags").replace("dev", "valid")
        (data / f"{name}.gz").write_bytes(gzip.compress(text.encode()))
    torch.testing.assert_close(weights(fit(data=data)), weights(fit(name="clean")))


def test_constant_labels_and_empty_and_long_lines(fit, data):
    keep_only(data)
    for split in ("train", "dev"):
        write(data / f"{split}.src", ["two dogs .", "", "two cats .", "two dogs . " * 500])
        write(data / f"{split}.mt", ["", "zwei", "zwei Katzen .", "zwei Hunde . " * 500])
        write(data / f"{split}.hter", [0.5] * 4)
    options = (
        "--max-tokens 100 --max-update 4 --best-checkpoint-metric pearson --maximize-best-checkpoint-metric"
    )
    best = read_checkpoint(fit(options, data).with_name("checkpoint_best.pt"))
    assert best["extra_state"]["best"] == 0
    assert all(weight.isfinite().all() for weight in best["model"].values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--best-checkpoint-metric pearson", "add --maximize-best-checkpoint-metric"),
        ("--maximize-best-checkpoint-metric", "leave out --maximize-best-checkpoint-metric"),
        ("--outputs hter --best-checkpoint-metric mcc", "these labels give loss, pearson"),
        ("--optimizer adam --predictor-lr 1e-4", "needs --optimizer qe_adam"),
        ("--langs de-en", "the sides are swapped"),
        ("--langs de-en --no-guards", "translates en-de, and not de-en"),
        ("--valid-subset missing", r"missing\.src: no such file"),
        ("--mt-segmenter nltk", "not a segmenter"),
        ("--predictor nowhere.pt", "nowhere.pt: No such file"),
    ],
)
def test_mistakes_are_named(fit, options, message):
    with pytest.raises(InputError, match=message):
        fit(options)


def test_a_wrong_tag_count_names_its_line(fit, data):
    rows = lines(data / "train.tags")
    write(data / "train.tags", [*rows[:2], "OK OK", *rows[3:]])
    with pytest.raises(InputError, match=r"train\.tags, line 3: 2 tags"):
        fit(data=data)


def test_stock_transformers_serve_as_predictors(fit, corpus, tmp_path):
    own = tmp_path / "own"
    train(corpus.bin, own, f"--arch transformer {TINY} --optimizer adam --max-update 1 --encoder-learned-pos")
    for lang in ("en", "de"):
        symbols = "\r\n".join(lines(corpus.bin / f"dict.{lang}.txt"))
        (own / f"dict.{lang}.txt").write_bytes(f"\ufeff{symbols}\r\n\r\n".encode())
    l2r = f"--predictor {own}/checkpoint_last.pt --freeze-predictor"
    with pytest.raises(InputError, match="--predictor-data"):
        fit(l2r)
    l2r += f" --predictor-data {own}"
    with pytest.raises(InputError, match="--src-subwords"):
        fit(l2r)
    l2r += f" --src-subwords {corpus.bin}/subwords.en.codes --mt-subwords {corpus.bin}/subwords.de.codes"
    paths = [fit(l2r), fit(f"{l2r} --r2l-predictor {own}/checkpoint_last.pt", name="both")]
    assert largest_step(own / "checkpoint_last.pt", paths[0]) == 0
    stored = read_checkpoint(paths[0])["task_state"]["fairseq_qe"]["network"]["predictor"]["symbols"][0]
    assert stored[4:] == [line.split()[0] for line in lines(corpus.bin / "dict.en.txt")]

    write(own / "dict.de.txt", lines(own / "dict.de.txt")[:-10])
    with pytest.raises(InputError, match="but the dictionary has"):
        fit(l2r, name="other")
    shutil.rmtree(own)
    one, both = map(fairseq_qe.load, paths)
    assert list(one.feature_columns) == ["pre_l2r", "post_l2r", "mismatch_l2r"]
    assert len(both.feature_columns) == 6
    assert [len(model.score(["two dogs."], ["zwei Hunde."])[0].mt.tags) for model in (one, both)] == [3, 3]
