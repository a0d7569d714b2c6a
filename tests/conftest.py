import os
import shutil
from types import SimpleNamespace

import pytest
from hypothesis import settings

import fairseq_qe
from fairseq_qe.cli.main import main
from fairseq_qe.demo.corpus import write_corpus
from fairseq_qe.scoring import pipeline
from support import (
    ALBERT,
    ELECTRA,
    GRU,
    QE,
    SYSTEMS,
    TINY,
    judge_options,
    lines,
    on_encoders,
    on_gru,
    train,
    write,
)
from toy_encoders import write_encoders
from toy_spans import write_rated
from toy_tibetan import write_tibetan

USERS_ENVIRONMENT = dict(os.environ)
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["FAIRSEQ_QE_PRECISION"] = "fp32"  # The same numbers on any hardware.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def hub_environment():
    """For a process that may download."""
    return USERS_ENVIRONMENT


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """The demo's corpus with every kind of label, and its binaries. The dev set fills no whole batches."""
    folder = tmp_path_factory.mktemp("corpus")
    write_corpus(str(folder), parallel=400, train=160, dev=45)
    for split in ("train", "dev"):
        prefix = folder / "qe" / split
        assert main(["label", "--mt", f"{prefix}.mt", "--pe", f"{prefix}.pe", "--out", str(prefix)]) == 0
        write(prefix.with_suffix(".da"), [1 - 3 * float(hter) for hter in lines(prefix.with_suffix(".hter"))])
    parallel = f"--train {folder}/parallel/train --valid {folder}/parallel/valid"
    assert main(f"prepare -l en-de {parallel} --src-merges 90 --mt-merges 90 -o {folder}/bin".split()) == 0
    src, mt = lines(folder / "qe/dev.src"), lines(folder / "qe/dev.mt")
    return SimpleNamespace(folder=folder, bin=folder / "bin", qe=folder / "qe", src=src, mt=mt)


