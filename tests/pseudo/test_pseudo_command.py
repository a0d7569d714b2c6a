"""fairseq-qe pseudo."""

import gzip
import re
from collections import Counter
from random import Random

import pytest
import torch

from fairseq_qe.cli.main import main
from fairseq_qe.formats.wmt_layout import read_labelled
from fairseq_qe.labels.post_edits import DATA_SET_SUFFIXES
from fairseq_qe.pseudo.argmax import ArgmaxRewriter
from fairseq_qe.pseudo.generator import Generator
from fairseq_qe.pseudo.sampling import WordSampler
from fairseq_qe.pseudo.text import Draft, SpacedLine
from support import lines, on_encoders, train, write


@pytest.fixture
def pseudo(corpus, encoders, tmp_path, capsys):
    """Runs the command, and returns its table's rows, or its error."""

    def run(options="", out="new", like=True):
        given = f"-l en-de --src {corpus.qe}/train.src --pe {corpus.qe}/train.pe --jobs 1 -o {tmp_path / out}"
        given += f" --generator {encoders}/bert" + f" --like {corpus.qe}/train" * like
        capsys.readouterr()
        failed = main(f"pseudo {given} {options}".split())
        printed = capsys.readouterr()
        rows = [row.replace("%", "e-2").replace(",", "").split() for row in printed.out.splitlines()[1:]]
        return printed.err if failed else {row[0]: list(map(float, row[1:])) for row in rows}

    return run


def files(folder, name="new"):
    return [(folder / f"{name}.{suffix}").read_bytes() for suffix in DATA_SET_SUFFIXES]


def draft(text):
    line = SpacedLine.parse(text, text.split())
    return Draft(line, line, line)


@pytest.mark.parametrize(
    ("generator", "from_mt"), [("bert", False), ("xlm-roberta", True), ("roberta", False)]
)
def test_the_set_matches_the_real_one_and_has_the_labels_of_label(
    pseudo, corpus, encoders, tmp_path, generator, from_mt
):
    table = pseudo(
        f"--tokenized --copies 2 --generator {encoders / generator}" + f" --mt {corpus.qe}/train.mt" * from_mt
    )
    assert (table["real"][0], table["pseudo"][0]) == (160, 320)
    assert table["pseudo"][1] == pytest.approx(table["real"][1], abs=0.03)
    assert table["pseudo"][-4:] == pytest.approx(table["real"][-4:], abs=0.05)
    assert main(f"label --mt {tmp_path}/new.mt --pe {tmp_path}/new.pe -o {tmp_path}/again".split()) == 0
    assert all(
        lines(tmp_path / f"new.{kind}") == lines(tmp_path / f"again.{kind}") for kind in ("hter", "tags")
    )
    known = {word for kind in ("mt", "pe") for word in (corpus.qe / f"train.{kind}").read_text().split()}
    assert set((tmp_path / "new.mt").read_text().split()) <= known


def test_the_seed_alone_decides_the_result(pseudo, tmp_path):
    for name, options in (("a", ""), ("b", "--jobs 2"), ("c", "--seed 2")):
        pseudo(f"--copies 4 --gross 0.1 {options}", name)
    assert files(tmp_path, "a") == files(tmp_path, "b") != files(tmp_path, "c")


def test_untouched_text_is_the_input_byte_for_byte(pseudo, corpus, tmp_path):
    odd = [
        f" ＡÉ\u0301{n}\u3000[UNK]   😀\t{line}\u00a0" for n, line in enumerate(lines(corpus.qe / "train.pe"))
    ]
    pseudo(f"--tokenized --pe {write(tmp_path / 'odd', odd)}")
    assert lines(tmp_path / "new.pe") == odd
    assert files(tmp_path)[0] == (corpus.qe / "train.src").read_bytes()
    rows = list(zip(lines(tmp_path / "new.mt"), odd, map(float, lines(tmp_path / "new.hter")), strict=True))
    assert {(mt == pe, hter == 0) for mt, pe, hter in rows} == {(True, True), (False, False)}
    edited = [mt for mt, _, hter in rows if hter and re.search(r"\u0301\d+\s+\[UNK\]\s+😀", mt)]
    assert sum("\u3000[UNK]   😀" in mt for mt in edited) == len(edited) > 10


def test_files_as_users_save_them_give_the_same_set(pseudo, corpus, tmp_path):
    saved = "\ufeff" + "\r\n".join(lines(corpus.qe / "train.pe"))
    (tmp_path / "pe.gz").write_bytes(gzip.compress(saved.encode()))
    assert pseudo(out="a") == pseudo(f"--ref {tmp_path}/pe.gz", "b")
    assert files(tmp_path, "a") == files(tmp_path, "b")


