"""Reranking with the consensus, and filtering and reranking through a cascade."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fairseq_qe
from fairseq_qe.scoring.cascade import near_cut, shortlist
from fairseq_qe.scoring.selection import JudgedLine, decide_by_share, decide_by_threshold
from fairseq_qe.scoring.torch_backend import TorchBackend
from support import lines

SOURCE = "two old dogs see three red cars ."
ALIKE = [f"zwei alte Hunde sehen drei {colour} Autos ." for colour in ("rote", "blaue", "rot")]
STRAY = "eine Katze ."


def judged(merits):
    return [[JudgedLine(merit, False, None, (str(index), "", None)) for index, merit in enumerate(merits)]]


def opinion(merits, asked):
    def second(segments):
        asked.extend(int(segment.source) for segment in segments)
        return [merits[int(segment.source)] for segment in segments]

    return second


def test_the_consensus_adds_most_to_the_candidates_that_are_alike(model):
    plain, agreed = (model.rerank([SOURCE], [[STRAY, *ALIKE]], consensus=flag)[0] for flag in (False, True))
    gains = np.subtract(agreed.scores, plain.scores)
    assert gains[1:].min() > gains[0] + 0.2 and agreed.order[-1] == 0
    assert agreed.qe_scores == plain.qe_scores


def test_the_command_has_the_consensus_of_the_library(cli, trained, model):
    files = {f"c{index}": [text] for index, text in enumerate([STRAY, *ALIKE])}
    result = cli(
        f"rerank -m {trained.path} --src s --candidates {' '.join(files)} --consensus", s=[SOURCE], **files
    )
    assert result.lines == [model.rerank([SOURCE], [[STRAY, *ALIKE]], consensus=True)[0].best]


def test_a_mix_from_before_the_consensus_keeps_its_meaning_and_refuses_the_option(cli, trained, tmp_path):
    members = [{"model": str(trained.path), "weights": {"hter": 1}}]
    mix = {"by": "hter", "quality": 0, "length": -1}
    (tmp_path / "mix.json").write_text(json.dumps({"format": 1, "members": members, "mix": mix}))
    command = "rerank -m mix.json --src s --candidates a b c"
    assert cli(command, s=[SOURCE], a=ALIKE[:1], b=ALIKE[1:2], c=[STRAY]).lines == [STRAY]
    assert "gives the consensus no weight" in cli(f"{command} --consensus").err


@given(st.lists(st.floats(0, 100), max_size=60), st.integers(0, 10), st.randoms())
def test_a_cascade_keeps_as_many_lines_and_changes_only_those_near_the_cut(merits, tenths, random):
    asked, other = [], random.sample(merits, len(merits))
    alone, both = (
        np.array([keep for _, keep in next(decide_by_share(judged(merits), tenths / 10, second))], bool)
        for second in (None, opinion(other, asked))
    )
    assert alone.sum() == both.sum()
    assert set(np.flatnonzero(alone != both)) <= set(asked)
    assert len(asked) <= near_cut(np.array(merits, np.float32), alone).sum() <= 0.16 * len(merits) + 2


def test_near_a_threshold_the_main_model_decides():
    asked = []
    (chunk,) = decide_by_threshold(judged([10, 45, 55, 90]), "quality", 50, opinion([99, 60, 40, 0], asked))
    assert [keep for _, keep in chunk] == [False, True, False, True] and asked == [1, 2]


@pytest.mark.parametrize(
    ("scores", "tiers", "expected"),
    [
        ([90, 70, 60, 50], [0, 0, 0, 0], []),
        ([90, 85, 60, 50], [0, 0, 0, 0], [0, 1]),
        ([90, 89, 88, 87], [0, 0, 0, 0], [0, 1, 2]),
        ([90, 99, 99, 99], [0, 1, 1, 2], []),
    ],
)
def test_only_close_candidates_are_shortlisted(scores, tiers, expected):
    assert shortlist(range(4), scores, tiers, "quality") == expected


@pytest.mark.parametrize(
    "command",
    [
        "filter --src s --mt a --keep 0.5 -o {name}",
        "filter --src s --mt a --by hter --threshold {usual} -o {name}",
        "rerank --src s --candidates a b c d -o {name}.de",
    ],
)
def test_a_cascade_of_one_model_twice_chooses_as_it_does_alone(
    cli, slim, corpus, tmp_path, monkeypatch, command
):
    files = {"s": corpus.src} | {name: np.roll(corpus.mt, shift) for shift, name in enumerate("abcd")}
    hters = [estimate.hter for estimate in fairseq_qe.load(slim.checkpoint).score(corpus.src, corpus.mt)]
    command = command.replace("{usual}", f"{np.median(hters):.3f}")
    monkeypatch.setattr("fairseq_qe.scoring.cascade._SHARE_MARGIN", np.std(hters) / 2)
    assert cli(f"{command.format(name='alone')} -m {slim.checkpoint}", **files).status == 0
    scored, predict = {}, TorchBackend.predict

    def counting(self, given, *others):
        scored[str(self.path)] = scored.get(str(self.path), 0) + len(given)
        return predict(self, given, *others)

    monkeypatch.setattr(TorchBackend, "predict", counting)
    (tmp_path / "small.pt").symlink_to(slim.checkpoint)
    assert cli(f"{command.format(name='both')} -m {slim.checkpoint} --cascade small.pt").status == 0
    assert lines(tmp_path / "both.de") == lines(tmp_path / "alone.de")
    assert 0 < scored[str(slim.checkpoint)] < scored["small.pt"]