@pytest.fixture(scope="session")
def predictor(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("predictor")
    train(corpus.bin, folder, f"--task qe_predictor --arch transformer_dlcl_small {TINY} --max-epoch 2")
    return folder / "checkpoint_last.pt"


@pytest.fixture(scope="session")
def gru(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gru")
    train(corpus.bin, folder, f"--task qe_predictor {GRU} --dropout 0 --lr 2e-2 --max-epoch 4")
    return folder / "checkpoint_last.pt"


@pytest.fixture(scope="session")
def trained(corpus, predictor, tmp_path_factory):
    """A QE model with every head. The data and the predictor that it was trained from are deleted."""
    folder, inputs = tmp_path_factory.mktemp("estimator"), tmp_path_factory.mktemp("inputs")
    shutil.copytree(corpus.qe, inputs / "qe")
    shutil.copy(predictor, inputs / "predictor.pt")
    options = f"{QE} --langs en-de --predictor {inputs}/predictor.pt --max-epoch 3"
    log = train(inputs / "qe", folder, options)
    shutil.rmtree(inputs)
    return SimpleNamespace(path=folder / "checkpoint_last.pt", log=log)


@pytest.fixture(scope="session")
def model(trained):
    return fairseq_qe.load(trained.path, device="cpu")


@pytest.fixture(scope="session")
def encoders(corpus, tmp_path_factory):
    """A folder with a tiny Hugging Face model of each family, by its name."""
    folder = tmp_path_factory.mktemp("encoders")
    text = [line for lang in ("en", "de") for line in lines(corpus.folder / f"parallel/train.{lang}")]
    write_encoders(folder, text)
    return folder


@pytest.fixture(scope="session")
def checkpoints(corpus, encoders, trained, gru, tmp_path_factory):
    """A checkpoint of each QE system. The encoders that they were trained from are deleted."""
    found, inputs = {"qe_predictor_estimator": trained.path}, tmp_path_factory.mktemp("inputs") / "encoders"
    shutil.copytree(encoders, inputs)
    for arch in ("qe_cross_encoder", "qe_electra"):
        folder = tmp_path_factory.mktemp(arch)
        train(corpus.qe, folder, f"{on_encoders(arch, inputs)} --max-epoch 2")
        found[arch] = folder / "checkpoint_last.pt"
    start = shutil.copy(gru, inputs)
    for arch in ("qe_unqe", "qe_ccnn"):
        folder = tmp_path_factory.mktemp(arch)
        train(corpus.qe, folder, f"{on_gru(arch, start, inputs)} --max-epoch 2")
        start = found[arch] = folder / "checkpoint_last.pt"
    shutil.rmtree(inputs)
    return found


@pytest.fixture(scope="session", params=SYSTEMS)
def system(request, checkpoints):
    path = checkpoints[request.param]
    return SimpleNamespace(path=path, model=fairseq_qe.load(path, device="cpu"))


@pytest.fixture(scope="session")
def electra(corpus, tmp_path_factory):
    """ELECTRA, pre-trained from scratch on the corpus's German."""
    folder = tmp_path_factory.mktemp("electra")
    log = train(corpus.folder / "parallel", folder, f"{ELECTRA} --max-epoch 6")
    return SimpleNamespace(path=folder / "checkpoint_last.pt", log=log)


@pytest.fixture(scope="session")
def slim(corpus, encoders, tmp_path_factory):
    """A cross-encoder with adapters, and its slim file."""
    folder = tmp_path_factory.mktemp("slim")
    options = f"{on_encoders('qe_cross_encoder', encoders)} --adapter-rank 2 --other-languages en,de,nl"
    log = train(corpus.qe, folder, f"{options} --max-epoch 2")
    checkpoint, path = folder / "checkpoint_last.pt", folder / "model.safetensors"
    assert main(["export", "--model", str(checkpoint), "--out", str(path)]) == 0
    return SimpleNamespace(checkpoint=checkpoint, path=path, log=log)


@pytest.fixture(scope="session")
def judge(corpus, encoders, tmp_path_factory):
    """A judge with every output, and its slim file. It knows the wrong words of ``toy_spans``."""
    folder = tmp_path_factory.mktemp("judge")
    data = shutil.copytree(corpus.qe, folder / "data")
    write_rated(data, corpus.folder / "parallel")
    splits = "--train-subset spans,train --valid-subset spans-dev --group-by-source"
    log = train(
        data, folder, f"{judge_options(encoders)} {splits} --batch-size 8 --max-epoch 7 --validate-interval 7"
    )
    checkpoint, path = folder / "checkpoint_last.pt", folder / "judge.safetensors"
    assert main(f"export --model {checkpoint} --out {path} --threshold mt_errors=0.5".split()) == 0
    model = fairseq_qe.load(path, device="cpu")
    return SimpleNamespace(checkpoint=checkpoint, path=path, data=data, log=log, model=model)


@pytest.fixture(scope="session")
def tibetan(tmp_path_factory):
    """Raw parallel text, its binaries, and documents that are cut into words."""
    folder = tmp_path_factory.mktemp("tibetan")
    write_tibetan(folder)
    assert main(f"clean -l bo-zh --train {folder}/train --valid {folder}/dev -o {folder}/clean".split()) == 0
    parallel = f"--train {folder}/clean/train --valid {folder}/clean/valid --src-segmenter syllables"
    assert main(f"prepare -l bo-zh {parallel} -o {folder}/bin".split()) == 0
    (folder / "words").mkdir()
    for split in ("train", "valid"):
        command = (
            f"segment --lang bo --segmenter syllables {folder}/documents.bo -o {folder}/words/{split}.bo"
        )
        assert main(command.split()) == 0
    return SimpleNamespace(folder=folder, bin=folder / "bin", words=folder / "words")


@pytest.fixture(scope="session")
def albert(tibetan, tmp_path_factory):
    folder = tmp_path_factory.mktemp("albert")
    log = train(tibetan.words, folder, f"{ALBERT} --vocabulary {tibetan.bin} --max-epoch 12")
    return SimpleNamespace(path=folder / "checkpoint_last.pt", log=log)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a fairseq-qe command in ``tmp_path``, after writing the given lists of lines there as files."""
    monkeypatch.chdir(tmp_path)

    def run(command, **files):
        for name, rows in files.items():
            write(tmp_path / name, rows)
        status = main(command.split())
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, lines=out.splitlines())

    return run


@pytest.fixture(autouse=True)
def notices_not_given_yet():
    """A notice is given once in a process, so an earlier test may have used it up."""
    pipeline._warn_once.cache_clear()
