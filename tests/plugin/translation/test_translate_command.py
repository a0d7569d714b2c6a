"""fairseq-qe translate."""

from pathlib import Path

import pytest

from fairseq_qe.cli.main import main
from fairseq_qe.formats.generate_logs import read_logs
from fairseq_qe.text.spacing import running_text
from support import NEEDS_GPU, lines, train, write


@pytest.fixture(scope="module")
def command(tibetan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("translation")
    options = "--arch transformer_albert_small --encoder-embed-dim 32 --dropout 0 --optimizer qe_adam"
    train(tibetan.bin, folder, f"{options} --max-epoch 40 --validate-interval 40 --save-interval 40")
    return ["translate", "-m", f"{folder}/checkpoint_last.pt", "--data", str(tibetan.bin)]


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_raw_tibetan_becomes_plain_chinese_line_for_line(command, tibetan, tmp_path, device):
    command = [*command, "--device", device]
    sources, references = (lines(tibetan.folder / f"test.{lang}") for lang in ("bo", "zh"))
    respelt = "\ufeff" + sources[0].replace("༎", "་། །\r")
    source = write(tmp_path / "in", [respelt, " ", *sources])
    assert main([*command, "--src", str(source), "-o", f"{tmp_path}/out", "--log", f"{tmp_path}/log"]) == 0
    first, blank, *found = lines(tmp_path / "out")
    assert (first, blank) == (found[0], "")
    assert sum(map(str.__eq__, found, references)) >= 16
    beams = read_logs([tmp_path / "log"], None, [])[2:]
    assert [beam.texts[0] for beam in beams] == found
    assert all(
        len(beam.texts) == 5 and beam.model_scores == sorted(beam.model_scores)[::-1] for beam in beams
    )


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (["རྟ།", "རྟ་" * 1100], "", "line 2: has 1,100 subwords, and the model reads 1,023"),
        ([f"那里有{number}匹马。" for number in "二三四五六"], "", "is in Han script"),
        (["རྟ།"], "--data .", "not a folder from fairseq-qe prepare"),
        (["Cats."], "--data {corpus.bin}", "but the dictionary has"),
        (["རྟ།"], "-m {albert.path}", "a checkpoint of albert_pretraining"),
        (["རྟ།"], "--log in", "is also an input"),
    ],
)
def test_mistakes_leave_no_output(
    command, corpus, albert, tmp_path, monkeypatch, capsys, text, options, message
):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "in", text)
    assert main([*command, *f"--src in -o out {options.format(corpus=corpus, albert=albert)}".split()]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("words", "segmenter", "language", "expected"),
    [
        ("佛 言 ： 「 用 New York 的 GPU 。 」", "jieba", "zh", "佛言：「用New York的GPU。」"),
        ("It 's &amp; fine , no ?", "moses", "en", "It's &amp; fine, no?"),
        ("རྒྱལ་པོ འི་ རྟ ། ། ཁྱི །", "tibetan", "bo", "རྒྱལ་པོའི་རྟ། ། ཁྱི།"),
        ("你 好 ,", "whitespace", "zh", "你 好 ,"),
    ],
)
def test_words_are_joined_as_their_language_is_written(words, segmenter, language, expected):
    assert running_text(words.split(), segmenter, language) == expected


def test_what_format_1_stored_still_translates_and_exports(tmp_path):
    stored = Path(__file__).parents[2] / "stored/format1/tibetan"
    expected = read_logs([stored / "beams.log"], None, [])
    source = write(tmp_path / "in", [beam.source for beam in expected])
    options = f"--data {stored}/bin --src {source} --beam 2 -o {tmp_path}/out --log {tmp_path}/log"
    assert main(f"translate -m {stored}/translation.pt {options}".split()) == 0
    for found, beam in zip(read_logs([tmp_path / "log"], None, []), expected, strict=True):
        assert (found.texts, found.model_scores) == (beam.texts, pytest.approx(beam.model_scores, abs=1e-4))
    assert main(f"export --model {stored}/albert.pt --out {tmp_path}/albert".split()) == 0
