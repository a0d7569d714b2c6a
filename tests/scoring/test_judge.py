"""A judge's quality, errors and verdict, from training to the command line."""

import json
import unicodedata

import numpy as np
import pytest
import torch

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.formats.wmt_layout import read_labelled
from fairseq_qe.network.encoders.adapters import AdaptedLinear, with_higher_rank
from support import NEEDS_GPU, judge_options, lines, logged, numbers, on_encoders, train, write
from toy_spans import CRITICAL, MAJOR, WRONG_WORDS

SOURCE, RIGHT = "two old dogs see three red cars.", "zwei alte Hunde sehen drei rote Autos."


def with_word(word):
    return RIGHT.replace("sehen", f"sehen {word}")


def by_model(estimate):
    return [error for error in estimate.errors if error.by == "model"]


def characters(errors_by_line):
    return {
        (line, place)
        for line, errors in enumerate(errors_by_line)
        for error in errors
        for place in range(error["start"], error["end"])
    }


def test_each_wrong_word_is_marked_with_its_severity_and_kind(judge):
    right, *wrong = judge.model.score([SOURCE] * 4, [RIGHT, *map(with_word, WRONG_WORDS)])
    assert (right.errors, right.verdict) == ([], "pass")
    for estimate, (word, (severity, kind, _)) in zip(wrong, WRONG_WORDS.items(), strict=True):
        (error,) = estimate.errors
        assert (with_word(word)[error.start : error.end], error.severity, error.kind) == (
            word,
            severity,
            kind,
        )
        assert (error.side, error.by) == ("mt", "model")
    assert [estimate.verdict for estimate in wrong] == ["reject", "review", "pass"]
    assert 0 < wrong[0].quality < wrong[1].quality < wrong[2].quality < right.quality <= 100


def test_words_are_only_a_view(judge):
    by_spaces = fairseq_qe.load(judge.path, src_segmenter="whitespace", mt_segmenter="whitespace")
    (usual,), (other,) = [model.score([SOURCE], [with_word(CRITICAL)]) for model in (judge.model, by_spaces)]
    assert (usual.scores, usual.errors) == (other.scores, other.errors)
    assert len(other.mt.words) < len(usual.mt.words) == len(usual.gaps.tags) - 1
    assert usual.mt.words[int(np.argmax(usual.mt.p_bad))] == CRITICAL


def test_a_space_inside_a_placeholder_is_seen(judge):
    whole, broken = judge.model.score(
        ["two dogs see %s"] * 2, ["zwei Hunde sehen %s", "zwei Hunde sehen % s"]
    )
    assert whole.hter != broken.hter


def test_tokenised_text_is_read_as_the_running_text(judge):
    (raw,) = judge.model.score([SOURCE], [RIGHT])
    (cut,) = judge.model.score([SOURCE.replace(".", " .")], [RIGHT.replace(".", " .")], tokenized=True)
    assert numbers(raw) == pytest.approx(numbers(cut))


def test_offsets_count_the_line_as_given(judge):
    line = "  " + unicodedata.normalize("NFD", f"fünf müde Ärzte  sehen {CRITICAL} drei Bücher.")
    estimate, clean = judge.model.score(
        [SOURCE] * 2, [line, f"fünf müde Ärzte sehen {CRITICAL} drei Bücher."]
    )
    assert [line[error.start : error.end] for error in by_model(estimate)] == [CRITICAL]
    assert estimate.scores == clean.scores


def test_a_line_scores_alike_alone_in_a_batch_and_from_the_checkpoint(judge, corpus):
    together = judge.model.score(corpus.src, corpus.mt)
    unrounded = fairseq_qe.load(judge.checkpoint).score(corpus.src, corpus.mt)
    for index in (0, 7, 44):
        (alone,) = judge.model.score([corpus.src[index]], [corpus.mt[index]])
        assert numbers(alone) == pytest.approx(numbers(together[index]), abs=1e-3)
        assert numbers(alone) == pytest.approx(numbers(unrounded[index]), rel=2e-2, abs=2e-2)


def test_a_long_line_is_marked_in_every_window(judge):
    translation = " ".join([with_word(CRITICAL)] * 12)
    (estimate,) = judge.model.score([" ".join([SOURCE] * 12)], [translation])
    assert [translation[error.start : error.end] for error in by_model(estimate)] == [CRITICAL] * 12


def test_empty_sides(judge):
    empty, unasked, blank = judge.model.score([f" {SOURCE} ", "", " "], ["", RIGHT, ""])
    assert [(line.quality, line.verdict) for line in (empty, unasked, blank)] == [
        (0, "reject"),
        (0, "reject"),
        (100, "pass"),
    ]
    assert [error[:6] for error in empty.errors] == [("src", 1, len(SOURCE) + 1, "critical", "empty", "rule")]
    assert [error[:5] for error in by_model(unasked)] == [("mt", 0, len(RIGHT), "critical", "addition")]
    assert blank.errors == []


