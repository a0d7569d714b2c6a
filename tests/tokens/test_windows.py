import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe.network.batch import collate
from fairseq_qe.plugin.sized_dataset import SizedDataset
from fairseq_qe.tokens.codec import Encoded
from fairseq_qe.tokens.windows import Example


class Characters:
    max_tokens = 12

    def encode(self, words):
        return Encoded([ord(c) for word in words for c in word], [len(word) for word in words])


CODECS = [Characters(), Characters()]
WORDS = st.lists(st.sampled_from(["a", "bb", "ccccc", "d" * 12, ".", "。"]), max_size=40)


def texts(example):
    return [tuple("".join(map(chr, side.ids)) for side in window) for window in example.windows()]


@given(WORDS, WORDS)
def test_windows_fit_and_lose_nothing(src, mt):
    example = Example.encode(src, mt, CODECS)
    for words, sides in zip((src, mt), zip(*example.windows(), strict=True), strict=True):
        assert all(sum(side.word_lengths) == len(side.ids) <= 12 for side in sides)
        assert "".join(chr(i) for side in sides for i in side.ids) == "".join(words)


@given(st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=4))
def test_every_gap_of_every_line_comes_from_a_window(lines):
    batch = collate([Example.encode(src, mt, CODECS) for src, mt in lines])
    gaps = batch["window_gaps"].tolist()
    assert sorted(set(gaps)) == list(range(sum(len(mt) + 1 for _, mt in lines)))
    assert len(gaps) == sum(len(part["mt"]["gap_places"]) for part in batch["parts"])


def test_matching_sentences_stay_together():
    example = Example.encode(list("a.bbbbbbbbbb.cc."), list("AAAAAAAA。B。CCCC。"), CODECS)
    assert texts(example) == [("a.", "AAAAAAAA。"), ("bbbbbbbbbb.", "B。"), ("cc.", "CCCC。")]


def test_a_cut_moves_to_a_sentence_end():
    example = Example.encode(list("aaaaaa.bbbbbbbbbb."), list("A" * 10), CODECS)
    assert texts(example) == [("aaaaaa.", "AAAAA"), ("bbbbbbbbbb.", "AAAAA")]


def test_a_shared_source_is_encoded_once():
    (part,) = collate([Example.encode([src], ["x"], CODECS) for src in ("a", "b", "a", "c")])["parts"]
    assert part["distinct_sources"].tolist() == [0, 1, 3]
    assert part["source_index"].tolist() == [0, 1, 0, 2]


@given(st.lists(WORDS, max_size=10), st.integers(1, 100))
def test_batches_hold_each_line_once_within_the_budget(lines, budget):
    examples = [Example.encode(words, words, CODECS) for words in lines]
    sizes = np.array([example.size for example in examples], np.int64)
    batches = SizedDataset(sizes, False, True).batch_by_size(sizes.argsort(), budget)
    assert sorted(index for batch in batches for index in batch) == list(range(len(lines)))
    assert all(len(b) == 1 or len(b) * max(examples[i].size for i in b) <= budget for b in batches)
