"""Weights, spread, and fairseq-qe tune."""

import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.cli.main import main
from fairseq_qe.evaluation.translation import Metric
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.formats.estimate import Estimate, WordPair
from fairseq_qe.scoring.rerank.features import feature_table, mixed_scores
from fairseq_qe.scoring.rerank.reranker import Ranking, best_first
from fairseq_qe.scoring.tuning.mix import tune_mix
from fairseq_qe.scoring.tuning.weights import fit_shares
from support import lines, numbers, on_gru, train, write


def everything(model, corpus):
    return np.concatenate([numbers(estimate) for estimate in model.score(corpus.src, corpus.mt)])


def test_any_systems_are_averaged_by_weight_with_their_spread(checkpoints, corpus, capsys):
    paths, weights = list(checkpoints.values()), [3, 1, 0, 2, 0.5]
    members = list(map(fairseq_qe.load, paths))
    votes = np.array([everything(member, corpus) for member in members])
    mean = np.average(votes, axis=0, weights=weights)
    together = fairseq_qe.load(paths, weights=weights)
    np.testing.assert_allclose(everything(together, corpus), mean, atol=1e-6)
    assert together.thresholds["mt"] == pytest.approx(
        np.average([m.thresholds["mt"] for m in members], weights=weights)
    )
    files = f"--src {corpus.qe}/dev.src --mt {corpus.qe}/dev.mt --weights 3,1,0,2,0.5 --spread"
    assert main(["score", *files.split(), "--model", *map(str, paths)]) == 0
    spreads = [
        value
        for line in capsys.readouterr().out.splitlines()
        for value in json.loads(line)["spread"].values()
    ]
    np.testing.assert_allclose(
        np.hstack(spreads), np.average((votes - mean) ** 2, axis=0, weights=weights) ** 0.5, atol=2e-6
    )


def test_an_output_is_averaged_over_the_members_that_have_it(trained, model, gru, corpus, tmp_path):
    train(corpus.qe, tmp_path, f"{on_gru('qe_unqe', gru, '')} --outputs hter --max-update 1")
    ensemble = fairseq_qe.load([tmp_path / "checkpoint_last.pt", trained.path], weights=[9, 1], device="cpu")
    (alone,), (both,) = (m.score(corpus.src[:1], corpus.mt[:1]) for m in (model, ensemble))
    assert (both.mt, list(both.spread)) == (alone.mt, ["hter"])
    assert both.hter != alone.hter


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, float("nan")], ["1", "2"]])
def test_wrong_weights_are_refused(trained, weights):
    with pytest.raises(InputError, match="weight"):
        fairseq_qe.load([trained.path] * 2, weights=weights)


@given(st.lists(st.integers(0, 5), min_size=2, max_size=5).filter(any), st.integers(0, 99))
def test_fitting_finds_the_weights_that_made_the_labels(weights, seed):
    votes, shares = np.random.default_rng(seed).random((200, len(weights))), np.array(weights) / sum(weights)
    np.testing.assert_allclose(fit_shares(votes, 3 * votes @ shares - 1), shares, atol=1e-3)


@pytest.fixture(scope="module")
def tuned(checkpoints, corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    paths = [
        shutil.copy(checkpoints[name], folder / f"{name}.pt")
        for name in ("qe_predictor_estimator", "qe_electra", "qe_unqe")
    ]
    assert (
        main(
            ["tune", "--model", *map(str, paths), "--gold", f"{corpus.qe}/dev", "--out", f"{folder}/all.json"]
        )
        == 0
    )
    return folder


def test_a_tuned_ensemble_beats_its_members_and_their_mean_and_can_be_moved(tuned, corpus, tmp_path, capsys):
    def results(*models):
        files = f"--src {corpus.qe}/dev.src --mt {corpus.qe}/dev.mt --tokenized -o {tmp_path}/out"
        assert main(["score", *files.split(), "--model", *map(str, models)]) == 0
        assert main(f"evaluate --pred {tmp_path}/out --gold {corpus.qe}/dev --json".split()) == 0
        found = json.loads(capsys.readouterr().out)
        return np.array(
            [
                found[name].get("pearson", found[name].get("mcc"))
                for name in ("hter", "da", "mt", "gaps", "src")
            ]
        )

    moved = shutil.copytree(tuned, tmp_path / "moved")
    members = sorted(moved.glob("*.pt"))
    best, equal = results(moved / "all.json"), results(*members)
    assert (best >= np.max([equal, *map(results, members)], axis=0) - 1e-4).all()
    assert (best > equal + 0.005).any()
    shutil.copy(members[0], members[1])
    with pytest.raises(InputError, match="has changed since it was tuned"):
        fairseq_qe.load(moved / "all.json")
    members[1].unlink()
    with pytest.raises(InputError, match="is missing"):
        fairseq_qe.load(moved / "all.json")


def test_a_saved_ensemble_counts_as_one_model(tuned, checkpoints, corpus):
    paths = [tuned / "all.json", checkpoints["qe_ccnn"]]
    first, second, both = (everything(fairseq_qe.load(given), corpus) for given in (*paths, paths))
    np.testing.assert_allclose(both, (first + second) / 2, atol=1e-6)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"format": 2}, "has format 2, newer"),
        ({"members": []}, "has no members"),
        ({"members": [{}]}, "it lacks 'model'"),
        ({"thresholds": {"mt": 7}}, "mt cannot be 7"),
        ({"mix": {"by": "hter", "lenght": 1}}, "'lenght' is none of"),
        ({"mix": {"by": "mt"}}, "not one of quality, hter, da"),
    ],
)
def test_a_damaged_ensemble_is_refused(tuned, edit, message):
    path = write(tuned / "edited", [json.dumps(json.loads((tuned / "all.json").read_text()) | edit)])
    with pytest.raises(InputError, match=message):
        fairseq_qe.load(path)


