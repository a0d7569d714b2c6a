"""The demo's commands, which run in the corpus's folder."""

import os
import shlex
from importlib.util import find_spec

# Written for the demo, with their errors.
SENTENCES = os.path.join(os.path.dirname(__file__), "sentences.tsv")


def user_dir() -> str:
    """fairseq finds the package by name if it is installed beside it, and otherwise needs its path."""
    package, fairseq = os.path.dirname(os.path.dirname(__file__)), find_spec("fairseq")
    beside = fairseq and os.path.join(os.path.dirname(str(fairseq.origin)), "..", "fairseq_qe")
    return "fairseq_qe" if beside and os.path.isdir(beside) and os.path.samefile(beside, package) else package


def steps() -> dict[str, str]:
    plugin = f"--user-dir {shlex.quote(user_dir())} --cpu"
    train = f"{plugin} --num-workers 0 --no-epoch-checkpoints"
    return {
        "Label the training post-edits": "fairseq-qe label --mt qe/train.mt --pe qe/train.pe --out qe/train",
        "Label the dev post-edits": "fairseq-qe label --mt qe/dev.mt --pe qe/dev.pe --out qe/dev",
        "Binarise the parallel text": (
            "fairseq-qe prepare -l en-de --train parallel/train --valid parallel/valid --out data-bin"
        ),
        "Pre-train the predictors": (
            f"fairseq-train data-bin {plugin} --num-workers 0 --task qe_predictor "
            "--arch transformer_dlcl_small --share-encoder "
            "--encoder-layers 2 --decoder-layers 1 --encoder-embed-dim 64 "
            "--encoder-ffn-embed-dim 128 --dropout 0 --batch-size 48 --lr 3e-3 --max-epoch 3 "
            "--save-dir predictor"
        ),
        "Train the estimator": (
            f"fairseq-train qe {train} --task quality_estimation --arch qe_predictor_estimator "
            "--langs en-de --predictor predictor/checkpoint_best.pt --freeze-predictor --estimator-dim 32 "
            "--estimator-dropout 0.1 --batch-size 32 --lr 5e-3 --max-epoch 7 "
            "--best-checkpoint-metric pearson --maximize-best-checkpoint-metric --save-dir estimator"
        ),
        "Score the dev set": (
            "fairseq-qe score --model estimator/checkpoint_best.pt -l en-de --src qe/dev.src --mt qe/dev.mt "
            "--out dev.jsonl"
        ),
        "Evaluate": "fairseq-qe evaluate --pred dev.jsonl --gold qe/dev",
        "Sample translations from the predictor, and rerank them": (
            f"fairseq-generate data-bin {plugin} --task translation_qe_rerank "
            "--path predictor/checkpoint2.pt --gen-subset valid --sampling --temperature 1.5 --beam 5 "
            "--max-len-b 15 --nbest 5 --post-process subword_nmt --qe-model estimator/checkpoint_best.pt "
            "--qe-source parallel/valid.en --qe-out reranked.jsonl"
        ),
    }
