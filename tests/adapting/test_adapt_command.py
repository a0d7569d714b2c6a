"""From raw post-edits to a slim model, and the soft labels that this rests on."""

import json
import tempfile

import numpy as np
import pytest

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.formats.soft_labels import SoftLabels
from fairseq_qe.formats.wmt_layout import read_labelled
from support import judge_options, lines, logged, numbers, on_encoders, train, write
from toy_spans import CRITICAL

ADAPT = "adapt -l en-de --src src --mt mt --pe pe --out mine.safetensors"


def post_edits(corpus, count):
    """These post-editors shorten every line that has "heute" or "oft", and leave the others as they are."""
    src, mt = [lines(corpus.folder / f"parallel/train.{lang}")[:count] for lang in ("en", "de")]
    edited = [" ".join(line.split()[:3]) if "heute" in line or "oft" in line else line for line in mt]
    return {
        name: [line.replace(" .", ".") for line in rows]
        for name, rows in (("src", src), ("mt", mt), ("pe", edited))
    }


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["judge", "slim"])
def test_it_learns_the_post_editors_habit_and_keeps_every_output(cli, corpus, request, scratch, kind):
    start = request.getfixturevalue(kind).path
    result = cli(f"{ADAPT} -m {start} --epochs 25", **post_edits(corpus, 300))
    assert "The adapted model is better" in result.out and "before" in result.out, result
    before, after = fairseq_qe.load(start), fairseq_qe.load("mine.safetensors")
    assert after.outputs == before.outputs and not list(scratch.glob("tmp*"))
    sources = [
        "two dogs see three cars today.",
        "two dogs see three cars now.",
        "two dogs see three cars now.",
    ]
    translations = [
        f"zwei Hunde sehen {word} drei Autos." for word in ("heute", "jetzt", f"jetzt {CRITICAL}")
    ]
    edited, kept, wrong = after.score(sources, translations)
    assert edited.hter > kept.hter
    if kind == "judge":
        assert wrong.verdict == "reject" and "review below a quality of" in result.out
        assert after.ensemble.verdict_limits.keys() == {"review", "reject"}


@pytest.mark.slow
def test_thirty_lines_do_no_harm(cli, corpus, judge):
    result = cli(f"{ADAPT} -m {judge.path}", **post_edits(corpus, 30))
    assert "no better: too few lines" in result.out
    before, after = [
        fairseq_qe.load(path).score(corpus.src, corpus.mt) for path in (judge.path, "mine.safetensors")
    ]
    assert before == after


def test_what_cannot_be_adapted_is_refused_before_training(cli, corpus, judge, trained, tmp_path):
    given = post_edits(corpus, 30)
    for options, files, message in [
        (f"-m {trained.path}", given, "adapt takes one qe_cross_encoder or qe_judge"),
        (f"-m {judge.path} --out mine.pt", given, "ends in .safetensors"),
        (f"-m {judge.path}", given | {"pe": given["mt"]}, "nothing to learn"),
        (f"-m {judge.path}", given | {"pe": given["pe"][:-1]}, "pe has 29"),
        (f"-m {judge.path}", post_edits(corpus, 4), "needs 5 or more sources"),
    ]:
        result = cli(f"{ADAPT} {options}", **files)
        assert result.status == 1 and message in result.err, result.err
    assert not list(tmp_path.glob("*mine*"))


@pytest.mark.parametrize("arch", ["qe_judge", "qe_cross_encoder"])
def test_a_student_learns_from_a_models_soft_labels(cli, judge, encoders, tmp_path, arch):
    data = judge.data / "spans"
    assert cli(f"teach -m {judge.path} --src {data}.src --mt {data}.mt --out train").status == 0
    assert lines(tmp_path / "train.mt") == lines(data.with_suffix(".mt"))
    options = judge_options(encoders) if arch == "qe_judge" else on_encoders(arch, encoders)
    log = train(
        tmp_path,
        tmp_path / "student",
        f"{options} --valid-subset {data}-dev --max-epoch 8 --validate-interval 8",
    )
    student = fairseq_qe.load("student/checkpoint_last.pt")
    assert student.outputs == [name for name in judge.model.outputs if arch == "qe_judge" or name != "errors"]
    assert logged(log, f"{data}-dev")["pearson"] > 0.3


def test_soft_labels_hold_the_models_own_numbers(cli, judge, tmp_path):
    source, translation = "two dogs see 8 cars.", f"zwei Hunde  sehen {CRITICAL} 3 Autos."
    assert cli(f"teach -m {judge.path} --src s --mt m --out set", s=[source], m=[translation]).status == 0
    labels = SoftLabels.parse(lines(tmp_path / "set.soft")[0], [source, translation])
    (estimate,) = judge.model.score([source], [translation])
    assert labels.scores["quality"] > estimate.quality  # The wrong number is the rules' to find.
    assert [tuple(row[:2]) for row in labels.stretches["mt"]] == estimate.mt.offsets
    probabilities = [row[2] for name in ("mt", "gaps", "src") for row in labels.stretches[name]]
    np.testing.assert_allclose(probabilities, numbers(estimate)[3:], atol=1e-4)
    likeliest = max(labels.stretches["mt_errors"], key=lambda row: row[2])
    assert translation[likeliest[0] : likeliest[1]] == CRITICAL


@pytest.mark.parametrize(
    "record",
    [
        [],
        {"hter": 2},
        {"hter": "0.1"},
        {"bleu": 1},
        {"mt": [[0, 9, 0.5]]},
        {"mt": [[0, 1, 2]]},
        {"mt_errors": [[0, 1, 0.5]]},
    ],
)
def test_a_bad_soft_label_is_named_with_its_line(tmp_path, record):
    write(tmp_path / "set.mt", ["ab", "ab"])
    write(tmp_path / "set.soft", ["{}", json.dumps(record)])
    with pytest.raises(InputError, match=r"set\.soft, line 2: "):
        list(read_labelled(str(tmp_path / "set")))
