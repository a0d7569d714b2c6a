"""Tibetan syllables, the word segmenter and its training."""

import logging
from itertools import pairwise, product
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe import InputError
from fairseq_qe.cli.main import main
from fairseq_qe.text.detokenising import untokenized
from fairseq_qe.text.segmenters import Segmenter, _load
from fairseq_qe.text.tibetan.features import BEGIN, END, END_CLITIC, LABELS, MIDDLE, SINGLE, SINGLE_CLITIC
from fairseq_qe.text.tibetan.training import label_line
from support import lines, write

BLOCK = st.characters(min_codepoint=0x0F00, max_codepoint=0x0FFF)
PIECES = st.sampled_from(["་", "། །", " ", "\x1c", "པའི", "རྒྱལ་པོས་", "GPU", "好", "👩\u200d🔬", "\u200d"])
TEXT = st.lists(BLOCK | PIECES | st.characters(codec="utf-8"), max_size=30).map("".join)


@pytest.mark.parametrize("name", ["tibetan", "syllables"])
@given(TEXT)
def test_no_character_is_lost_or_changed_and_spaces_part_words(name, line):
    words = Segmenter(name, "bo")(line)
    assert "".join(words) == "".join(line.split())
    assert all(word and word in line and len(word.split()) == 1 for word in words)


@pytest.mark.parametrize("name", ["tibetan", "syllables"])
def test_every_code_point_of_the_block_survives(name):
    line = "".join(f"{sign}ཀ{sign}ས་{sign} " for sign in map(chr, range(0x0F00, 0x1000)))
    assert "".join(Segmenter(name, "bo")(line)) == line.replace(" ", "")


@pytest.mark.parametrize(
    ("name", "line", "words"),
    [
        ("tibetan", "རྒྱལ་པོའི་བཙུན་མོས་ཆོས་བཤད་དོ། །", "རྒྱལ་པོ འི་ བཙུན་མོ ས་ ཆོས་ བཤད་ དོ ། །"),
        ("tibetan", "སངས་རྒྱས་ཀྱིས་GPU་༡༢་དང་།", "སངས་རྒྱས་ ཀྱིས་ GPU་ ༡༢་ དང་ །"),
        ("syllables", "རྒྱལ་པོའི་(GPU)ཆོས།", "རྒྱལ་ པོའི་ ( GPU ) ཆོས །"),
    ],
)
def test_known_lines(name, line, words):
    assert Segmenter(name, "bo")(line) == words.split()
    assert Segmenter(name, "bo")(untokenized(words, name)) == words.split()


def test_words_become_labels():
    _, labels = label_line(["རྒྱལ་པོ", "འི་", "ཆོས་", "དེ", "ས་", "རིན་པོ་ཆེ", "།"])
    assert labels == [BEGIN, END_CLITIC, SINGLE, SINGLE_CLITIC, BEGIN, MIDDLE, END, SINGLE]


@given(st.integers(1, 4), st.integers(0, 999))
def test_the_search_finds_the_best_legal_labels(size, seed):
    segmenter, scores = (
        _load(Segmenter("tibetan", "bo")),
        np.random.default_rng(seed).normal(0, 300, (size, 6)),
    )

    def total(labels):
        steps = pairwise([SINGLE, *labels, SINGLE])
        if any((a in (BEGIN, MIDDLE)) != (b in (MIDDLE, END, END_CLITIC)) for a, b in steps):
            return -np.inf
        return scores[range(size), labels].sum() + sum(
            segmenter._transitions_into[b][a] for a, b in pairwise(labels)
        )

    assert segmenter._best_labels(scores.tolist()) == list(max(product(LABELS, repeat=size), key=total))


def test_a_model_trained_on_other_conventions_follows_them(tmp_path, caplog, capsys):
    random, words = Random(1), ["རྒྱལ་ པོའི་", "ཆོ ས་", "ཀ་ཁ་ག་", "ང་", "ཅ་ཆ་"]
    train, test = (
        write(tmp_path / name, [" ".join([*random.choices(words, k=6), "།"]) for _ in range(60)])
        for name in ("a", "b")
    )
    with caplog.at_level(logging.INFO):
        assert main(f"train-segmenter {train} --test {test} --out {tmp_path}/model.json.gz".split()) == 0
    assert "F1 1.0000" in caplog.text
    raw = write(tmp_path / "raw", ["རྒྱལ་པོའི་ཆོས་ཀ་ཁ་ག་ང་།", ""])
    assert main(f"segment --lang bo --segmenter tibetan:{tmp_path}/model.json.gz {raw}".split()) == 0
    assert capsys.readouterr().out == "རྒྱལ་ པོའི་ ཆོ ས་ ཀ་ཁ་ག་ ང་ །\n\n"


@pytest.mark.parametrize(
    ("rows", "message"),
    [(["no such words"], "has no Tibetan words"), (["ཀ་" * 9, "ཁ་" * 9], "is raw Tibetan text")],
)
def test_the_wrong_training_text_is_refused(tmp_path, capsys, rows, message):
    assert main(f"train-segmenter {write(tmp_path / 'text', rows)} --out {tmp_path}/model".split()) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "message"),
    [("[1]", "not a model"), ("ཀ", "not a model"), ('{"kind": "tibetan_words", "format": 2}', "newer")],
)
def test_other_files_are_no_models(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        Segmenter(f"tibetan:{write(tmp_path / 'model', [content])}", "bo")


def test_workers_keep_the_lines_in_order(tmp_path):
    raw = write(tmp_path / "raw", [f"དེའི་ཚེ་{number}" for number in range(2500)])
    assert main(f"segment --lang bo --jobs 2 {raw} -o {tmp_path}/out".split()) == 0
    assert lines(tmp_path / "out") == [f"དེ འི་ ཚེ་ {number}" for number in range(2500)]
