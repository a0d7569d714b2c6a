"""The attentional GRU, UNQE, CCNN and RMSprop."""

import sqlite3
from unittest import mock

import numpy as np
import pytest
import torch
from fairseq.data import Dictionary
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.checkpoints.fairseq_files import options, read_checkpoint
from fairseq_qe.plugin.qe.systems.ccnn_extractor import CCNNExtractor
from fairseq_qe.plugin.translation.gru_layers import AttentionGRUDecoder, GRUEncoder
from support import GRU, QE, fairseq, lines, logged, on_gru, train

pytestmark = pytest.mark.slow

ROW = st.lists(st.integers(4, 9), min_size=1, max_size=6)


def weights(folder):
    return read_checkpoint(folder / "checkpoint_last.pt")["model"]


@given(ROW, ROW, st.integers(0, 3), st.booleans())
def test_decoding_step_by_step_equals_reading_whole_with_any_padding(source, target, padding, left):
    dictionary = Dictionary()
    for symbol in "abcdef":
        dictionary.add_symbol(symbol)
    torch.manual_seed(1)
    encoder, decoder = GRUEncoder(dictionary, 4, 5, 0), AttentionGRUDecoder(dictionary, 4, 5, 6, 0)
    tokens = torch.tensor([target])
    whole, _ = decoder(tokens, encoder(torch.tensor([source])))
    encoded, state = encoder(torch.tensor([[1] * padding + source if left else source + [1] * padding])), {}
    steps = [decoder(tokens[:, :end], encoded, state)[0] for end in range(1, len(target) + 1)]
    torch.testing.assert_close(torch.cat(steps, dim=1), whole)


def test_the_gru_learns_to_translate_and_its_beam_keeps_each_hypothesis_score(corpus, tmp_path):
    loss = (
        "--criterion cross_entropy --optimizer qe_adam --dropout 0 "
        "--lr 2e-2 --max-epoch 20 --save-interval 20"
    )
    train(
        corpus.bin,
        tmp_path,
        f"--task translation {GRU} --embed-dim 24 --hidden-dim 32 {loss} --disable-validation",
    )
    command = f"{corpus.bin} --path {tmp_path}/checkpoint_last.pt --gen-subset valid --max-len-b 20"
    beam, forced = (
        {
            row[0]: row[1:]
            for row in (line.split("\t") for line in fairseq("generate", f"{command} {more}"))
            if row[0][:2] == "H-"
        }
        for more in ("--beam 3", "--score-reference")
    )
    right = [key for key in beam if beam[key][1] == forced[key][1]]
    assert len(right) > len(beam) / 2
    np.testing.assert_allclose(
        *([float(rows[key][0]) for key in right] for rows in (beam, forced)), atol=1e-4
    )


@pytest.mark.parametrize("width", [500, 700])
def test_the_papers_widths(corpus, tmp_path, width):
    small = "--embed-dim 8 --hidden-dim 8 --max-update 1"
    train(corpus.bin, tmp_path, f"--task qe_predictor --arch attention_gru_{width} --l2r-only {small}")
    train(
        corpus.qe, tmp_path / "qe", f"{on_gru('qe_unqe', tmp_path / 'checkpoint_last.pt', '')} --max-update 1"
    )
    model = fairseq_qe.load(tmp_path / "qe/checkpoint_last.pt")
    assert model.features(["two dogs"], ["zwei Hunde ."])[0].shape == (3, width)


def test_a_quality_vector_has_not_read_what_follows_its_word(checkpoints):
    model = fairseq_qe.load(checkpoints["qe_unqe"])
    a, b = model.features(["two dogs see cars"] * 2, ["zwei Hunde sehen Autos", "zwei Hunde kaufen Boote"])
    np.testing.assert_allclose(a[:2], b[:2], atol=1e-6)
    assert abs(a[2:] - b[2:]).max() > 0.01


def test_unqe_trains_its_predictor_by_absolute_error(corpus, gru, tmp_path):
    command = f"{on_gru('qe_unqe', gru, '')} --outputs hter --hter-weight 1 --max-update 2"
    gold = np.array(lines(corpus.qe / "dev.hter"), float)
    for name, more, power in (("own", "", 1), ("mse", "--score-loss mse", 2)):
        loss = logged(train(corpus.qe, tmp_path / name, f"{command} {more}"))["loss"]
        model = fairseq_qe.load(tmp_path / name / "checkpoint_last.pt")
        errors = abs([e.hter for e in model.score(corpus.src, corpus.mt, tokenized=True)] - gold)
        assert loss == pytest.approx((errors**power).mean(), abs=2e-4)
    before = read_checkpoint(gru)["model"]["encoder.embed_tokens.weight"]
    assert not weights(tmp_path / "own")["extractor.predictor.encoder.embed_tokens.weight"].equal(before)


