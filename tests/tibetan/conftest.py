from types import SimpleNamespace

import pytest

from fairseq_qe.cli.main import main
from support import ALBERT, train
from toy_tibetan import write_tibetan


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