def test_outputs_are_chosen_by_the_names_that_users_see(judge):
    assert judge.model.outputs == ["quality", "hter", "da", "mt", "gaps", "src", "errors"]
    for wanted, keys in [
        ("quality", ["quality"]),
        ("errors", ["errors"]),
        ("verdict", ["quality", "verdict", "errors"]),
    ]:
        assert list(judge.model.score([SOURCE], [RIGHT], outputs=[wanted])[0].outputs) == keys


def test_a_model_without_them_has_no_such_keys(model):
    (estimate,) = model.score([SOURCE], [RIGHT])
    assert list(json.loads(estimate.to_json())) == ["hter", "da", "mt", "gaps", "src"]
    with pytest.raises(InputError, match="no verdict"):
        _ = estimate.verdict
    with pytest.raises(InputError, match="no output 'errors'"):
        model.score([SOURCE], [RIGHT], outputs=["errors"])


def test_an_ensemble_takes_spans_from_the_members_that_have_them(judge, trained):
    texts = [SOURCE], [with_word(MAJOR)]
    (alone,) = judge.model.score(*texts)
    (joined,) = fairseq_qe.load([judge.path, trained.path, judge.path]).score(*texts)
    assert (joined.errors, joined.quality) == (alone.errors, pytest.approx(alone.quality))


def test_reranking_goes_by_quality(judge):
    (ranking,) = judge.model.rerank([SOURCE], [[with_word(CRITICAL), RIGHT, with_word(MAJOR)]])
    assert (ranking.by, ranking.order) == ("quality", [1, 2, 0])


def test_filter_keeps_by_quality_but_a_bare_threshold_is_for_hter(cli, judge, caplog):
    caplog.set_level("INFO")
    command = f"filter -m {judge.path} --src src --mt mt -o kept"
    files = {"src": [SOURCE] * 2, "mt": [with_word(CRITICAL), RIGHT]}
    cli(f"{command} --keep 0.5", **files)
    assert caplog.messages[-1] == "kept 1 of 2 lines by quality"
    cli(f"{command} --threshold 1")
    assert caplog.messages[-1] == "kept 2 of 2 lines by hter"
    cli(f"{command} --threshold 70 --by quality")
    assert caplog.messages[-1] == "kept 1 of 2 lines by quality"
    assert "hter runs from 0 to 1; for quality, add --by quality" in cli(f"{command} --threshold 70").err


def test_evaluate_measures_spans_and_the_order_of_a_sources_translations(cli, judge, tmp_path):
    gold = judge.data / "spans-dev"
    assert cli(f"score -m {judge.path} --src {gold}.src --mt {gold}.mt -o pred --wmt own").status == 0
    first = json.loads(lines(tmp_path / "pred")[1])
    assert list(first["errors"][0]) == ["side", "start", "end", "severity", "kind", "by", "message"]
    metrics, twice = json.loads(cli(f"evaluate --pred pred pred --gold {gold} --json").out)
    found = characters(json.loads(row)["errors"] for row in lines(tmp_path / "pred"))
    marked = characters(map(json.loads, lines(gold.with_suffix(".errors"))))
    assert metrics["mt_errors"]["f1"] == pytest.approx(2 * len(found & marked) / (len(found) + len(marked)))
    assert metrics["mt_errors"]["f1"] > 0.7
    assert metrics["quality"]["same_source"]["pairs"] == 20
    assert metrics["quality"]["same_source"]["accuracy"] > 0.9
    assert (
        twice["quality"]["same_source"]["difference"]["value"]
        == twice["mt_errors"]["difference"]["value"]
        == 0
    )
    assert metrics["quality"]["pearson"] == pytest.approx(logged(judge.log, "spans-dev")["pearson"], abs=0.02)
    table = cli(f"evaluate --pred pred --gold {gold}").out
    assert "Same source" in table and "Precision" in table
    # The data set that --wmt writes has other spaces, and its spans must still hold the same words.
    rewritten = [
        line.texts[1][span.start : span.end] for line in read_labelled("own") for span in line.errors
    ]
    estimates = zip(lines(gold.with_suffix(".mt")), map(json.loads, lines(tmp_path / "pred")), strict=True)
    shown = [text[error["start"] : error["end"]] for text, line in estimates for error in line["errors"]]
    assert ["".join(text.split()) for text in rewritten] == ["".join(text.split()) for text in shown]


def test_only_a_judge_learns_spans(judge, encoders, tmp_path):
    options = on_encoders("qe_cross_encoder", encoders)
    options += " --train-subset spans --valid-subset spans-dev --max-epoch 1"
    assert "training for quality" in train(judge.data, tmp_path / "a", options)
    (estimate,) = fairseq_qe.load(tmp_path / "a/checkpoint_last.pt").score([SOURCE], [RIGHT])
    assert 1 < estimate.quality < 100
    with pytest.raises((InputError, SystemExit), match="only --arch qe_judge learns error spans"):
        train(judge.data, tmp_path / "b", f"{options} --outputs errors")


