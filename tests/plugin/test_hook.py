"""translation_qe_rerank, through fairseq-generate and fairseq-interactive."""

import json
import re
import shutil
from collections import defaultdict
from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import pytest
import torch
from fairseq.tasks.translation import TranslationTask

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.cli.main import main
from fairseq_qe.scoring.torch_backend import TorchBackend
from support import TINY, fairseq, lines, train, write

pytestmark = pytest.mark.slow

BEAM = "--beam 4 --nbest 4 --max-len-b 14"
BPE = "--post-process subword_nmt"


def translator(corpus, folder, subwords):
    """A stock Transformer, of another depth and other dictionaries than any QE model's."""
    text = f"--train {corpus.folder}/parallel/train --valid {corpus.folder}/parallel/valid"
    assert (
        main(
            (
                f"prepare -l en-de {text} --subwords {subwords} --src-merges 45 "
                f"--mt-merges 45 -o {folder}/bin"
            ).split()
        )
        == 0
    )
    options = (
        f"--arch transformer {TINY} --encoder-layers 3 --decoder-layers 1 --optimizer adam --max-epoch 4"
    )
    train(folder / "bin", folder, options)
    return SimpleNamespace(
        bin=folder / "bin", path=folder / "checkpoint_last.pt", source=corpus.folder / "parallel/valid.en"
    )


@pytest.fixture(scope="module")
def nmt(corpus, tmp_path_factory):
    return translator(corpus, tmp_path_factory.mktemp("nmt"), "subword_nmt")


def generate(nmt, options, qe=None):
    hook = f"--task translation_qe_rerank --qe-model {qe}" * bool(qe)
    return fairseq(
        "generate", f"{nmt.bin} --path {nmt.path} --gen-subset valid --num-workers 0 {BEAM} {hook} {options}"
    )


def beams(log, kind="D"):
    found = defaultdict(list)
    for line in log:
        if match := re.match(rf"{kind}-(\d+)\t(.*)", line):
            found[int(match[1])].append(match[2])
    return [found[index] for index in range(len(found))]


def winners(log):
    return [beam[0].partition("\t")[2] for beam in beams(log)]


def rows(path):
    return sorted(map(json.loads, lines(path)), key=lambda row: row["id"])


@contextmanager
def words_read():
    seen, predict = [], TorchBackend.predict
    with mock.patch.object(
        TorchBackend, "predict", lambda self, batch, *rest: seen.extend(batch) or predict(self, batch, *rest)
    ):
        yield seen


def test_the_hook_reorders_the_beam_and_chooses_as_rerank_does(nmt, system, tmp_path, capsys):
    with words_read() as seen:
        hooked = generate(
            nmt, f"{BPE} --qe-source {nmt.source} --qe-out {tmp_path}/hook --batch-size 7", system.path
        )
    assert len(seen) == 4 * 45
    assert not any("@@" in word for line in seen for side in (line.texts, *line.words) for word in side)
    plain = generate(nmt, f"{BPE} --batch-size 7")
    for kind in "STHDP":
        assert list(map(sorted, beams(hooked, kind))) == list(map(sorted, beams(plain, kind)))
    assert winners(hooked) != winners(plain)
    for row, source, before, after in zip(
        rows(tmp_path / "hook"), lines(nmt.source), beams(plain), beams(hooked), strict=True
    ):
        assert row["source"] == source
        assert [before[one["rank"] - 1] for one in row["candidates"]] == after
        assert [f"{one['model_score']}\t{one['text']}" for one in row["candidates"]] == after
        assert (scores := [one["hter"] for one in row["candidates"]]) == sorted(scores)
    capsys.readouterr()
    assert (
        main(f"rerank -m {system.path} --log {write(tmp_path / 'log', plain)} --src {nmt.source}".split())
        == 0
    )
    assert capsys.readouterr().out.splitlines() == winners(hooked)