def rankings(seed, noises):
    """Candidates with some wrong words, which the QE score and the model's each see through noise."""
    random, reference, found = np.random.default_rng(seed), [f"w{i}" for i in range(10)], []
    for _ in range(120):
        wrong = random.integers(0, 8, size=random.integers(2, 7))
        texts = [" ".join(reference[n:] + ["xx"] * n) for n in wrong]
        hters, losses = (wrong + random.normal(0, noise, len(wrong)) for noise in noises)
        group = Candidates("s", texts, list(-100 * losses), [" ".join(reference)])
        estimates = [Estimate({"hter": hter}, WordPair([], []), {}) for hter in hters]
        found.append(Ranking(group, [], "hter", estimates, [0] * len(texts), []))
    return found


@pytest.mark.parametrize("name", ["bleu", "chrf"])
def test_the_mix_weighs_each_feature_by_its_worth_and_gains_on_new_lines(name):
    metric = Metric(name, "en")

    def score(mix):
        new = rankings(2, (3, 3))
        tables = [feature_table(r.candidates, [-hter for hter in r.qe_scores]) for r in new]
        picks = [
            (r.candidates, best_first(mixed_scores(mix, table), r.tiers)[0])
            for r, table in zip(new, tables, strict=True)
        ]
        return metric.score(sum(metric.statistics(group.texts, group.references)[i] for group, i in picks))

    both, quality, control = (
        tune_mix(rankings(1, (3, 3)), "hter", metric, use)
        for use in (["quality", "model_score", "length"], ["quality"], ["model_score", "length"])
    )
    assert (
        quality.weights["quality"],
        quality.weights["model_score"],
        control.weights["quality"],
        both.weights["length"],
    ) == (1, 0, 0, 0)
    assert 0.003 < both.weights["model_score"] / both.weights["quality"] < 0.03
    assert score(both) > max(score(quality), score(control)) + 1
    assert tune_mix(rankings(1, (0.1, 30)), "hter", metric).weights["model_score"] < 0.0002


def test_a_tuned_mix_keeps_the_weights_and_needs_the_models_scores(tuned, corpus, tmp_path, capsys):
    references = lines(corpus.qe / "dev.pe")
    log = [
        f"D-{i}\t{score}\t{text}"
        for i in range(45)
        for score, text in ((-2, references[i - 1]), (-1, references[i]))
    ]
    given = f"--log {write(tmp_path / 'log', log)} --src {corpus.qe}/dev.src"
    assert (
        main(
            (
                f"tune -m {tuned}/all.json {given} --ref {corpus.qe}/dev.pe "
                f"--metric chrf -o {tmp_path}/mix.json"
            ).split()
        )
        == 0
    )
    assert main(f"rerank -m {tmp_path}/mix.json {given}".split()) == 0
    assert capsys.readouterr().out.splitlines() == references
    mixed, plain = fairseq_qe.load(tmp_path / "mix.json"), fairseq_qe.load(tuned / "all.json")
    np.testing.assert_allclose(everything(mixed, corpus), everything(plain, corpus))
    assert mixed.rerank(corpus.src[:1], [references[1::-1]], model_scores=[[-2, -1]])[0].best == references[0]
    with pytest.raises(InputError, match="needs the translation model's scores"):
        mixed.rerank(corpus.src[:1], [references[:2]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-o x.json", "give --gold"),
        ("--gold {0}/dev -o {1}", "is also an input"),
        ("--src {0}/dev.src --candidates {0}/dev.mt --ref {0}/dev.pe -o x.json", "nothing to tune"),
    ],
)
def test_mistakes_in_tuning(trained, corpus, tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    assert main(f"tune -m {trained.path} {options.format(corpus.qe, trained.path)}".split()) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
