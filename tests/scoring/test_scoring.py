"""The Python API."""

import itertools
import os

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import fairseq_qe
from fairseq_qe import InputError
from support import lines, numbers

SRC, MT = "two old dogs see three cars .", "zwei alte Hunde sehen drei Autos ."
ODD = ["@@", "<unk>", "</s>", "<pad>", "[SEP]", "😀", "\u200b", "x" * 1000, "zwei", "Hunde", "."]
TEXT = st.lists(st.sampled_from([*ODD, " ", " ", "\t", "\u3000", "\u2028", "\x0c"]) | st.text(max_size=4))


def test_raw_text_is_scored_after_the_data_and_pretrained_files_are_gone(system):
    model = system.model
    (estimate,) = model.score([SRC], ["  zwei Hunde,\u00a0sehen."], langs="en-de")
    assert estimate.mt.words == ["zwei", "Hunde", ",", "sehen", "."]
    assert estimate.mt.offsets == [(2, 6), (7, 12), (12, 13), (14, 19), (19, 20)]
    assert [len(part.tags) for part in (estimate.src, estimate.mt, estimate.gaps)] == [7, 5, 6]
    assert 0 < estimate.hter < 1


@pytest.mark.parametrize(("precision", "margin"), [("fp32", 1e-4), ("bf16", 0.01), ("fp16", 0.01)])
def test_a_line_scores_the_same_alone_and_in_a_batch(system, corpus, precision, margin):
    model = fairseq_qe.load(system.path, device="cpu", precision=precision)
    src = [*corpus.src[:4], "two dogs .", " ".join(corpus.src[:12]), " ".join(corpus.src), corpus.src[0], ""]
    mt = [*corpus.mt[:4], "zwei Hunde .", " ".join(corpus.mt[:12]), " ".join(corpus.mt), corpus.mt[1], "zwei"]
    together, backwards = model.score(src, mt), model.score(src[::-1], mt[::-1])[::-1]
    for i in range(len(src)):
        alone = numbers(model.score([src[i]], [mt[i]])[0])
        np.testing.assert_allclose([numbers(together[i]), numbers(backwards[i])], [alone, alone], atol=margin)


@given(TEXT.map("".join), TEXT.map("".join), st.booleans())
def test_every_word_of_any_text_has_one_tag(system, src, mt, tokenized):
    model = system.model
    (estimate,) = model.score([src.lstrip("\ufeff")], [mt.lstrip("\ufeff")], tokenized=tokenized)
    for text, side in ((src.lstrip("\ufeff"), estimate.src), (mt.lstrip("\ufeff"), estimate.mt)):
        assert "".join(side.words) == "".join(text.split())
        assert [text[start:end] for start, end in side.offsets] == side.words
        assert len(side.tags) == len(side.p_bad) == len(side.words)
    assert len(estimate.gaps.tags) == len(estimate.mt.words) + 1
    assert 0 <= estimate.hter <= 1


def test_a_word_of_a_thousand_characters_has_one_tag(system):
    url = "https://example.org/" + "Hunde" * 196
    (estimate,) = system.model.score([f"two {url} ."], [f"zwei {url} ."], tokenized=True)
    assert estimate.mt.words[1] == url and len(estimate.mt.tags) == len(estimate.src.tags) == 3


def test_empty_sides(system, corpus):
    model = system.model
    no_mt, no_src, neither = model.score([SRC, " ", ""], ["", MT, "\t"])
    assert (no_mt.hter, no_mt.mt.words, no_mt.gaps.tags) == (1, [], ["BAD"])
    assert no_mt.da == pytest.approx(min(map(float, lines(corpus.qe / "train.da"))))
    assert (no_src.hter, set(no_src.mt.tags), no_src.src.tags) == (1, {"BAD"}, [])
    assert (neither.hter, neither.gaps.tags) == (0, ["OK"])
    assert model.score([], []) == []


def test_a_long_line_is_scored_whole(system):
    model = system.model
    src, mt = " ".join([SRC] * 400), " ".join([MT] * 400)
    whole, other_end = model.score([src, src], [mt, mt.removesuffix(MT) + "Hüte Hüte Hüte rote rote rote."])
    assert len(whole.mt.tags) == len(whole.src.tags) == 2800
    assert whole.hter != other_end.hter
    np.testing.assert_allclose(whole.mt.p_bad[:100], other_end.mt.p_bad[:100], atol=1e-5)