def test_a_tuned_mix_chooses_alike_in_both(nmt, trained, corpus, tmp_path):
    given = f"--log {write(tmp_path / 'log', generate(nmt, BPE))}"
    mix = {"by": "da", "quality": 1, "model_score": 0.05, "length": 0.02}
    members = [{"model": str(trained.path), "weights": {"da": 1}}]
    model = write(tmp_path / "mix.json", [json.dumps({"format": 1, "members": members, "mix": mix})])
    assert main(f"rerank -m {model} {given} -o {tmp_path}/best".split()) == 0
    assert (
        lines(tmp_path / "best")
        == winners(generate(nmt, BPE, model))
        != winners(generate(nmt, BPE, trained.path))
    )


def test_the_built_in_model_is_the_default(nmt, slim, monkeypatch, tmp_path):
    monkeypatch.setitem(fairseq_qe.builtin.FILES, "builtin", str(slim.path))
    generate(nmt, f"{BPE} --qe-out {tmp_path}/named", slim.path)
    generate(nmt, f"{BPE} --qe-out {tmp_path}/default --task translation_qe_rerank")
    assert lines(tmp_path / "default") == lines(tmp_path / "named")


def test_nbest_1_still_reranks_the_whole_beam(nmt, trained):
    whole, one = (generate(nmt, f"{BPE} --nbest {n}", trained.path) for n in (4, 1))
    assert beams(one) == [beam[:1] for beam in beams(whole)]


@pytest.mark.parametrize(
    "options", ["--sampling", "--sampling --sampling-topk 1", "--path {0}:{0}", "--beam 1 --nbest 1"]
)
def test_samples_duplicates_and_ensembles_are_only_reordered(nmt, trained, checkpoints, tmp_path, options):
    options = f"{BPE} {options.format(nmt.path)}"
    plain = generate(nmt, options)
    hooked = generate(
        nmt, f"{options} --qe-weights 2:1 --qe-out {tmp_path}/out", f"{trained.path}:{checkpoints['qe_unqe']}"
    )
    assert list(map(sorted, beams(hooked))) == list(map(sorted, beams(plain)))
    for row in rows(tmp_path / "out"):
        keys = [(not one["text"], "faults" in one, one["hter"], one["rank"]) for one in row["candidates"]]
        assert keys == sorted(keys)
        assert len({one["hter"] for one in row["candidates"]}) <= len(
            {one["text"] for one in row["candidates"]}
        )
        assert all(one["spread"] >= 0 for one in row["candidates"])


def test_an_empty_hypothesis_comes_last_and_a_very_long_one_is_scored(nmt, trained, tmp_path):
    step = TranslationTask.inference_step

    def with_odd_hypotheses(*args, **kwargs):
        found = step(*args, **kwargs)
        for beam in found:
            beam[0]["tokens"] = torch.tensor([2])
        found[0][1]["tokens"] = torch.tensor([*range(4, 24)] * 100 + [2])
        return found

    with mock.patch.object(TranslationTask, "inference_step", with_odd_hypotheses):
        log = generate(nmt, f"{BPE} --qe-out {tmp_path}/out", trained.path)
    assert [len(beam) for beam in beams(log)] == [4] * 45
    assert {
        (row["candidates"][-1]["text"], row["candidates"][-1]["rank"]) for row in rows(tmp_path / "out")
    } == {("", 1)}


def test_sentencepiece(corpus, trained, tmp_path):
    nmt = translator(corpus, tmp_path, "sentencepiece")
    with pytest.raises(InputError, match="add --post-process sentencepiece"):
        generate(nmt, BPE, trained.path)
    for options in (
        "--post-process sentencepiece",
        f"--bpe sentencepiece --sentencepiece-model {nmt.bin}/subwords.en.model",
    ):
        with words_read() as seen:
            generate(nmt, options, trained.path)
        assert not any("▁" in word for line in seen for side in (line.texts, *line.words) for word in side)
        assert {" ".join(line.words[0]) for line in seen} == set(lines(nmt.source))


