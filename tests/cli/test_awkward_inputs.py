"""Every command that reads translations treats an awkward file alike."""

import gzip
import re
import shutil
from types import SimpleNamespace

import pytest

from fairseq_qe.cli.main import main
from support import write

MODEL = "--model {model} -l en-de"
COMMANDS = {
    "score": f"score {MODEL} --tokenized --src dev.src --mt dev.mt --out out",
    "filter": f"filter {MODEL} --src dev.src --mt dev.mt --keep 0.5 --out out",
    "rerank": f"rerank {MODEL} --src dev.src --candidates dev.mt dev.pe --out out",
    "compare": f"compare {MODEL} --src dev.src --mt dev.mt dev.pe --json --out out",
    "tune": f"tune {MODEL} --gold dev --out out",
    "nbest": "nbest -l en-de --jobs 1 --src dev.src --candidates dev.mt --ref dev.pe --out out",
    "label": "label --mt dev.mt --pe dev.pe --out out",
}
SAVED = {
    "windows": lambda text: ("\ufeff" + text.rstrip("\n").replace("\n", "\r\n")).encode(),
    "packed": lambda text: gzip.compress(text.encode()),
    "spaces": lambda text: text.replace(" ", " \t\u00a0\u3000").encode(),
    "separators": lambda text: text.replace(" ", "\u2028\x85\f").encode(),
}
FAULTS = {
    r"dev\.mt, line 1: .*--encoding": lambda text: text.encode("utf-16"),
    r"dev\.mt, line 1: not utf-8.*gbk": lambda text: f"狗{text}".encode("gbk", "replace"),
    r"dev\.mt, line 1: .*100,000": lambda text: ("a" * 100_001 + text).encode(),
    r"(?=.*dev\.mt has 44)(?=.*dev\.\w+ has 45)": lambda text: text.partition("\n")[2].encode(),
}


@pytest.fixture(params=COMMANDS)
def command(request, corpus, trained, tmp_path, monkeypatch, capsys):
    for path in corpus.qe.glob("dev.*"):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)

    def run(old="", new=""):
        status = main(COMMANDS[request.param].replace(old, new).format(model=trained.path).split())
        written = {path.name: path.read_text(encoding="utf-8") for path in tmp_path.glob("out*")}
        return SimpleNamespace(status=status, files=written, error=capsys.readouterr().err)

    mt = tmp_path / "dev.mt"
    return SimpleNamespace(name=request.param, run=run, mt=mt, text=mt.read_text(encoding="utf-8"))


def words(result):
    """What was written, but for its spacing and the offsets that follow from that."""
    texts = (re.sub(r'"offsets": .*?\]\]|\.gz', "", text) for _, text in sorted(result.files.items()))
    return [[line.split() for line in text.split("\n")] for text in texts]


def test_ways_of_saving_give_the_same_result(command):
    clean = command.run()
    assert clean.status == 0 and clean.files
    for name, save in SAVED.items():
        command.mt.unlink(missing_ok=True)
        command.mt.with_name("dev.mt.gz").unlink(missing_ok=True)
        (path := command.mt.with_name("dev.mt" + ".gz" * (name == "packed"))).write_bytes(save(command.text))
        found = command.run("dev.mt", path.name)
        assert (found.status, words(found)) == (0, words(clean)), name


def test_a_faulty_file_is_one_line_and_earlier_output_survives(command):
    earlier = command.run().files
    for message, spoil in FAULTS.items():
        command.mt.write_bytes(spoil(command.text))
        found = command.run()
        assert (found.status, found.files) == (1, earlier)
        assert re.fullmatch(f"fairseq-qe {command.name}: error: .*{message}.*\n", found.error)


def test_no_output_may_be_an_input(command):
    for name in command.run().files:
        (output := command.mt.with_name(name)).unlink()
        output.symlink_to(command.mt)
        assert "is also an input" in command.run().error
        output.unlink()
    assert command.mt.read_text(encoding="utf-8") == command.text


@pytest.mark.parametrize("command", ["score", "filter", "rerank", "compare", "tune"], indirect=True)
def test_a_script_that_the_model_cannot_read_is_named(command):
    rows = command.mt.with_name("dev.src").read_text(encoding="utf-8")
    write(command.mt.with_name("dev.src"), re.sub("[A-Za-z]", "ж", rows).splitlines())
    found = command.run()
    assert (found.status, found.files) == (1, {}) and "Cyrillic" in found.error
