"""Each language pair is validated by itself, and has thresholds of its own."""

import json
import shutil
from statistics import fmean
from types import SimpleNamespace

import pytest

import fairseq_qe
from fairseq_qe.cli.main import main
from support import fairseq, lines, logged, on_encoders, train, write

PAIRS = ("en-de", "en-nl")


@pytest.fixture(scope="module")
def both(corpus, encoders, tmp_path_factory):
    """The second pair's dev labels are the first's, turned round."""
    folder = tmp_path_factory.mktemp("pairs")
    for pair in PAIRS:
        shutil.copytree(corpus.qe, folder / pair)
    tags = [["BAD" if tag == "OK" else "OK" for tag in row.split()] for row in lines(corpus.qe / "dev.tags")]
    write(folder / "en-nl/dev.tags", map(" ".join, tags))
    write(folder / "en-nl/dev.hter", [0.9 + float(x) / 10 for x in lines(corpus.qe / "dev.hter")])
    options = f"{on_encoders('qe_cross_encoder', encoders, ','.join(PAIRS))} --other-languages en,fr"
    options += " --no-guards"  # The text of both pairs is German.
    log = train(folder, folder, f"{options} --max-epoch 1")
    path = folder / "checkpoint_last.pt"
    return SimpleNamespace(
        folder=folder, path=path, log=log, model=fairseq_qe.load(path, guards=False), options=options
    )


def test_validation_is_the_mean_of_what_evaluate_gives_each_pair(both, corpus, tmp_path, capsys):
    results = []
    for pair in PAIRS:
        pred = write(tmp_path / pair, [e.to_json() for e in both.model.score(corpus.src, corpus.mt, pair)])
        assert main(f"evaluate --pred {pred} --gold {both.folder}/{pair}/dev --json".split()) == 0
        results.append(json.loads(capsys.readouterr().out))
    expected = [fmean(r[name][key] for r in results) for name, key in [("hter", "pearson"), ("mt", "mcc")]]
    options = f"{both.folder} --task quality_estimation --path {both.path} --batch-size 7 --log-format json"
    for log in (both.log, fairseq("validate", options)):
        assert [logged(log)["pearson"], logged(log)["mcc"]] == pytest.approx(expected, abs=1e-4)


def test_a_pair_has_its_own_thresholds_and_an_untrained_one_has_the_pooled(both):
    own = both.model.thresholds_for
    assert own("en-de")["mt"] != own("en-nl")["mt"]
    assert own("en-nl_BE") == own("en-nl") and own("en-fr") == both.model.thresholds


def test_ensembles_average_each_pairs_thresholds_unless_a_file_gives_one(both, model, trained, tmp_path):
    own = both.model.thresholds_for("en-de")
    mixed = fairseq_qe.load([both.path, trained.path]).thresholds_for("en-de")
    assert mixed == pytest.approx({name: (own[name] + model.thresholds[name]) / 2 for name in own})
    members = [{"model": str(both.path), "weights": dict.fromkeys(own, 1)}]
    saved = write(
        tmp_path / "e.json", [json.dumps({"format": 1, "members": members, "thresholds": {"mt": 1}})]
    )
    assert fairseq_qe.load(saved).thresholds_for("en-de") == own | {"mt": 1}


def test_fine_tuning_on_one_pair_tunes_its_thresholds_anew(both, tmp_path):
    shutil.copytree(both.folder / "en-nl", tmp_path / "en-de")
    options = f"{both.options} --langs en-de --start-from {both.path} --lr 1e-9 --head-lr 1e-9 --max-update 1"
    train(tmp_path, tmp_path / "kept", f"{options} --disable-validation")
    train(tmp_path, tmp_path / "tuned", options)
    kept, tuned = (fairseq_qe.load(tmp_path / f"{name}/checkpoint_last.pt") for name in ("kept", "tuned"))
    assert kept.thresholds_for("en-de") == both.model.thresholds_for("en-de")
    assert tuned.thresholds_for("en-de") == tuned.thresholds != kept.thresholds_for("en-de")
