"""What a Python caller may give, and what it does to the caller's process."""

import itertools
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.scoring.batching import run_batches


class DataFrame:
    """Iterates over its columns' names, as pandas' does."""

    columns = ("src",)

    def __iter__(self):
        return iter(self.columns)


@pytest.mark.parametrize("column", [DataFrame(), {"src": ["a"]}, {"a"}, frozenset("a"), None, Path("a"), 3])
def test_what_is_no_list_of_texts_is_an_input_error(model, column):
    for call in (model.score, model.stream, model.features):
        with pytest.raises(InputError, match="sources: expected a list of strings"):
            call(column, ["b"])
    for candidates in (column, [column]):
        with pytest.raises(InputError, match=r"candidates.*: expected a list"):
            model.rerank(["a"], candidates)


def test_any_ordered_collection_is_a_list(model):
    pairs = {"two dogs": "zwei Hunde"}
    expected = model.score(list(pairs), list(pairs.values()))
    assert (
        model.score(pairs.keys(), pairs.values())
        == model.score(np.array([*pairs]), ("zwei Hunde",))
        == expected
    )


def endless(item):
    for number in itertools.count():
        assert number < 1_000_000, "it would never return"
        yield item


def test_an_endless_iterator_is_an_error_at_once(model):
    for call in (
        lambda: model.score(endless("a"), ["b", "c"]),
        lambda: model.rerank(endless("a"), [["b"]]),
        lambda: model.rerank(["a"], [endless("b")]),
        lambda: model.rerank(["a"], [["b"]], model_scores=endless([1])),
        lambda: model.rerank(["a"], [["b"]], model_scores=[endless(1)]),
    ):
        with pytest.raises(InputError):
            call()


@pytest.mark.parametrize("options", [{"langs": ["en", "de"]}, {"langs": ("en", "de")}, {"outputs": 3}])
def test_an_option_of_the_wrong_type_is_an_input_error(model, options):
    with pytest.raises(InputError, match="expected"):
        model.score(["a"], ["b"], **options)


@pytest.mark.parametrize(
    "options",
    [
        {"checkpoints": None},
        {"checkpoints": [3]},
        {"weights": 1},
        {"mt_segmenter": 1},
        {"precision": torch.float16},
    ],
)
def test_loading_too(trained, options):
    with pytest.raises(InputError):
        fairseq_qe.load(**{"checkpoints": trained.path} | options)


def test_a_torch_device_is_a_device(trained, model):
    assert fairseq_qe.load(trained.path, device=torch.device("cpu")).score(["a"], ["b"]) == model.score(
        ["a"], ["b"]
    )


def test_the_lines_before_a_bad_one_are_streamed(model):
    estimates = model.stream(["two dogs", None], ["zwei Hunde", "drei"])
    assert next(estimates).mt.words == ["zwei", "Hunde"]
    with pytest.raises(InputError, match="line 2"):
        next(estimates)


def test_threads_that_call_one_model_leave_torchs_thread_count_alone(model, corpus):
    def score(_):
        sources = [f"{line} {n}" for n in range(8) for line in corpus.src]
        model.score(sources, corpus.mt * 8)
        return torch.get_num_threads()

    def in_a_new_thread(function):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(function).result()

    before = torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        with ThreadPoolExecutor(1) as first:
            running, seen = first.submit(lambda: [score(0) for _ in range(2)]), []
            while not running.done():
                seen.append(in_a_new_thread(lambda: model.score(["a"], ["b"]) and torch.get_num_threads()))
        assert set(seen + running.result()) == {4} == {in_a_new_thread(torch.get_num_threads)}
    finally:
        torch.set_num_threads(before)


def test_a_thread_that_starts_while_batches_run_gets_all_of_torchs_threads():
    def count_in_a_new_thread(_):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(torch.get_num_threads).result()

    before = torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        assert run_batches(count_in_a_new_thread, range(4), torch.device("cpu")) == [4] * 4
    finally:
        torch.set_num_threads(before)


@pytest.mark.skipif(not hasattr(torch.backends, "fp32_precision"), reason="torch before 2.9")
def test_scoring_on_cuda_goes_with_torchs_newer_precision_switch():
    """The switches are there without a GPU too. A process that has used the newer one cannot go back."""
    code = """
import torch
from fairseq_qe.network.precision import scoring_precision
torch.backends.fp32_precision = "tf32"
with scoring_precision(torch.device("cuda"), torch.float32):
    print(torch.backends.cudnn.rnn.fp32_precision, torch.backends.cudnn.conv.fp32_precision)
print(torch.backends.cudnn.rnn.fp32_precision)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "ieee",
        "ieee",
        "tf32",
    ]
