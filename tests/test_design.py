"""The package's layers, its folders' sizes and its names, and what adding an output takes."""

import ast
import json
import shutil
from collections import defaultdict
from pathlib import Path

import pytest

import fairseq_qe
from fairseq_qe.outputs import OUTPUTS, Level, Output, Scale
from support import lines, logged, on_encoders, on_gru, train, write

PACKAGE = Path(fairseq_qe.__file__).parent
# From the bottom up. A part imports only those before it.
LAYERS = """
    errors imports user_dir builtin outputs io text tokens formats checks corpus labels evaluation report
    network checkpoints scoring adapting gate server pseudo plugin demo cli __main__
""".split()  # noqa: SIM905
# A predictor is a fairseq model, so loading one has to call up into the plugin, and does so only then.
UPWARD = {("scoring/loading.py", "plugin")}
MODULES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text()) for path in PACKAGE.rglob("*.py")
}


def imported_by(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}".split(".") for alias in node.names)


def test_imports_run_downward_and_only_the_plugin_imports_fairseq():
    upward, with_fairseq = set(), set()
    for name, tree in MODULES.items():
        layer = name.split("/")[0].removesuffix(".py")
        for top, *rest in imported_by(tree):
            if top in ("fairseq", "fairseq_cli"):
                with_fairseq.add(layer)
            is_ours = top == "fairseq_qe" and rest and rest[0] in LAYERS
            if is_ours and layer != "__init__" and LAYERS.index(rest[0]) > LAYERS.index(layer):
                upward.add((name, rest[0]))
    assert (upward, with_fairseq) == (UPWARD, {"plugin"})


def test_no_folder_but_the_commands_has_over_sixteen_modules():
    folders = [Path(name).parent.as_posix() for name in MODULES]
    assert {folder for folder in folders if folders.count(folder) > 16} == {"cli/commands"}


def test_no_name_stands_for_two_types():
    places = defaultdict(set)
    for name, tree in MODULES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].add(name)
            elif isinstance(node, ast.Assign) and isinstance(target := node.targets[0], ast.Name):
                alias = target.id.lstrip("_")
                if alias[:1].isupper() and not alias.isupper():
                    places[alias].add(name)
    assert {name: files for name, files in places.items() if len(files) > 1} == {}


@pytest.mark.parametrize("arch", ["qe_cross_encoder", "qe_predictor_estimator", "qe_unqe", "qe_ccnn"])
def test_a_new_output_needs_only_its_entry_and_its_labels(
    cli, corpus, encoders, gru, tmp_path, monkeypatch, arch
):
    fluency = Output("fluency", "Fluency", Level.LINE, ("fluency",), scale=Scale.SHARE, higher_is_better=True)
    numerals = Output("numerals", "Numerals", Level.WORD, ("numerals",), side="src")
    for output in (fluency, numerals):
        monkeypatch.setitem(OUTPUTS, output.name, output)
    data = shutil.copytree(corpus.qe, tmp_path / "qe")
    for split in ("train", "dev"):
        write(data / f"{split}.fluency", [1 - float(hter) for hter in lines(data / f"{split}.hter")])
        sources = map(str.split, lines(data / f"{split}.src"))
        write(
            data / f"{split}.numerals",
            [" ".join("BAD" if word in ("two", "six") else "OK" for word in line) for line in sources],
        )

    options = on_encoders(arch, encoders) if arch == "qe_cross_encoder" else on_gru(arch, gru, encoders)
    validation = logged(train(data, tmp_path / "model", f"{options} --lr 1e-2 --max-epoch 2"))
    model = "-m model/checkpoint_last.pt"
    twice = f"{model} model/checkpoint_last.pt"
    assert cli(f"score {twice} --src qe/dev.src --mt qe/dev.mt --tokenized -o pred --wmt w").status == 0
    assert len(lines(tmp_path / "w.fluency")) == len(lines(tmp_path / "w.numerals")) == len(corpus.src)

    metrics = json.loads(cli("evaluate --pred pred --gold qe/dev --json").out)
    assert metrics["fluency"]["pearson"] == pytest.approx(validation["fluency_pearson"], abs=1e-3)
    assert metrics["numerals"]["mcc"] == pytest.approx(validation["numerals_mcc"], abs=1e-3)
    assert metrics["numerals"]["mcc"] > 0.1
    assert "fluency" in cli("evaluate --pred pred --gold qe/dev").out
    assert '"title":"Fluency"' in cli("report --pred pred").out

    scorer = fairseq_qe.load("model/checkpoint_last.pt")
    (ranking,) = scorer.rerank(corpus.src[:1], [corpus.mt[:5]], by="fluency")
    assert ranking.qe_scores[ranking.order[0]] == max(ranking.qe_scores) <= 1
    assert scorer.score(["two dogs"], [""])[0].fluency == 0
    assert (
        cli(f"filter {model} --src qe/dev.src --mt qe/dev.mt --by fluency --threshold 0 -o best").status == 0
    )
    assert lines(tmp_path / "best.de") == corpus.mt
