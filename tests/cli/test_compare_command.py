"""fairseq-qe compare."""

import json

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe.cli.main import main
from fairseq_qe.evaluation.systems import compare_systems
from support import lines, write


def test_bleu_and_chrf_are_sacrebleus(tmp_path, capsys):
    references = [f"我们有{n}只很大的猫。" for n in range(30)]
    systems = {
        "bad": [line[:6] for line in references],
        "good": [line.replace("猫", "狗") for line in references],
    }
    paths = [str(write(tmp_path / name, text)) for name, text in systems.items()]
    command = ["compare", "-l", "en-zh", "--mt", *paths, "--ref", str(write(tmp_path / "ref", references))]
    assert main([*command, "--json"]) == 0
    bad, good = results = json.loads(capsys.readouterr().out)
    for result, text in zip(results, systems.values(), strict=True):
        assert result["bleu"]["score"] == pytest.approx(
            sacrebleu.corpus_bleu(text, [references], tokenize="zh").score
        )
        assert result["chrf"]["score"] == pytest.approx(sacrebleu.corpus_chrf(text, [references]).score)
    assert (bad["bleu"]["rank"], good["bleu"]["rank"]) == (2, 1)
    assert good["bleu"]["difference"]["interval"][0] > 0 and good["bleu"]["difference"]["p"] < 0.01
    assert main(command) == 0
    table = capsys.readouterr().out
    assert table.splitlines()[1].endswith("good") and "tok:zh" in table


@pytest.mark.parametrize("by", ["hter", "da"])
def test_systems_are_ranked_by_their_mean_score(trained, model, corpus, tmp_path, capsys, by):
    paths = [write(tmp_path / "empty", [""] * len(corpus.src)), corpus.qe / "dev.mt"]
    command = (
        f"compare -m {trained.path} --src {corpus.qe}/dev.src --mt {paths[0]} {paths[1]} --by {by} --json"
    )
    assert main(command.split()) == 0
    results = [system[by] for system in json.loads(capsys.readouterr().out)]
    means = [np.mean([getattr(e, by) for e in model.score(corpus.src, lines(path))]) for path in paths]
    assert [result["score"] for result in results] == pytest.approx(means, abs=1e-4)
    assert [result["rank"] for result in results] == [2, 1]


@given(st.lists(st.integers(0, 100), min_size=2, max_size=20), st.integers(1, 5))
def test_the_test_is_paired(scores, shift):
    table = np.array([[[score, 1], [score + shift, 1], [score, 1]] for score in scores], float)
    first, shifted, same = compare_systems(table, lambda sums: sums[0] / sums[1])
    assert shifted["difference"]["interval"] == pytest.approx([shift, shift])
    assert (same["difference"]["p"], same["rank"], first["rank"], shifted["rank"]) == (1, 2, 2, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--mt a", "give --src"),
        ("--mt a --ref a", "-l"),
        ("-l en-de --mt a none --ref a", "a has 1 lines but none has 0"),
        ("-l en-de --mt none --ref none", "none: is empty"),
    ],
)
def test_mistakes(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a", ["Hallo"])
    write(tmp_path / "none", [])
    assert main(["compare", *options.split()]) == 1
    assert message in capsys.readouterr().err
