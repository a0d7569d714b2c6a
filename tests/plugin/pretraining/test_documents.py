"""ALBERT's rows: their segments, their masks and their tokeniser."""

from collections import Counter
from itertools import groupby

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe.plugin.pretraining.documents import NO_ORDER, DocumentDataset, Masking, choose_ngrams
from fairseq_qe.tokens.dictionary_tokenizer import dictionary_tokenizer, symbol_pieces
from fairseq_qe.tokens.hub_codec import HubCodec
from fairseq_qe.tokens.subwords import SENTENCEPIECE, SUBWORD_NMT, SubwordModel, count_pieces

START, SEPARATOR, MASK, STOP = 1, 2, 3, 4


def dataset(lines, room=12, shuffle=True):
    """A word is its own id."""
    masking = Masking(0.15, START, SEPARATOR, MASK, np.arange(5, 9))
    return DocumentDataset(
        lines, lambda word: [STOP if word == "།" else int(word)], room, masking, 1, shuffle
    )


def row(data, index):
    """Its two segments without their masks, their types, and whether they are swapped."""
    sample = data.collater([index])
    inputs = sample["net_input"]
    tokens = inputs["tokens"].index_put((inputs["target_indices"],), sample["target"]).tolist()
    middle = tokens.index(SEPARATOR)
    assert (tokens[0], tokens[-1]) == (START, SEPARATOR)
    assert inputs["types"].tolist() == [0] * (middle + 1) + [1] * (len(tokens) - middle - 1)
    return tokens[1:middle], tokens[middle + 1 : -1], int(sample["swapped"])


@given(
    st.lists(st.lists(st.integers(1, 30), min_size=1, max_size=5), min_size=1, max_size=4), st.integers(2, 20)
)
def test_rows_hold_all_the_text_in_order_and_never_span_documents(documents, room):
    lines, words = [], []
    for number, sizes in enumerate(documents, 1):
        own = iter(range(1000 * number, 1000 * number + sum(sizes)))
        lines += [*(" ".join(str(next(own)) for _ in range(size)) for size in sizes), " \t", ""]
        words += range(1000 * number, 1000 * number + sum(sizes))
    data, found = dataset(lines, room), []
    for index in range(len(data)):
        first, second, swapped = row(data, index)
        text = second + first if swapped == 1 else first + second
        assert (swapped == NO_ORDER) == (not second)
        assert len(text) <= room and len({word // 1000 for word in text}) == 1
        found += text
    assert found == words


def test_where_a_segment_ends_does_not_give_the_order_away():
    data = dataset([" ".join(["10 11 །", "12 13 14 15 ། །"] * 300)], room=20)
    rows = [row(data, index) for index in range(len(data))]
    assert all(STOP == segment[-1] != segment[0] for *segments, _ in rows for segment in segments)
    assert np.mean([swapped for *_, swapped in rows]) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("training", [True, False])
def test_only_training_is_masked_anew_in_each_epoch(training):
    data, passes = dataset(["10 11 12 13 །"] * 4000, 50, training), []
    for epoch in (1, 2, 1):
        data.set_epoch(epoch)
        passes.append(data.collater(list(range(len(data))))["net_input"])
    assert passes[0]["tokens"].equal(passes[2]["tokens"])
    assert passes[0]["tokens"].equal(passes[1]["tokens"]) != training
    shown = passes[0]["tokens"][passes[0]["target_indices"]]
    shares = [(shown == MASK).float().mean(), ((shown >= 5) & (shown < 9)).float().mean()]
    assert shares == pytest.approx([0.8, 0.1], abs=0.03)


def test_masks_are_runs_of_whole_words_with_the_share_and_the_odds_asked_for():
    random = np.random.default_rng(1)
    masks = np.array([choose_ngrams(np.arange(0, 60, 2), 60, 0.15, random) for _ in range(2000)])
    assert (masks[:, ::2] == masks[:, 1::2]).all()
    assert masks.mean() == pytest.approx(0.15, abs=0.005)
    sparse = choose_ngrams(np.arange(300_000), 300_000, 0.01, random)
    runs = Counter(len(list(run)) for chosen, run in groupby(sparse) if chosen)
    assert [runs[n] / runs.total() for n in (1, 2, 3)] == pytest.approx([6 / 11, 3 / 11, 2 / 11], abs=0.03)


@pytest.mark.parametrize("scheme", [SUBWORD_NMT, SENTENCEPIECE])
@given(st.lists(st.text("ཀཁི་ab", min_size=1, max_size=7), min_size=8, max_size=30))
def test_the_tokeniser_cuts_as_the_dictionary_does_and_maps_one_to_one(scheme, words):
    counts = Counter(words * 2)
    subwords = SubwordModel.learn(scheme, counts, 12)
    split = subwords.splitter()
    symbols = list(count_pieces(split, counts))
    tokenizer = dictionary_tokenizer(subwords, symbols)
    codec = HubCodec(tokenizer.to_str(), tokenizer.token_to_id("[UNK]"), 0)
    ids = {symbol: only for symbol, (only,) in zip(symbols, symbol_pieces(symbols, codec), strict=True)}
    expected = [ids[piece] for word in words for piece in split(word)]
    assert len(set(ids.values())) == len(symbols)
    assert [i for word in words for i in codec.word_ids(word, spaced=True)] == expected
    assert tokenizer.encode(" ".join(words)).ids[1:-1] == expected
    assert tokenizer.decode(expected).split() == words
