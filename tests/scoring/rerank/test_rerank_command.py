"""fairseq-qe rerank, Scorer.rerank, and reading candidates."""

import gzip
import json
from itertools import chain

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe import InputError
from fairseq_qe.checkpoints.mix import Mix
from fairseq_qe.checks.rules import EMPTY, find_faults
from fairseq_qe.checks.subword_markers import check_lines
from fairseq_qe.cli.main import main
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.formats.generate_logs import read_logs
from fairseq_qe.formats.segment import Segment
from fairseq_qe.scoring.rerank.features import feature_table, mixed_scores
from fairseq_qe.scoring.rerank.reranker import best_first, candidate_tiers
from fairseq_qe.text.detokenising import untokenized
from fairseq_qe.text.languages import LanguagePair
from support import lines, write

TEXT = st.text(st.characters(exclude_characters="\n\r\0", exclude_categories=["Cs"]), max_size=6)
NUMBER = st.floats(-9, 9)


def in_order(group, scores):
    pair = LanguagePair("en", "de")
    findings = [find_faults(Segment(group.source, text), pair, [EMPTY]) for text in group.texts]
    return best_first(scores, candidate_tiers(group, findings))


def test_the_lowest_hter_wins_and_the_report_is_sacrebleus(trained, model, corpus, tmp_path, capsys):
    references = lines(corpus.qe / "dev.pe")
    systems = [corpus.mt, references[1:] + references[:1], [""] * 45, references]
    files = " ".join(str(write(tmp_path / f"system{i}", texts)) for i, texts in enumerate(systems))
    command = (
        f"rerank -m {trained.path} -l en-de --src {corpus.qe}/dev.src "
        f"--candidates {files} --ref {corpus.qe}/dev.pe"
    )
    assert main(f"{command} --report {tmp_path}/report --qe-out {tmp_path}/scores".split()) == 0
    out, err = capsys.readouterr()
    expected = [
        min(
            zip(model.score([source] * 4, texts), texts, strict=True), key=lambda pair: round(pair[0].hter, 6)
        )[1]
        for source, *texts in zip(corpus.src, *systems, strict=True)
    ]
    assert (
        out.splitlines() == expected == [r.best for r in model.rerank(corpus.src, zip(*systems, strict=True))]
    )
    report = json.loads((tmp_path / "report").read_text())
    for name, metric in (("bleu", sacrebleu.BLEU(force=True)), ("chrf", sacrebleu.CHRF())):
        first, chosen = (metric.corpus_score(texts, [references]).score for texts in (corpus.mt, expected))
        assert [report[name][key] for key in ("first", "chosen", "oracle")] == pytest.approx(
            [first, chosen, 100]
        )
        assert report[name]["interval"][0] <= chosen - first <= report[name]["interval"][1]
        assert report[name]["signature"] == str(metric.get_signature())
        assert f"{chosen:.2f}" in err
    assert [row["id"] for row in map(json.loads, lines(tmp_path / "scores"))] == list(range(45))


def test_by_da_the_highest_wins(model, corpus):
    (ranking,) = model.rerank(corpus.src[:1], [corpus.mt], by="da")
    assert ranking.qe_scores == pytest.approx(
        [e.da for e in model.score(corpus.src[:1] * 45, corpus.mt)], abs=1e-5
    )
    assert ranking.qe_scores[ranking.order[0]] == max(ranking.qe_scores)


@given(
    st.lists(st.tuples(st.sampled_from(["", " ", "a", "b c", "dddd"]), NUMBER, NUMBER), min_size=1),
    NUMBER,
    NUMBER,
)
def test_under_any_mix_an_empty_candidate_is_last_and_equals_keep_their_order(rows, model_score, length):
    texts, model_scores, hters = map(list, zip(*rows, *rows, strict=True))
    group = Candidates("source", texts, model_scores)
    mix = Mix("hter", {"model_score": model_score, "length": length})
    order = in_order(group, mixed_scores(mix, feature_table(group, [-hter for hter in hters])))
    assert sorted(order) == list(range(len(texts)))
    assert (empty := [not texts[i].strip() for i in order]) == sorted(empty)
    assert all(order.index(i) < order.index(i + len(rows)) for i in range(len(rows)))


@pytest.mark.parametrize(
    ("source", "other", "copy_wins"),
    [
        ("The weather is nice.", "天气很好。", False),
        ("Good morning!", "Guten Morgen!", False),
        ("the last conquistador then rides on", "der letzte Eroberer reitet dann weiter", False),
        ("今天天气很好。", "The weather is nice.", False),
        ("The weather is nice.", "", True),
        ("Das ist schon deutsch.", "Das ist bereits deutsch.", True),
        ("https://example.org/a-long/path.html", "例子", True),
        ("Ludwig van Beethoven", "贝多芬", True),
        ("Apple Inc.", "Apfel AG", True),
        ("pip install numpy", "Kern installieren", True),
        ("北京大学", "Peking University", True),
    ],
)
def test_a_copy_with_the_best_score_loses_only_to_a_translation_of_running_text(source, other, copy_wins):
    for copy in (source, source.upper().replace(".", " .")):
        assert (in_order(Candidates(source, [copy, other]), np.array([1, 0]))[0] == 0) == copy_wins