def test_raw_text_with_gross_errors_and_blanks_trains_a_model(pseudo, corpus, electra, encoders, tmp_path):
    src, ref = (
        write(tmp_path / n, ["", *lines(corpus.folder / f"parallel/train.{n}")]) for n in ("en", "de")
    )
    table = pseudo(f"--src {src} --ref {ref} --gross 0.2 --generator {electra.path}", "train")
    assert table["gross"][0] == pytest.approx(80, abs=25)
    assert table["gross"][1] > 2 * table["pseudo"][1]
    data = list(read_labelled(str(tmp_path / "train")))
    assert (len(data), data[0].mt, data[0].scores, data[1].src[-1]) == (401, [], {"hter": 0}, ".")
    log = train(
        tmp_path, tmp_path, f"{on_encoders('qe_cross_encoder', encoders)} --valid-subset train --max-update 1"
    )
    assert "training for hter, mt, gaps" in log


def test_the_papers_mode_only_substitutes(pseudo, electra, corpus, tmp_path):
    table = pseudo(f"--mode argmax --tokenized --generator {electra.path}", like=False)
    assert list(table) == ["pseudo"]
    assert table["pseudo"][1] > 0
    assert [len(line.split()) for line in lines(tmp_path / "new.mt")] == [
        len(line.split()) for line in lines(corpus.qe / "train.pe")
    ]


@pytest.mark.parametrize("name", ["bert", "xlm-roberta", "roberta"])
def test_argmax_splices_a_changed_token_and_nothing_else(encoders, monkeypatch, name):
    generator = Generator(str(encoders / name), "cpu")
    old, new = (generator.codec.encode(["a", word]).ids[-1] for word in (".", ","))

    def logits(rows, places):
        chosen = [
            new if row[i] == old else row[i] for row, some in zip(rows, places, strict=True) for i in some
        ]
        return iter(torch.eye(generator.codec.tokenizer.get_vocab_size())[chosen])

    monkeypatch.setattr(generator, "logits", logits)
    text = " Ｚwei\tＨUNDE 😀 [SEP] </s>  狗 ，e\u0301 Autos. \u200b  . "
    assert str(ArgmaxRewriter(generator)([draft(text)], Random(0))[0].mt) == text.replace(".", ",")


def test_words_are_drawn_by_the_generators_probabilities_but_not_from_the_post_edit(encoders, monkeypatch):
    generator = Generator(str(encoders / "bert"), "cpu")
    shares = torch.zeros(generator.codec.tokenizer.get_vocab_size())
    shares[generator.codec.encode(list("我狗车红")).ids] = torch.tensor([0.6, 0.3, 0.1, 0.0])
    monkeypatch.setattr(generator, "logits", lambda rows, places: (shares.log() for p in places for _ in p))
    line = draft("我 的")
    line = line._replace(
        mt=line.mt._replace(words=[line.mt.words[0], line.mt.words[1]._replace(change="replace")])
    )
    drawn = Counter(
        d.mt.texts[1] for d in WordSampler(generator, Counter("我狗车红"), 1.0)([line] * 400, Random(0))
    )
    assert set(drawn) == {"狗", "车"}
    assert drawn["狗"] == pytest.approx(300, abs=30)


@pytest.mark.parametrize("mode", ["imitate", "argmax"])
def test_a_line_longer_than_the_generators_positions_is_edited_to_its_end(pseudo, corpus, tmp_path, mode):
    words = " ".join(corpus.mt).split()[:100]
    src, pe = write(tmp_path / "s", ["two dogs"]), write(tmp_path / "p", [" ".join([*words, "x" * 1000])])
    pseudo(f"--src {src} --pe {pe} --tokenized --mode {mode} --copies 6")
    assert any(any(line.tags["mt"][-20:]) for line in read_labelled(str(tmp_path / "new")))


def test_mistakes_are_named_and_leave_no_files(pseudo, corpus, encoders, tmp_path):
    pe = lines(corpus.qe / "train.pe")
    inputs = tmp_path / "inputs"
    empty, short = write(inputs / "empty", []), write(inputs / "short", pe[1:])
    long, russian = (
        write(inputs / "long", [*pe[1:], "a " * 501]),
        write(inputs / "ru", [f"да {n}" for n in range(160)]),
    )
    raw = write(inputs / "zh", [f"我们的狗看见{n}辆车，你们买红帽子。" for n in range(160)])
    for options, message in [
        (f"--pe {short}", "has 160 lines but .*short has 159"),
        (f"--pe {long}", "long, line 160: 501 words, over the limit of 500"),
        (f"--src {empty} --pe {empty}", "empty: is empty"),
        (f"--pe {raw} -l en-zh --tokenized", "is raw Chinese text"),
        (f"--mt {russian}", "ru: is in Cyrillic script"),
        (f"--pe {russian} -l en-ru", "which the model's vocabulary cannot read"),
        (f"--like {inputs}/absent", r"absent\.mt: no such file"),
        (f"--generator {encoders}/electra", "not a masked language model"),
        (f"--generator {encoders}/gpt2", "not a masked language model"),
        (f"-o {corpus.qe}/train", "would be taken for a part of the new set"),
        (f"--pe {write(inputs / 'x.pe', pe)} -o {inputs}/x", "is also an input"),
    ]:
        assert re.search(message, pseudo(options))
    assert "--like PREFIX" in pseudo(like=False)
    assert [path.name for path in tmp_path.iterdir()] == ["inputs"]
