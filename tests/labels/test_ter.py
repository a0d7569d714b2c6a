"""Our TER is sacreBLEU's, also where its limits on the search take effect."""

from random import Random
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import TER

from fairseq_qe.labels import ter

WORDS = st.lists(st.sampled_from("abcdef"), max_size=14)


def sacrebleus_edits(mt, reference):
    return TER().sentence_score(" ".join(mt), [" ".join(reference)]).num_edits


@given(WORDS, WORDS.filter(bool))
def test_the_edits_add_up_to_sacrebleus(mt, reference):
    edits = ter.ter_edits(mt, reference)
    assert sum(edits) == sacrebleus_edits(mt, reference)
    assert edits.insertions - edits.deletions == len(mt) - len(reference)


@pytest.mark.parametrize(("kinds", "sizes"), [(4, (40, 40)), (60, (70, 30)), (60, (30, 90)), (9, (2, 130))])
def test_long_and_uneven_lines_too(kinds, sizes):
    random = Random(kinds)
    mt, reference = ([f"w{random.randrange(kinds)}" for _ in range(size)] for size in sizes)
    assert sum(ter.ter_edits(mt, reference)) == sacrebleus_edits(mt, reference)


def test_five_hundred_shuffled_words_of_eight_kinds_fill_one_table():
    mt = [f"w{number % 8}" for number in range(500)]
    with mock.patch.object(ter, "_CostTables", wraps=ter._CostTables) as tables:
        assert 0 < sum(ter.ter_edits(mt, Random(1).sample(mt, 500))) < 500
    assert [len(call.args[0]) for call in tables.call_args_list] == [1]