def test_a_copy_of_the_source_and_an_empty_line_can_be_right(model):
    url, blank = model.rerank(["www.example.org", ""], [["", "www.example.org"], ["zwei Hunde", ""]])
    assert (url.best, blank.best) == ("www.example.org", "")


@given(
    st.lists(st.tuples(TEXT, st.lists(st.tuples(TEXT, NUMBER), min_size=1, max_size=3)), min_size=1),
    st.randoms(),
)
def test_a_log_in_any_order_gives_its_candidates_in_the_inputs(tmp_path_factory, groups, random):
    blocks = [
        [f"S-{i}\t{source}", *(f"{kind}-{i}\t{score}\t{text}" for text, score in beam for kind in "HDP")]
        for i, (source, beam) in enumerate(groups)
    ]
    random.shuffle(blocks)
    log = tmp_path_factory.mktemp("log") / "log.gz"
    log.write_bytes(gzip.compress("\r\n".join(["\ufeffINFO | loading", *chain(*blocks)]).encode()))
    found = read_logs([log], None, [])
    assert [(g.source, list(zip(g.texts, g.model_scores, strict=True))) for g in found] == groups


def test_logs_are_pooled_and_subwords_undone(trained, tmp_path, capsys):
    first = write(
        tmp_path / "a", ["S-1\tt@@ wo cats", "H-1\t-inf", "S-0\ttwo do@@ gs", "H-0\t-1\tzw@@ ei Hun@@ de"]
    )
    second = write(tmp_path / "b", ["S-1\ttwo cats", "H-1\t-2\tzwei Katz@@ en"])
    command = f"rerank -m {trained.path} --log {first} {second}"
    assert main(command.split()) == 1
    assert "--post-process subword_nmt" in capsys.readouterr().err
    assert main(f"{command} --post-process subword_nmt".split()) == 0
    assert capsys.readouterr().out == "zwei Hunde\nzwei Katzen\n"


@pytest.mark.parametrize(
    ("line", "segmenter", "expected"),
    [
        ("我 们 的 iPhone 12 ， 很 好 。", "jieba", "我们的 iPhone 12 ，很好。"),
        ("我 们 &quot;", "whitespace", "我 们 &quot;"),
        ("it &apos;s well @-@ known &amp;quot; &copy;", "moses", "it 's well-known &quot; &copy;"),
    ],
)
def test_a_translation_models_tokenisation_is_undone(line, segmenter, expected):
    assert untokenized(line, segmenter) == expected


def test_text_that_only_looks_like_subwords_is_read():
    assert (
        check_lines(
            ["@@", "a @@ b", "## Title", "## Other", "one@@ line", "Ġużeppi", "il Ġimgħa"], "file", ""
        )
        is None
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--src two", "either --candidates or --log"),
        ("--candidates two", "needs their sources"),
        ("--src two --candidates two one", "two has 2 lines but one has 1"),
        ("--src two --candidates two --ref one", "two has 2 lines but one has 1"),
        ("--log two", "two: has no H- or D- lines"),
        ("--log gap", "no translation of line 1"),
        ("--log gap --src one", "translations of 2 lines but one has 1"),
        ("--log bare", "has no line S-0"),
        ("--log broken", "broken, line 1: expected a score"),
        ("--src two --candidates two -o two", "is also an input"),
        ("--src two --candidates two --report r", "needs references"),
        ("--src five --candidates russian", "russian: is in Cyrillic"),
    ],
)
def test_mistakes_are_one_line(trained, tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    files = {"one": ["a"], "two": ["two dogs", "two cats"], "five": [f"{n} dogs" for n in range(5)]}
    files["russian"] = [f"{n} собаки" for n in range(5)]
    for name, rows in (
        files | {"gap": ["S-1\ta", "H-1\t-1\tb"], "bare": ["H-0\t-1\tb"], "broken": ["D-0\tb"]}
    ).items():
        write(tmp_path / name, rows)
    assert main(f"rerank -m {trained.path} {options}".split()) == 1
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize(
    ("candidates", "scores", "message"),
    [
        (["zwei"], None, r"candidates\[0\]: expected a list"),
        ([[]], None, "is empty"),
        ([["a"], ["b"]], None, "sources has 1 lines but candidates has 2"),
        ([["a", "b"]], [[0]], "expected 2 finite numbers"),
    ],
)
def test_mistakes_in_python(model, candidates, scores, message):
    with pytest.raises(InputError, match=message):
        model.rerank(["two"], candidates, model_scores=scores)
