import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from fairseq_qe.evaluation import significance
from fairseq_qe.evaluation.columns import Columns
from fairseq_qe.evaluation.metrics import (
    BINS,
    best_threshold,
    counts_at,
    score_metrics,
    score_statistics,
    tag_histogram,
    tag_metrics,
    tag_statistics,
)
from fairseq_qe.evaluation.results import evaluate

SEEDED = settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
SCORE = st.integers(-(10**6), 10**6).map(lambda n: n / 10**6) | st.sampled_from([0.0, 0.25, 1.0])
TAG_PAIRS = st.lists(st.tuples(st.booleans(), st.booleans()), max_size=6)


def scores(values):
    return Columns("scores", len(values), scores={"hter": list(values)})


def tags(lines):
    return Columns("tags", len(lines), tags={"mt": [bytes(map(bool, line)) for line in lines]})


def metrics(predicted, gold):
    (found,) = evaluate([predicted], gold, resamples=1)[0].values()
    return {name: value for name, value in found.items() if name != "interval"}


@SEEDED
@given(st.lists(st.tuples(SCORE, SCORE), min_size=2, max_size=30), st.sampled_from([0, 1000]))
def test_sentence_metrics_equal_scipy_and_scikit_learn(pairs, offset):
    x, y = np.array(pairs).T + offset
    assume(np.ptp(x) and np.ptp(y))
    expected = {
        "pearson": stats.pearsonr(x, y)[0],
        "spearman": stats.spearmanr(x, y)[0],
        "mae": sk.mean_absolute_error(y, x),
        "rmse": sk.mean_squared_error(y, x) ** 0.5,
    }
    assert metrics(scores(x), scores(y)) == pytest.approx(expected, abs=1e-9)


@SEEDED
@given(st.lists(TAG_PAIRS, min_size=1, max_size=6).filter(any))
@pytest.mark.filterwarnings("ignore:A single label was found")
def test_tag_metrics_equal_scikit_learn(lines):
    x, y = ([[pair[side] for pair in line] for line in lines] for side in (0, 1))
    predicted, gold = np.array([pair for line in lines for pair in line], int).T
    ok, bad = sk.f1_score(gold, predicted, labels=[0, 1], average=None, zero_division=0)
    expected = {"mcc": sk.matthews_corrcoef(gold, predicted), "f1_ok": ok, "f1_bad": bad, "f1_mult": ok * bad}
    assert metrics(tags(x), tags(y)) == pytest.approx(expected, abs=1e-12)


@SEEDED
@given(st.lists(st.tuples(SCORE, SCORE), min_size=2, max_size=30))
def test_sums_over_batches_give_the_metrics_of_the_whole(pairs):
    x, y = np.array(pairs).T
    assume(x.std() > 0.01 and y.std() > 0.01)
    sums = score_statistics(x[:1], y[:1]).sum(axis=0) + score_statistics(x[1:], y[1:]).sum(axis=0)
    (whole,) = evaluate([scores(x)], scores(y))
    for name, value in score_metrics(sums).items():
        assert value == pytest.approx(whole["hter"][name], abs=1e-7)


@pytest.mark.parametrize("x, y", [([0.3] * 3, [0.1, 0.2, 0.4]), ([0.1, 0.2, 0.4], [0.7] * 3), ([0.5], [0.2])])
def test_a_constant_correlates_at_zero(x, y):
    (result,) = evaluate([scores(x)], scores(y))
    assert result["hter"]["pearson"] == result["hter"]["spearman"] == 0


def test_rounding_in_a_long_sum_of_constants_is_no_correlation():
    sums = score_statistics([0.123] * 100_000, [0.77] * 100_000).sum(axis=0)
    assert score_metrics(sums)["pearson"] == 0


def test_no_lines_and_no_tags_give_zeros():
    assert set(map(float, score_metrics(np.zeros(7)).values())) == {0}
    assert metrics(tags([[]]), tags([[]])) == {"mcc": 0, "f1_ok": 0, "f1_bad": 0, "f1_mult": 0}


def test_tags_are_counted_by_line():
    assert tag_statistics([0, 1, 0, 1], [0, 0, 1, 1], [1, 0, 3]).tolist() == [
        [1, 0, 0, 0],
        [0] * 4,
        [0, 1, 1, 1],
    ]


@SEEDED
@given(st.lists(st.tuples(st.floats(0, 1) | st.just(0.35), st.booleans()), min_size=1, max_size=30))
def test_a_histogram_gives_the_counts_at_every_threshold_and_the_best_one(pairs):
    p_bad, is_bad = map(np.array, zip(*pairs, strict=True))
    histogram, thresholds = tag_histogram(p_bad, is_bad), np.arange(1, BINS) / BINS
    counts = np.array([np.bincount(2 * is_bad + (p_bad >= cut), minlength=4) for cut in thresholds])
    assert counts_at(histogram, thresholds).tolist() == counts.tolist()
    best = tag_metrics(counts_at(histogram, best_threshold(histogram)))["mcc"]
    assert best == tag_metrics(counts)["mcc"].max()


def draws(lines, resamples, seed):
    random = np.random.default_rng(seed)
    return [random.integers(lines, size=lines) for _ in range(resamples)]


def test_the_pearson_interval_equals_resampling_the_lines_themselves(monkeypatch):
    monkeypatch.setattr(significance, "_BLOCK", 40 * 7)
    gold, *noise = np.random.default_rng(0).random((3, 40))
    weak, strong = gold + 3 * noise[0], gold + 0.3 * noise[1]
    first, second = evaluate([scores(weak), scores(strong)], scores(gold), resamples=50, seed=3)
    gains = [
        stats.pearsonr(strong[i], gold[i])[0] - stats.pearsonr(weak[i], gold[i])[0] for i in draws(40, 50, 3)
    ]
    own = [stats.pearsonr(weak[i], gold[i])[0] for i in draws(40, 50, 3)]
    assert first["hter"]["interval"] == pytest.approx(np.percentile(own, [2.5, 97.5]).tolist())
    assert second["hter"]["difference"] == {
        "p": pytest.approx(2 * (sum(gain <= 0 for gain in gains) + 1) / 51),
        "metric": "pearson",
        "value": second["hter"]["pearson"] - first["hter"]["pearson"],
        "interval": pytest.approx(np.percentile(gains, [2.5, 97.5]).tolist()),
    }


def test_the_mcc_interval_equals_resampling_the_lines_themselves():
    gold, a, b = np.random.default_rng(0).random((3, 20, 5)) < 0.4
    _, second = evaluate([tags(a), tags(b)], tags(gold), resamples=20, seed=3)
    gains = [
        sk.matthews_corrcoef(gold[i].ravel(), b[i].ravel())
        - sk.matthews_corrcoef(gold[i].ravel(), a[i].ravel())
        for i in draws(20, 20, 3)
    ]
    assert second["mt"]["difference"]["interval"] == pytest.approx(np.percentile(gains, [2.5, 97.5]).tolist())
