"""benchmarks.judge, with stand-ins for models whose figures can be worked out by hand."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import fairseq_qe
from fairseq_qe.formats.findings import Finding

PEERS = ("CometKiwi", "CometKiwi-XXL", "MetricX-23-QE", "XCOMET-QE-Ensemble", "GEMBA-MQM")
MARK = json.dumps([{"side": "mt", "start": 0, "end": 6, "severity": "major"}])


class StandIn:
    """Wants the translation to be the source in capitals, or the opposite if its name is ``contrary``."""

    def __init__(self, name, scored):
        self.sign, self.scored = -1 if name == "contrary" else 1, scored

    def score(self, sources, translations, langs):
        for source, translation in zip(sources, translations, strict=True):
            self.scored.append(source)
            is_right = translation == source.upper()
            errors = [] if is_right else [Finding("mt", 0, 2, "major", "meaning", "model", "")]
            verdict = "pass" if is_right else "reject"
            yield SimpleNamespace(
                outputs=["quality"], quality=self.sign * is_right, errors=errors, verdict=verdict
            )


def write(prefix, **columns):
    Path(prefix).parent.mkdir(parents=True, exist_ok=True)
    for suffix, cells in columns.items():
        Path(f"{prefix}.{suffix}").write_text("".join(f"{cell}\n" for cell in cells))


@pytest.fixture
def judge(monkeypatch, tmp_path, capsys):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    monkeypatch.chdir(tmp_path)
    from benchmarks.judge.__main__ import main

    def run(arguments):
        main([*arguments.split(), "--data", "."])
        return " ".join(capsys.readouterr().out.split())

    run.scored = []
    monkeypatch.setattr(fairseq_qe, "load", lambda name, **_: StandIn(name, run.scored))
    lines = {"src": ["a", "a", "b", "b"], "mt": ["A", "wrong!", "B", "wrong!"], "errors": ["[]", MARK] * 2}
    write("judged/wmt23/zh-en/dev", **lines, mqm=[0, 5] * 2, **dict.fromkeys(PEERS, (1, 0, 0, 1)))
    for pair in ("en-zh", "en-cs"):
        write(
            f"judged/wmt24/{pair}/dev",
            **lines | {"errors": ["[]", MARK, "[]", "[]"]},
            quality=[95, 20, 90, 99],
        )
    return run


def test_wmt23_beside_its_peers(judge):
    out = judge("wmt23")
    assert "same source 1.000 Spearman 1.000 span F1 0.500" in out
    assert "same source, beside CometKiwi 0.500, difference +0.500 [+0.000, +1.000]" in out


def test_picks_are_measured_by_people_and_by_chrf(judge):
    write("judged/wmt23/zh-en/dev", ref="AABB", systems="xyxy")
    out = judge("picks")
    assert "without the consensus: penalty points 0.000 without the consensus: chrF 100.000" in out
    # The stand-in's scores differ by one point, and the longer line has most of the two lines' n-grams.
    assert "penalty points, beside CometKiwi 2.500, difference +2.500" in out
    assert "x, the system with the best chrF: penalty points 0.000, chrF 100.000" in out


def test_wmt24_ignores_small_differences_and_counts_false_alarms(judge):
    out = judge("wmt24")
    assert out.count("same source 1.000") == out.count("major error or BAD gap 0.333") == 2


def test_saved_lines_are_reused_and_compared(judge):
    judge("wmt23 --model contrary --save old --sources 1")
    with pytest.raises(SystemExit, match="old: lacks 2 of the 4 lines"):
        judge("wmt23 --against old")
    judge("wmt23 --model contrary --save old")
    assert sorted(judge.scored) == ["a", "a", "b", "b"]
    assert "same source 1.000 old 0.000, difference +1.000 [+1.000, +1.000]" in judge("wmt23 --against old")


def test_a_folder_is_not_reused_once_the_checkpoint_has_changed(judge):
    Path("last.pt").write_text("first")
    judge("wmt23 --model last.pt --save saved")
    Path("last.pt").write_text("second")
    with pytest.raises(SystemExit, match="another model"):
        judge("wmt23 --model last.pt --save saved")


def test_demetr_counts_a_tie_as_a_loss_and_only_critical_kinds(judge):
    kinds = ["critical_a", "critical_b", "minor_c"]
    for pair in ("zh-en", "de-en", "es-en"):
        write(f"judged/demetr/{pair}/dev", src="aaa", right="AAA", wrong="xAx", kinds=kinds)
    out = judge("demetr --all-kinds")
    assert "all critical kinds 0.500 wins: the worst critical kind 0.000 AUC: all critical kinds 0.750" in out
    assert "minor_c 1.000" in out


def test_labels_are_short_unseen_and_of_one_split(judge):
    short = [f"word {letter}" for letter in "abcdefghijkl"]
    sources = [*short, "seen", "far too many words"]
    write("catalogues/en-de/sphinx", src=sources, mt=map(str.upper, sources))
    write("catalogues/en-de/django", src=["Seen"], mt=["SEEN"])
    for split in ("dev", "test"):
        assert "AUC: pooled 1.000" in judge(f"labels --languages de --split {split}")
    assert sorted(judge.scored) == sorted(short * 2)


def test_tibetan_and_verdicts(judge):
    for folder in ("ntrex", "bo-zh"):
        write(f"{folder}/dev", bo=["a b", "c d"], zh=["A B", "C D"], en=["a b", "C D"], docs="xy")
    out = judge("tibetan")
    assert out.count("its first half 1.000 wins: against its neighbour 1.000") == 2
    assert "bo-en.dev: 6 distinct lines of 2 sources wins: against its first half 0.500" in out
    assert "en-bo: pass 0.000 en-bo: review 0.000 en-bo: reject 1.000 en-zh: pass 1.000" in judge("ntrex")


def test_auc_agrees_with_scikit_learn_under_ties_and_weights(judge):
    from benchmarks.judge.figures import auc

    scores, labels, weights = np.random.default_rng(0).integers([[5], [2], [3]], size=(3, 50))
    assert auc(scores, labels)(weights) == pytest.approx(roc_auc_score(labels, scores, sample_weight=weights))