def test_stream_reads_only_a_little_ahead(model):
    estimates = model.stream(itertools.repeat(SRC), itertools.repeat(MT))
    assert next(estimates).hter == pytest.approx(model.score([SRC], [MT])[0].hter, abs=1e-4)


def test_an_open_file_with_a_byte_order_mark(model):
    (estimate,) = model.score([f"\ufeff{SRC}\r\n"], [f"{MT}\n"])
    assert estimate.src.offsets[0] == (1, 4)
    assert estimate.hter == model.score([SRC], [MT])[0].hter


@pytest.mark.parametrize(
    ("src", "mt", "langs", "message"),
    [
        (SRC, MT, None, "list of strings"),
        ([SRC], [MT, MT], None, "sources has 1 lines but translations has 2"),
        ([SRC, SRC], [MT, float("nan")], None, "translations, line 2: expected a string"),
        ([SRC], ["a " * 50_001], None, "line 1: longer than the limit of 100,000"),
        ([SRC], ["\udce4"], None, "not decoded"),
        ([SRC], [MT], "en-zh", "trained on en-de, not en-zh"),
        ([SRC], [MT], "english", "not a language pair"),
        ([f"{n} cats" for n in range(5)], [f"{n} кошки" for n in range(5)], None, "Cyrillic"),
    ],
    ids=range(8),
)
def test_mistakes_are_named(model, src, mt, langs, message):
    with pytest.raises(InputError, match=message):
        model.score(src, mt, langs)


def edited(trained, path, edit):
    checkpoint = torch.load(trained.path)
    edit(checkpoint)
    torch.save(checkpoint, path)
    return path


def test_several_models_are_averaged(trained, model, tmp_path):
    def shift(checkpoint):
        for name in ("hter", "mt"):
            checkpoint["model"][f"estimator.heads.{name}.bias"] += 1

    other = edited(trained, tmp_path / "other.pt", shift)
    a, b, both = (
        numbers(scorer.score([SRC], [MT])[0])
        for scorer in (model, fairseq_qe.load(other), fairseq_qe.load([trained.path, other]))
    )
    assert a[0] < both[0] < b[0]
    np.testing.assert_allclose(both, (a + b) / 2, atol=1e-4)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda c: c["task_state"]["fairseq_qe"].update(format=99), "format 99, newer"),
        (lambda c: c["model"].pop("estimator.heads.mt.weight"), r"lacks estimator\.heads\.mt\.weight"),
        (lambda c: c.pop("model"), "not a fairseq checkpoint"),
    ],
)
def test_altered_checkpoints_are_refused(trained, tmp_path, edit, message):
    with pytest.raises(InputError, match=message):
        fairseq_qe.load(edited(trained, tmp_path / "altered.pt", edit))


def test_other_files_are_refused(trained, predictor, corpus, tmp_path):
    half = tmp_path / "half.pt"
    half.write_bytes(trained.path.read_bytes()[:50_000])
    for path, message in [
        (half, "truncated"),
        (predictor, "not a QE model, but a checkpoint of the task qe_predictor"),
        (corpus.qe / "dev.src", "not a fairseq checkpoint"),
        (tmp_path, "Is a directory"),
    ]:
        with pytest.raises(InputError, match=message):
            fairseq_qe.load(path)


def test_a_checkpoint_cannot_run_code(trained, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(InputError, match="would run code"):
        fairseq_qe.load(edited(trained, tmp_path / "code.pt", lambda c: c.update(extra=MakesFolder())))
    assert not (tmp_path / "ran").exists()


def test_a_checkpoint_cannot_name_a_folder_to_unpickle(trained, tmp_path):
    def edit(checkpoint):
        checkpoint["task_state"]["fairseq_qe"]["segmenters"]["en-de"][1] = f"pkuseg:{tmp_path}"

    path = edited(trained, tmp_path / "pkuseg.pt", edit)
    with pytest.raises(InputError, match="name yours with --mt-segmenter"):
        fairseq_qe.load(path).score([SRC], [MT])
    assert fairseq_qe.load(path, mt_segmenter="whitespace").score([SRC], [MT])[0].mt.words == MT.split()


def test_a_diverged_model_gives_no_scores(trained, tmp_path):
    path = edited(trained, tmp_path / "nan.pt", lambda c: c["model"]["estimator.heads.da.bias"].fill_(np.nan))
    with pytest.raises(InputError, match="not a number"):
        fairseq_qe.load(path).score([SRC], [MT])