@pytest.mark.parametrize(
    "start",
    [
        "--encoder {encoders}/bert --read-apart",
        "--encoder-from {slim} --aligner {encoders}/camembert --batch-size 8 --adapter-rank 3",
        "--start-from {judge}",
    ],
)
def test_every_start_trains_exports_and_scores(cli, judge, slim, encoders, tmp_path, start):
    options = start.format(encoders=encoders, slim=slim.path, judge=judge.path)
    common = "--task quality_estimation --arch qe_judge --langs en-de --hint-layer 1 --head-lr 1e-2"
    log = train(
        judge.data,
        tmp_path,
        f"{common} {options} --train-subset spans --valid-subset spans-dev --max-epoch 4",
    )
    assert logged(log, "spans-dev")["mcc"] > 0.5
    assert cli("export --model checkpoint_last.pt --out new.safetensors").status == 0
    wrong, right = fairseq_qe.load("new.safetensors").score([SOURCE] * 2, [with_word(CRITICAL), RIGHT])
    assert wrong.quality < right.quality


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--aligner {encoders}/camembert", "another vocabulary than the encoder"),
        ("--encoder {encoders}/albert", "qe_judge needs BERT, ELECTRA or XLM-R"),
        ("--hint-layer 2", "the encoder has 2 layers"),
    ],
)
def test_a_judge_that_cannot_work_is_refused(judge, encoders, tmp_path, options, message):
    with pytest.raises((InputError, SystemExit), match=message):
        train(judge.data, tmp_path, f"{judge_options(encoders)} {options.format(encoders=encoders)}")


def test_a_groups_file_puts_lines_of_different_sources_together(judge, encoders, tmp_path):
    for suffix in ("src", "mt", "mqm"):
        write(tmp_path / f"train.{suffix}", lines(judge.data / f"spans.{suffix}")[:12])
    write(tmp_path / "train.groups", "aaaabbbbcccc")
    options = f"{judge_options(encoders)} --group-by-source --batch-size 1 --max-epoch 1 --disable-validation"
    summary = logged(train(tmp_path, tmp_path / "model", options), "train")
    assert (summary["num_updates"], summary["bsz"]) == (3, 4)


def test_max_tokens_fills_batches_of_groups_without_counting_padding(judge, encoders, tmp_path):
    write(tmp_path / "train.src", [" ".join(["two"] * 20), *["two", "two", "six", "six"] * 3])
    write(tmp_path / "train.mt", ["zwei"] * 13)
    write(tmp_path / "train.mqm", [0] * 13)
    options = f"{judge_options(encoders)} --group-by-source --max-epoch 1 --disable-validation"
    # The long line has 25 tokens with its control tokens, and each of the six pairs has 12.
    for max_tokens, updates in ((97, 1), (96, 2), (23, 7)):
        log = train(tmp_path, tmp_path / str(max_tokens), f"{options} --max-tokens {max_tokens}")
        assert logged(log, "train")["num_updates"] == updates


def test_wider_adapters_start_with_the_effect_of_the_narrow_ones():
    narrow, wide = [AdaptedLinear(torch.nn.Linear(6, 4), rank) for rank in (2, 5)]
    torch.nn.init.normal_(narrow.up)
    weights = with_higher_rank(torch.nn.ModuleList([narrow]).state_dict(), 5)
    torch.nn.ModuleList([wide]).load_state_dict(weights)
    torch.testing.assert_close(wide.merged().weight, narrow.merged().weight)
    assert wide.down.abs().sum(dim=1).all()


@pytest.mark.parametrize("cpu", [True, pytest.param(False, marks=NEEDS_GPU)])
def test_a_student_learns_its_teachers_marks_from_data_that_denies_them(judge, encoders, tmp_path, cpu):
    for suffix in ("src", "mt", "mqm"):
        write(tmp_path / f"train.{suffix}", lines(judge.data / f"spans.{suffix}"))
    write(tmp_path / "train.errors", ["[]"] * len(lines(tmp_path / "train.mt")))
    options = f"{judge_options(encoders)} --teacher {judge.path} --teacher-share 1 --disable-validation"
    train(tmp_path, tmp_path / "model", f"{options} --batch-size 16 --max-epoch 5", cpu)
    student = fairseq_qe.load(tmp_path / "model/checkpoint_last.pt")
    wrong, right = student.score([SOURCE] * 2, [with_word(CRITICAL), RIGHT])
    assert (
        CRITICAL in [with_word(CRITICAL)[error.start : error.end] for error in wrong.errors]
        and not right.errors
    )


def test_a_teacher_must_read_as_its_student_does(judge, slim, encoders, tmp_path):
    with pytest.raises((InputError, SystemExit), match="must be judges with one vocabulary"):
        train(judge.data, tmp_path, f"{judge_options(encoders)} --teacher {slim.path}")


def test_several_processes_read_the_data_as_one_does(judge, encoders, tmp_path):
    options = f"{judge_options(encoders)} --train-subset spans,train,spans-dev --max-update 3 --batch-size 50"
    losses = [
        logged(train(judge.data, tmp_path / jobs, f"{options} --num-workers {jobs}"))["loss"] for jobs in "02"
    ]
    assert losses[0] == losses[1]
