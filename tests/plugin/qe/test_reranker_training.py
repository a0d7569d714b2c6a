"""fairseq-qe nbest, and --group-by-source."""

import numpy as np
import pytest
import sacrebleu
import torch
from hypothesis import given
from hypothesis import strategies as st

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.cli.main import main
from fairseq_qe.formats.wmt_layout import LabelledLine, read_labelled
from fairseq_qe.plugin.qe.dataset import EncodedLines, QEDataset
from fairseq_qe.plugin.qe.grouped_dataset import GroupedDataset
from fairseq_qe.plugin.qe.loss import ranking_loss
from support import lines, logged, on_encoders, train, write


def test_candidates_are_cut_anew_and_labelled_once_against_the_nearest_reference(tmp_path):
    files = {
        "src": ["We like music.", "No reference.", "Good."],
        "a": ["我 们 喜 欢 汽 车 。", "没有", ""],
        "b": ["我们喜欢汽车。", "没", "很 好"],
        "ref1": ["学生爱听歌曲！", "", "很好"],
        "ref2": ["我们喜欢音乐。", " ", "不错"],
    }
    src, a, b, *references = (write(tmp_path / name, rows) for name, rows in files.items())
    command = f"nbest -l en-zh --src {src} --candidates {a} {b} --ref {references[0]} {references[1]}"
    assert main(f"{command} --copies 0.34 --jobs 1 -o {tmp_path}/set".split()) == 0
    assert lines(tmp_path / "set.src") == ["We like music .", *["Good ."] * 3]
    assert lines(tmp_path / "set.mt") == ["我们 喜欢 汽车 。", "", "很 好", "Good ."]
    first, *rest = read_labelled(f"{tmp_path}/set")
    assert (first.scores["hter"], first.tags["mt"]) == (0.25, [False, False, True, False])
    assert [line.scores["hter"] for line in rest] == [1, 0, 1]
    assert main(f"{command} --error chrf --jobs 1 -o {tmp_path}/chrf".split()) == 0
    # Of 7, 6, 5 and 4 character n-grams, 5, 3, 2 and 1 match.
    assert float(lines(tmp_path / "chrf.hter")[0]) == pytest.approx(
        1 - (5 / 7 + 3 / 6 + 2 / 5 + 1 / 4) / 4, abs=1e-6
    )


@given(st.lists(st.integers(1, 130), min_size=1, max_size=5), st.integers(1, 3))
def test_batches_hold_whole_groups_and_every_line_once(model, sizes, batch_size):
    rows = [
        LabelledLine(["dogs"] * (i + 1), ["Hunde"], {"hter": 0})
        for i, size in enumerate(sizes)
        for _ in range(size)
    ]
    dataset = GroupedDataset(
        QEDataset(EncodedLines(rows, model.ensemble.members[0].network.extractor.codecs, ["hter"]), True)
    )
    batches = [
        dataset.collater(list(batch))
        for batch in dataset.batch_by_size(dataset.ordered_indices(), max_sentences=batch_size)
    ]
    assert sorted(torch.cat([batch["id"] for batch in batches]).tolist()) == list(range(len(rows)))
    groups = [
        batch["net_input"]["src_words"][batch["groups"] == n].tolist()
        for batch in batches
        for n in batch["groups"].unique()
    ]
    assert sorted(groups) == sorted(
        [i + 1] * min(size - start, 100) for i, size in enumerate(sizes) for start in range(0, size, 100)
    )


@given(st.floats(-5, 5))
def test_the_ranking_loss_is_blind_to_differences_between_groups(shift):
    scores, labels, groups = (
        torch.tensor([0.0, 1, 3, 2]),
        torch.tensor([0.1, 0.3, 0.6, 0.8]),
        torch.tensor([0, 0, 1, 1]),
    )
    expected = (np.log1p(np.exp(-1)) + np.log1p(np.exp(1))) / 2
    assert float(ranking_loss(scores + shift * groups, labels, groups)) == pytest.approx(expected, abs=1e-5)


def test_a_reranker_is_trained_from_candidates(corpus, encoders, tmp_path):
    for split, jobs in (("train", 2), ("dev", 1)):
        references = lines(corpus.qe / f"{split}.pe")
        worse = write(tmp_path / "worse", [line.replace(" ", " Hüte ", 1) for line in references])
        given = (
            f"--src {corpus.qe}/{split}.src --candidates {worse} {corpus.qe}/{split}.pe "
            f"--ref {corpus.qe}/{split}.pe"
        )
        assert main(f"nbest -l en-de {given} --copies 0 --jobs {jobs} -o {tmp_path}/{split}".split()) == 0
    src, mt, gold = (lines(tmp_path / f"dev.{kind}") for kind in ("src", "mt", "hter"))
    assert float(gold[0]) == pytest.approx(sacrebleu.sentence_ter(mt[0], [mt[1]]).score / 100, abs=1e-6)
    options = f"{on_encoders('qe_cross_encoder', encoders)} --group-by-source --outputs hter --hter-weight 0"
    options += (
        " --batch-size 8 --max-epoch 3 --best-checkpoint-metric group_pearson "
        "--maximize-best-checkpoint-metric"
    )
    found = logged(train(tmp_path, tmp_path, options))
    model = fairseq_qe.load(tmp_path / "checkpoint_last.pt")
    pairs = [
        np.array(column, float).reshape(-1, 2) for column in ([e.hter for e in model.score(src, mt)], gold)
    ]
    centred = [(pair - pair.mean(axis=1, keepdims=True)).ravel() for pair in pairs]
    assert 0.6 < found["group_pearson"] == pytest.approx(np.corrcoef(centred)[0, 1], abs=1e-3)
    assert sum(r.order[0] for r in model.rerank(src[::2], zip(mt[::2], mt[1::2], strict=True))) > 38


@pytest.mark.parametrize(
    ("more", "message"), [("", "no two consecutive lines"), ("--outputs mt", "ranks by a sentence score")]
)
def test_data_without_candidates_is_refused(corpus, encoders, tmp_path, more, message):
    with pytest.raises(InputError, match=message):
        train(corpus.qe, tmp_path, f"{on_encoders('qe_cross_encoder', encoders)} --group-by-source {more}")
