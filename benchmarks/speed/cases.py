"""What is timed. In a command, ``{t}`` is the prefix of its text, and ``{n}`` the number of lines."""

import shlex
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.speed.models import PAPER_SIZE, PRE_NORM, PREDICTOR_ESTIMATOR, TRANSLATORS, generate
from benchmarks.speed.texts import BEAM, Texts


class Case(NamedTuple):
    """It runs ``starts`` times on ``fewest`` lines, then on ``lines``, and on ten times that.

    ``text`` is a method of ``Texts``, and ``peer`` the name of an earlier case with as many lines.
    """

    name: str
    command: str
    text: str
    lines: int
    peer: str = ""
    fewest: int = 1
    starts: int = 1


class Training(NamedTuple):
    name: str
    command: str
    peer: str = ""


_SCORE = "fairseq-qe score -l en-zh --src {t}.en --mt {t}.zh -o out"
_LIBRARY = "python {root}/benchmarks/speed/library.py"
_BEAMS = "--src {t}.sources --candidates " + " ".join(f"{{t}}.{rank}" for rank in range(BEAM))


def encoder_cases(n: int, precision: str) -> Iterator[Case]:
    comet = "comet/bin/python {root}/benchmarks/speed/comet_peer.py {t}"
    fp32 = f"{_SCORE} --precision fp32"
    yield Case(peer := "CometKiwi, sentences", comet, "sentences", n // 10)
    yield Case("`score --precision fp32`", fp32, "sentences", n // 10, peer)
    if precision != "fp32":
        yield Case(f"`score`, in {precision}", _SCORE, "sentences", n // 10, peer)
    yield Case("`score --precision int8`", f"{_SCORE} --precision int8", "sentences", n // 10, peer)
    yield Case(peer := "CometKiwi, long", comet, "paragraphs", n // 200)
    yield Case("`score`, long", _SCORE, "paragraphs", n // 200, peer)
    yield Case("`model.score`, short", f"{_LIBRARY} score builtin {{t}}", "short", n // 50)


def predictor_cases(n: int) -> Iterator[Case]:
    model = f"-m {PREDICTOR_ESTIMATOR}"
    yield Case(peer := "`score`, unrelated lines", f"{_SCORE} {model}", "unrelated", n)
    yield Case("`score`, 10-best", f"{_SCORE} {model}", "beams", n, peer, BEAM)
    yield Case("`rerank`, 10-best", f"fairseq-qe rerank {model} {_BEAMS} -o out", "beams", n, peer, BEAM)
    library = f"{_LIBRARY} %s {PREDICTOR_ESTIMATOR} {{t}}"
    yield Case("`model.rerank`, 10-best", library % "rerank", "beams", n // 2, fewest=BEAM)
    yield Case("`model.stream`, short", library % "stream", "short", n // 2)
    keep = f"fairseq-qe filter {model} --src {{t}}.en --mt {{t}}.zh --keep 0.8 -o kept"
    yield Case("`filter --keep`, short", keep, "short", n // 2)
    yield Case("`score`, paragraphs", f"{_SCORE} {model}", "paragraphs", n // 50)
    yield Case("`model.features`", library % "features", "sentences", n // 10)
    compare = f"fairseq-qe compare {model} --src {{t}}.sources --mt {{t}}.0 {{t}}.9 --ref {{t}}.refs"
    yield Case("`compare`, two of the 10-best", compare, "beams", n, fewest=BEAM)
    tune = f"fairseq-qe tune {model} {_BEAMS} --ref {{t}}.refs -o mix.json"
    yield Case("`tune`, 10-best", tune, "beams", n // 2, fewest=BEAM)
    paper = f"{_SCORE} -m {PAPER_SIZE}"
    yield Case(peer := "The paper's size: `score`, unrelated lines", paper, "unrelated", n // 50)
    yield Case("The paper's size: `score`, 10-best", paper, "beams", n // 50, peer, BEAM)


def translation_cases(n: int, gpu: bool) -> Iterator[Case]:
    hook = "--user-dir {root}/fairseq_qe --task translation_qe_rerank --qe-source {t}.en --qe-model"
    for name, lines in zip(TRANSLATORS, (n // 10, n // 100), strict=True):
        plain = generate(name, "{n}") + " --fp16" * gpu
        yield Case(peer := f"`fairseq-generate`, {name}", plain, "short", lines)
        yield Case(
            f"{name}, hook of the small predictor-estimator",
            f"{plain} {hook} {PREDICTOR_ESTIMATOR}",
            "short",
            lines,
            peer,
        )
    for name, model in (("the paper's size", PAPER_SIZE), ("the built-in model", "builtin")):
        yield Case(f"Transformer, hook of {name}", f"{plain} {hook} {model}", "short", lines, peer)
    translate = "fairseq-qe translate -m GRU/checkpoint_last.pt --data bin --src {t}.en -o out"
    yield Case("`translate`, GRU", translate, "short", n // 20)


def data_cases(n: int, texts: Texts) -> Iterator[Case]:
    like = shlex.quote(f"{texts.qe}/dev")
    pseudo = f"fairseq-qe pseudo -l en-zh --tokenized --src {{t}}.src --pe {{t}}.pe --like {like} -o pseudo"
    yield Case("`pseudo`", pseudo, "sentences", n // 50)
    yield Case("`label`", "fairseq-qe label --mt {t}.mt --pe {t}.pe -o labels", "sentences", n)
    nbest = f"fairseq-qe nbest -l en-zh {_BEAMS} --ref {{t}}.refs -o nbest"
    yield Case("`nbest`", nbest, "beams", n, fewest=BEAM)
    yield Case("`segment`, English", "fairseq-qe segment --lang en {t}.en -o out", "sentences", 5 * n)
    yield Case("`segment`, Chinese", "fairseq-qe segment --lang zh {t}.zh -o out", "sentences", 5 * n)
    yield Case("`clean`", "fairseq-qe clean -l en-zh --train {t} -o new", "sentences", 5 * n)
    prepare = "fairseq-qe prepare -l en-zh --train {t} --valid {t} --min-count 1 -o new"
    yield Case("`prepare`", prepare, "short", n)
    yield Case("`evaluate`", "fairseq-qe evaluate --pred {t}.jsonl --gold {t}", "sentences", n)
    yield Case("`report`", "fairseq-qe report --pred {t}.jsonl --gold {t} -o out", "sentences", n // 2)


def trainings(texts: Texts, gpu: bool, precision: str) -> Iterator[Training]:
    stock = (
        "fairseq-train --lr 1e-5 --no-save --save-dir new --disable-validation --num-workers 0 "
        "--distributed-world-size 1 --log-format json"
    )
    stock += " --max-update 60 --log-interval 30" if gpu else " --max-update 8 --log-interval 4"
    ours = f"{stock} --user-dir {{root}}/fairseq_qe"
    batches = f"predictor/data-bin --max-tokens {4096 if gpu else 1000} --label-smoothing 0.1"
    deep = (
        f"{stock} {batches} {PRE_NORM} --encoder-layers 30 --attention-dropout 0.1 --activation-dropout 0.1"
    )
    deep += " --optimizer adam --criterion label_smoothed_cross_entropy"
    dlcl = f"{ours} {batches} --arch transformer_dlcl --optimizer qe_adam --criterion qe_translation_loss"
    yield Training(peer := "fairseq's Transformer, 30 layers", deep)
    yield Training("DLCL, 30 layers", dlcl, peer)
    if gpu:
        yield Training(peer := "fairseq's Transformer, `--fp16`", f"{deep} --fp16")
    half = "--fp16" if gpu else "--cpu-bf16"  # fairseq's own --bf16 is for a TPU.
    if precision != "fp32":
        yield Training(f"DLCL, `{half}`", f"{dlcl} {half}", peer)
    ours += f" {half}"
    yield Training("Small predictors", f"{ours} {batches} --task qe_predictor --arch transformer_dlcl_small")
    qe = f"{ours} {shlex.quote(str(texts.qe))} --task quality_estimation --langs en-zh --batch-size 16"
    predictor = "--arch qe_predictor_estimator --predictor predictor/predictor/checkpoint_last.pt"
    yield Training("Their estimator", f"{qe} {predictor}")
    yield Training("The built-in model's adapters", f"{qe} --arch qe_cross_encoder --start-from builtin-mlqe")
    text = f"{ours} {shlex.quote(str(texts.captions))} --lang en --valid-subset dev --batch-size 32"
    for kind in ("electra", "albert"):
        yield Training(f"`{kind}_small`", f"{text} --task {kind}_pretraining --arch {kind}_small")