def test_interactive_reads_the_typed_lines_with_their_unknown_words(nmt, trained, tmp_path):
    typed = [
        "two dogs see 猫 cars.",
        "",
        "two dogs see 狗 cars.",
        "many old farmers need boats today.",
        "two cats",
    ]
    options = (
        f"{nmt.bin} --path {nmt.path} {BEAM} --input {write(tmp_path / 'in', typed)} "
        "--buffer-size 3 --batch-size 2"
    )
    options += f" -s en -t de --tokenizer moses --bpe subword_nmt --bpe-codes {nmt.bin}/subwords.en.codes"
    plain = fairseq("interactive", options)
    hooked = fairseq(
        "interactive",
        f"{options} --task translation_qe_rerank --qe-model {trained.path} --qe-out {tmp_path}/out",
    )
    assert [row["source"] for row in rows(tmp_path / "out")] == typed
    assert (
        main(
            (
                f"rerank -m {trained.path} --log {write(tmp_path / 'log', plain)} "
                f"--src {tmp_path}/in -o {tmp_path}/best"
            ).split()
        )
        == 0
    )
    assert lines(tmp_path / "best") == winners(hooked) != winners(plain)


def test_other_names_for_the_languages(nmt, trained, tmp_path):
    for path in nmt.bin.iterdir():
        shutil.copy(path, tmp_path / re.sub(r"\bde\b", "tgt", re.sub(r"\ben\b", "src", path.name)))
    renamed = SimpleNamespace(bin=tmp_path, path=nmt.path)
    with pytest.raises(InputError, match=r"not src-tgt; .*--qe-langs"):
        generate(renamed, BPE, trained.path)
    assert beams(generate(renamed, f"{BPE} --qe-langs en-de", trained.path)) == beams(
        generate(nmt, BPE, trained.path)
    )


def test_mistakes_are_named_and_an_earlier_output_survives(nmt, trained, tmp_path):
    short, out = write(tmp_path / "short", ["two dogs"]), write(tmp_path / "out", ["earlier"])
    pieces = write(tmp_path / "pieces", [f"tw@@ o {line}" for line in lines(nmt.source)])
    for options, message in [
        ("", "target dictionary has subwords such as '.*@@'.*add --post-process subword_nmt"),
        (f"{BPE} --qe-source {short}", "short has 1 lines but the valid set has 45"),
        (f"{BPE} --qe-source {pieces}", "pieces: has subwords marked by @@"),
        (f"{BPE} --qe-by bleu", "no score 'bleu'"),
        (f"{BPE} --qe-source {nmt.source} --qe-out {nmt.source}", "is also an input"),
    ]:
        with pytest.raises(InputError, match=message):
            generate(nmt, f"--qe-out {out} {options}", trained.path)
    with pytest.raises(InputError, match="--qe-model is empty"):
        generate(nmt, "--task translation_qe_rerank --qe-model=")
    with (
        mock.patch.object(TorchBackend, "predict", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        generate(nmt, f"{BPE} --qe-out {out}", trained.path)
    assert lines(out) == ["earlier"]


@pytest.mark.parametrize("options", ["--sampling", "--prefix-size 2"])
def test_a_large_batch_is_decoded_whole_and_reranked_in_pieces(nmt, trained, options):
    with mock.patch.object(
        TorchBackend, "predict", autospec=True, side_effect=TorchBackend.predict
    ) as predict:
        hooked = generate(nmt, f"{BPE} {options} --required-batch-size-multiple 1", trained.path)
    assert [len(call.args[1]) for call in predict.call_args_list] == [4 * 32, 4 * 13]
    plain = generate(nmt, f"{BPE} {options} --required-batch-size-multiple 1")
    for kind in "STHD":
        assert list(map(sorted, beams(hooked, kind))) == list(map(sorted, beams(plain, kind)))
    assert sum("reranking each beam by hter" in line for line in hooked) == 1


def test_epsilon_sampling_draws_only_likely_tokens(nmt, trained):
    sampled = f"{BPE} --sampling --qe-epsilon"
    greedy = winners(generate(nmt, f"{BPE} --sampling --sampling-topk 1"))
    assert winners(generate(nmt, f"{sampled} 0.9", trained.path)) == greedy
    varied = beams(generate(nmt, f"{sampled} 0.01", trained.path))
    assert sum(len(set(beam)) for beam in varied) > 2 * len(varied)
    with pytest.raises((InputError, SystemExit), match="--sampling"):
        generate(nmt, f"{BPE} --qe-epsilon 0.02", trained.path)
