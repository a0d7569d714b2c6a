"""The models and the peer that the cases need. What is there already is kept."""

import shlex
import shutil
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from benchmarks.speed.texts import BEAM, BEAM_LOG, Texts
from benchmarks.speed.timing import LOG, run

PREDICTOR_ESTIMATOR = "predictor/estimator/checkpoint_best.pt"
PAPER_SIZE = "paper/estimator/checkpoint_last.pt"
PRE_NORM = "--arch transformer --encoder-normalize-before --decoder-normalize-before"
_PLUGIN = "--user-dir {root}/fairseq_qe"
# A beam's cost depends on its text, so they are trained a little. The GRU is the reranking recipe's.
TRANSLATORS = {
    "GRU": f"{_PLUGIN} --arch attention_gru --embed-dim 128 --hidden-dim 192 --readout-dim 128 "
    "--max-tokens 1000 --lr 6e-3 --lr-scheduler polynomial_decay --total-num-update 1200 --max-update 1200",
    "Transformer": f"{PRE_NORM} --share-decoder-input-output-embed --max-tokens 400 --lr 6e-4 "
    "--lr-scheduler inverse_sqrt --warmup-init-lr 1e-6 --max-update 250",
}
# Trained so little, the Transformer would ramble, and make the hook look cheap.
_DECODING = {"GRU": _PLUGIN, "Transformer": "--match-source-len"}


def generate(translator: str, lines: str) -> str:
    return (
        f"fairseq-generate bin --path {translator}/checkpoint_last.pt --gen-subset short-{lines} "
        f"--beam {BEAM} --max-len-a 2 --max-len-b 10 --max-tokens 1000 --required-batch-size-multiple 1 "
        f"--num-workers 0 --post-process sentencepiece {_DECODING[translator]}"
    )


def install_peer(python: str) -> None:
    """Install COMET with our version of torch. It needs numpy 1, and so a Python older than 3.13."""
    if not Path("comet/bin/comet-score").exists():
        torch = version("torch").partition("+")[0]
        run(f"{shlex.quote(python)} -m venv comet")
        run(f"comet/bin/pip install torch=={torch} unbabel-comet==2.2.7 setuptools<80")


def make_models(texts: Texts, sources: Sequence[int]) -> None:
    """``sources`` are the sizes of the sets to translate."""
    for made, step, variables in _steps(texts, sources):
        if not Path(made).exists():
            print(f"making {made}", file=sys.stderr)
            run(step, **variables)
            if made == BEAM_LOG:
                shutil.move(LOG, BEAM_LOG)


def _steps(texts: Texts, sources: Sequence[int]) -> list[tuple[str, str, dict[str, str]]]:
    qe, captions = shlex.quote(str(texts.qe)), shlex.quote(str(texts.captions))
    corpora = " ".join(f"--parallel {captions}/../{x}/train" for x in ("captions", "dialogue", "python-docs"))
    splits = " ".join(f"--split short-{size} {texts.write('short', size)}" for size in sources)
    training = (
        "fairseq-train bin --optimizer adam --adam-betas (0.9,0.98) --warmup-updates 60 --dropout 0 "
        "--clip-norm 1 --disable-validation --no-epoch-checkpoints --save-interval 100 --num-workers 0 "
        "--no-save-optimizer-state --distributed-world-size 1"
    )
    once = (
        f"fairseq-train {_PLUGIN} --batch-size 2 --lr 1e-5 --max-update 1 --disable-validation "
        "--num-workers 0 --no-epoch-checkpoints --no-save-optimizer-state --distributed-world-size 1"
    )
    steps = {
        # The recipe's two sizes. Their weights do not change their speed.
        PREDICTOR_ESTIMATOR: f"{{root}}/examples/predictor_estimator/run.sh small --out predictor --qe {qe} "
        f"{corpora} --valid {captions}/dev -- --max-update 1",
        "paper/checkpoint_last.pt": f"{once} predictor/data-bin --task qe_predictor --arch transformer_dlcl "
        "--save-dir paper",
        PAPER_SIZE: f"{once} {qe} --task quality_estimation --arch qe_predictor_estimator --langs en-zh "
        "--predictor paper/checkpoint_last.pt --sentence-pooling ends --estimator-dim 512 "
        "--save-dir paper/estimator",
        "bin": f"fairseq-qe prepare -l en-zh --train {captions}/train --valid {captions}/dev {splits} -o bin "
        "--subwords sentencepiece --src-segmenter whitespace --mt-segmenter whitespace --src-merges 3000 "
        "--mt-merges 1000",
        **{f"{x}/checkpoint_last.pt": f"{training} {TRANSLATORS[x]} --save-dir {x}" for x in TRANSLATORS},
        BEAM_LOG: f"{generate('GRU', str(max(sources)))} --nbest {BEAM}",
    }
    return [(made, step, {"PREDICTOR_OPTIONS": "--max-update 1"}) for made, step in steps.items()]
