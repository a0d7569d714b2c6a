"""Each task trains with --fp16 and --amp, resumes, and is compared with fp32."""

import json

import numpy as np
import pytest
import torch
from transformers import AutoModelForMaskedLM

import fairseq_qe
from fairseq_qe.checkpoints.fairseq_files import read_checkpoint
from fairseq_qe.pseudo.generator import Generator
from support import NEEDS_GPU, fairseq, lines, logged, numbers, train
from tasks import TASKS, task_options

MODES = [
    pytest.param("cuda", "--fp16 --fp16-init-scale 4", marks=NEEDS_GPU),
    pytest.param("cuda", "--amp --amp-init-scale 4", marks=NEEDS_GPU),
    # fairseq's fp16 trainer also runs on a CPU, if it need not flatten the parameters.
    ("cpu", "--fp16 --fp16-init-scale 4 --fp16-no-flatten-grads"),
]


@pytest.mark.parametrize(("device", "flags"), MODES)
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.slow
def test_training_resumes_and_follows_fp32(corpus, predictor, gru, encoders, tmp_path, task, device, flags):
    (data, options), cpu = task_options(task, corpus, predictor, gru, encoders, tmp_path), device == "cpu"
    full = logged(train(data, tmp_path / "fp32", f"{options} --max-update 8", cpu))
    start = logged(train(data, tmp_path / "half", f"{options} {flags} --max-update 4", cpu))
    half = logged(train(data, tmp_path / "half", f"{options} {flags} --max-update 8", cpu))
    assert half["loss"] < start["loss"]
    assert half["loss"] == pytest.approx(full["loss"], rel=0.02)

    paths = [tmp_path / name / "checkpoint_last.pt" for name in ("fp32", "half")]
    assert read_checkpoint(paths[1])["optimizer_history"][-1]["num_updates"] == 8
    if data == corpus.qe:
        scores = [fairseq_qe.load(path, device=device).score(corpus.src, corpus.mt) for path in paths]
        np.testing.assert_allclose(*(np.concatenate(list(map(numbers, s))) for s in scores), atol=0.05)
    elif data == corpus.bin:
        task = "qe_predictor" if "qe_predictor" in options else "translation"
        options = f"{data} --task {task} --path {paths[1]} --gen-subset valid --beam 2 --max-len-b 5 --fp16"
        assert sum(line.startswith("H-") for line in fairseq("generate", options, cpu)) == len(corpus.src)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("fp16", 0.01), ("bf16", 0.01)])
def test_scores_follow_fp32_on_the_cpu(system, corpus, device, precision, tolerance):
    src, mt = [*corpus.src, " ".join(corpus.src), ""], [*corpus.mt, " ".join(corpus.mt), "zwei"]
    estimates = fairseq_qe.load(system.path, device=device, precision=precision).score(src, mt)
    for estimate, expected in zip(estimates, system.model.score(src, mt), strict=True):
        np.testing.assert_allclose(numbers(estimate), numbers(expected), atol=tolerance)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_a_slim_file_follows_its_checkpoint_in_the_default_precision(slim, corpus, device):
    models = (
        fairseq_qe.load(slim.path, device=device, precision="auto"),
        fairseq_qe.load(slim.checkpoint, device="cpu"),
    )
    scores = (np.concatenate(list(map(numbers, model.score(corpus.src, corpus.mt)))) for model in models)
    np.testing.assert_allclose(*scores, atol=0.01)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NEEDS_GPU)])
def test_the_generator_follows_transformers(encoders, device):
    row, places = list(range(5, 25)), [0, 7, 19]
    generator = Generator(str(encoders / "bert"), device)
    framed = torch.tensor([[generator.frame.start, *row, generator.frame.end]])
    expected = AutoModelForMaskedLM.from_pretrained(encoders / "bert")(framed).logits[0, 1:-1][places]
    found = list(generator.logits([row[:3], row], [[], places]))
    torch.testing.assert_close(torch.stack(found), expected, atol=1e-3, rtol=0)


@pytest.mark.parametrize(
    ("device", "flags"),
    [("cpu", "--fp16"), *(pytest.param("cuda", flags, marks=NEEDS_GPU) for flags in ("", "--fp16"))],
)
def test_the_hook_follows_fp32_on_the_cpu(corpus, predictor, system, tmp_path, device, flags):
    options = (
        f"{corpus.bin} --task translation_qe_rerank --path {predictor} "
        "--gen-subset valid --beam 3 --max-len-b 8"
    )
    options += f" --post-process --qe-model {system.path} --qe-out {tmp_path}/out {flags}"
    fairseq("generate", f"{options} --qe-precision {'fp16' if flags else 'fp32'}", device == "cpu")
    rows = [
        (row["source"], one) for row in map(json.loads, lines(tmp_path / "out")) for one in row["candidates"]
    ]
    expected = system.model.score([source for source, _ in rows], [one["text"] for _, one in rows])
    assert len(rows) == 3 * len(corpus.src)
    np.testing.assert_allclose(
        [one["hter"] for _, one in rows], [e.hter for e in expected], atol=0.01 if flags else 1e-4
    )