def test_the_predictor_estimator_takes_a_gru_too(corpus, gru, tmp_path):
    train(corpus.qe, tmp_path, f"{QE} --langs en-de --predictor {gru} --max-update 1")
    assert fairseq_qe.load(tmp_path / "checkpoint_last.pt").feature_columns["pre_r2l"] == slice(20, 40)


@pytest.mark.parametrize(("choice", "layers"), [("-1", [-1]), ("-2", [-2]), ("mean", [-1, -2])])
def test_ccnn_reads_unqes_vectors_and_berts_layer_and_changes_neither(
    corpus, checkpoints, encoders, tmp_path, choice, layers
):
    unqe = checkpoints["qe_unqe"]
    train(corpus.qe, tmp_path, f"{on_gru('qe_ccnn', unqe, encoders)} --bert-layer {choice} --max-update 2")
    model, words = fairseq_qe.load(tmp_path / "checkpoint_last.pt"), ["zwei", "Katzenhüte", "sehen"]
    (found,), (quality,) = (
        m.features(["two cats"], [" ".join(words)]) for m in (model, fairseq_qe.load(unqe))
    )
    np.testing.assert_allclose(found[:, model.feature_columns["pre_l2r"]], quality, atol=1e-5)
    tokens = AutoTokenizer.from_pretrained(encoders / "bert")(
        words, is_split_into_words=True, return_tensors="pt"
    )
    states = AutoModel.from_pretrained(encoders / "bert")(**tokens, output_hidden_states=True).hidden_states
    mean = torch.cat([states[layer] for layer in layers]).mean(dim=0).detach().numpy()
    expected = [mean[np.equal(tokens.word_ids(), word)].mean(axis=0) for word in range(3)]
    np.testing.assert_allclose(found[:, model.feature_columns["encoder"]], expected, atol=1e-5)


def test_one_cache_serves_every_layer_but_no_other_extractor(corpus, gru, checkpoints, encoders, tmp_path):
    def run(name, predictor, more):
        with mock.patch.object(
            CCNNExtractor, "_vectors", autospec=True, side_effect=CCNNExtractor._vectors
        ) as spy:
            train(
                corpus.qe, tmp_path / name, f"{on_gru('qe_ccnn', predictor, encoders)} --max-epoch 2 {more}"
            )
        return spy.call_count

    cache = f"--feature-cache {tmp_path}/new/features.db"
    plain = run("plain", gru, "--bert-layer -2")
    assert run("first", gru, f"--bert-layer -1 {cache}") == plain / 2
    assert run("second", gru, f"--bert-layer -2 {cache}") == 0
    torch.testing.assert_close(weights(tmp_path / "second"), weights(tmp_path / "plain"), atol=1e-4, rtol=0)
    assert run("other", checkpoints["qe_unqe"], cache) == plain / 2
    (entries,) = (
        sqlite3.connect(tmp_path / "new/features.db").execute("SELECT count(*) FROM features").fetchone()
    )
    assert entries == 2 * 205


def test_a_file_that_is_no_cache_is_left_alone(corpus, gru, encoders, tmp_path):
    (tmp_path / "notes").write_text("my notes\n" * 100)
    with pytest.raises(InputError, match="notes: file is not a database"):
        train(corpus.qe, tmp_path, f"{on_gru('qe_ccnn', gru, encoders)} --feature-cache {tmp_path}/notes")
    assert (tmp_path / "notes").read_text() == "my notes\n" * 100


def test_rmsprop_steps_by_each_parts_rate(corpus, gru, tmp_path):
    """Its first step is the rate over the root of 1 - alpha."""
    command = f"{on_gru('qe_unqe', gru, '')} --optimizer rmsprop --rmsprop-alpha 0.75 --predictor-lr 1e-4"
    train(corpus.qe, tmp_path, f"{command} --max-update 1")
    name = "decoder.readout.weight"
    step = weights(tmp_path)[f"extractor.predictor.{name}"] - read_checkpoint(gru)["model"][name]
    assert float(step.abs().max()) == pytest.approx(2e-4, rel=0.01)
    assert options(read_checkpoint(tmp_path / "checkpoint_last.pt"), "optimizer")["_name"] == "rmsprop"


def test_mistakes_are_named(corpus, checkpoints, encoders, tmp_path):
    ccnn = on_gru("qe_ccnn", checkpoints["qe_unqe"], encoders)
    for command, message in [
        (f"{ccnn} --bert-layer -3", "has 2 layers"),
        (f"{ccnn} --langs en-nl --no-guards", "trained on en-de, not en-nl"),
        (on_gru("qe_unqe", checkpoints["qe_electra"], ""), "not a predictor"),
        ("--task quality_estimation --arch qe_unqe --langs en-de", "qe_unqe needs --predictor"),
    ]:
        with pytest.raises(InputError, match=message):
            train(corpus.qe, tmp_path, f"{command} --max-update 1")
