"""Features of one precision never serve another."""

import sqlite3
from contextlib import closing
from unittest import mock

import pytest

from support import on_gru, train


@pytest.mark.parametrize("option", ["--cpu-bf16", "--cpu-int8"])
def test_another_precision_has_entries_of_its_own(corpus, gru, encoders, tmp_path, option):
    def entries_after(name, extra):
        options = f"{on_gru('qe_ccnn', gru, encoders)} --feature-cache {tmp_path}/cache --disable-validation"
        train(corpus.qe, tmp_path / name, f"{options} --max-update 1 {extra}")
        with closing(sqlite3.connect(tmp_path / "cache")) as database:
            return database.execute("SELECT count(*) FROM features").fetchone()[0]

    with mock.patch("fairseq_qe.network.precision.cpu_has_bf16", return_value=True):
        plain = entries_after("plain", "")
        assert entries_after("other", option) == entries_after("again", option) == 2 * plain > 0
