"""A tiny training run of each task, without dropout."""

from support import ALBERT, ELECTRA, GRU, QE, SYSTEMS, TINY, judge_options, on_encoders, on_gru

TASKS = ["translation", "states", "qe_predictor", "gru", "electra_pretraining", "albert_pretraining"]
TASKS += [*SYSTEMS, "adapters", "qe_judge"]


def task_options(name, corpus, predictor, gru, encoders, folder):
    """The data and the options."""
    dlcl, text = f"--arch transformer_dlcl_small {TINY} --dropout 0", corpus.folder / "parallel"
    states = f"--arch transformer_albert_small {TINY} --dropout 0 --albert {encoders}/albert --albert-states"
    cross = f"{on_encoders('qe_cross_encoder', encoders)} --dropout 0"
    still = "--predictor-dropout 0 --estimator-dropout 0"
    translation = "--task translation --optimizer qe_adam"
    return {
        "translation": (corpus.bin, f"{translation} {dlcl}"),
        "states": (corpus.bin, f"{translation} {states} --criterion qe_translation_loss"),
        "qe_predictor": (corpus.bin, f"--task qe_predictor {dlcl}"),
        "gru": (corpus.bin, f"--task qe_predictor {GRU} --dropout 0"),
        "electra_pretraining": (text, f"{ELECTRA} --dropout 0"),
        "albert_pretraining": (text, f"{ALBERT} --lang de --vocabulary-size 200 --batch-size 16"),
        "qe_predictor_estimator": (
            corpus.qe,
            f"{QE} --langs en-de --predictor {predictor} --predictor-lr 3e-4 {still}",
        ),
        "qe_cross_encoder": (corpus.qe, cross),
        "qe_electra": (corpus.qe, f"{on_encoders('qe_electra', encoders)} --dropout 0"),
        "qe_unqe": (corpus.qe, f"{on_gru('qe_unqe', gru, encoders)} {still}"),
        "qe_ccnn": (
            corpus.qe,
            f"{on_gru('qe_ccnn', gru, encoders)} --estimator-dropout 0 --feature-cache {folder}/cache",
        ),
        "adapters": (corpus.qe, f"{cross} --adapter-rank 2"),
        "qe_judge": (corpus.qe, f"{judge_options(encoders)} --batch-size 16"),
    }[name]
