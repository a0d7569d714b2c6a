"""albert_pretraining, and translation models that start from ALBERT."""

import re
import shutil
from argparse import Namespace
from types import SimpleNamespace

import pytest
import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.data import Dictionary
from fairseq.models import ARCH_CONFIG_REGISTRY
from transformers import AlbertForPreTraining, AutoTokenizer

from fairseq_qe import InputError
from fairseq_qe.checkpoints.pretrained_files import read_pretrained
from fairseq_qe.cli.main import main
from fairseq_qe.plugin.pretraining.albert import Albert
from fairseq_qe.plugin.translation.loss import TranslationLoss
from fairseq_qe.plugin.translation.transformer_albert import AlbertTransformerModel
from support import ALBERT, TINY, fairseq, lines, logged, train, write

pytestmark = pytest.mark.slow

TRANSLATION = f"--arch transformer_albert_small {TINY} --criterion qe_translation_loss --optimizer qe_adam"


def build(folder, source="bo", **options):
    dictionary = Dictionary.load(f"{folder}/dict.{source}.txt")
    task = SimpleNamespace(source_dictionary=dictionary, target_dictionary=dictionary)
    return AlbertTransformerModel.build_model(
        Namespace(encoder_layers=1, decoder_layers=1, **options), task
    ), task


@pytest.fixture(scope="module")
def exported(albert, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    assert main(["export", "--model", str(albert.path), "--out", str(folder)]) == 0
    return folder


def test_it_learns_both_tasks_and_logs_their_chance(albert):
    result = logged(albert.log)
    chance = float(re.search(r"valid: .* mlm_accuracy is (\S+)", "\n".join(albert.log))[1])
    assert chance == 0.25
    assert result["mlm_accuracy"] > 0.6 and result["sop_accuracy"] > 0.8


def test_it_validates_and_resumes_without_the_vocabularys_folder(albert, tibetan, tmp_path):
    options = f"--task albert_pretraining --path {albert.path} --batch-size 7 --num-workers 0"
    again = fairseq("validate", f"{tibetan.words} {options} --log-format json")
    assert logged(again)["mlm_accuracy"] == pytest.approx(logged(albert.log)["mlm_accuracy"], abs=2e-3)
    shutil.copy(albert.path, tmp_path)
    log = train(tibetan.words, tmp_path, f"{ALBERT} --vocabulary gone --max-epoch 13")
    assert logged(log)["num_updates"] == logged(albert.log)["num_updates"] / 12 * 13


def test_the_export_computes_what_the_checkpoint_does(albert, exported):
    tokenizer, theirs = (
        AutoTokenizer.from_pretrained(exported),
        AlbertForPreTraining.from_pretrained(exported),
    )
    inputs = tokenizer("རྟ་ [MASK] ཡོད །", "རྟ་ བཞི་ ཡོད །", return_tensors="pt")
    assert inputs["token_type_ids"].tolist() == [[0] * 6 + [1] * 5]
    assert tokenizer.unk_token_id not in inputs["input_ids"]
    found = read_pretrained(albert.path)
    ours = Albert(found.network["config"], 0.0)
    ours.load_state_dict(found.weights)
    guesses, order = ours(
        inputs["input_ids"][0], inputs["token_type_ids"][0], torch.tensor([11]), torch.tensor([2])
    )
    output = theirs(**inputs)
    torch.testing.assert_close(
        (guesses[0], order), (output.prediction_logits[0, 2], output.sop_logits), atol=1e-4, rtol=0
    )


def test_a_vocabulary_can_be_learned(tibetan, tmp_path):
    train(tibetan.words, tmp_path, f"{ALBERT} --vocabulary-size 60 --max-update 1")
    assert "WordPiece" in read_pretrained(tmp_path / "checkpoint_last.pt").network["vocabulary"]["tokenizer"]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ([f"{noun}་གཉིས་དང་ཁྱི་གསུམ་དང་བྱ་ཡོད།" for noun in "རཉབགལ"], "", "run fairseq-qe segment"),
        (["", " "], "", "is empty"),
        (["རྟ །"], "--max-length 4", "no room"),
        (["རྟ །"], "--mask-prob 15", "expected a share"),
        (["རྟ །"], "--encoder-attention-heads 5", "cannot be split"),
    ],
)
def test_mistakes_in_pre_training(tmp_path, text, options, message):
    for split in ("train", "valid"):
        write(tmp_path / f"{split}.bo", text)
    with pytest.raises(InputError, match=message):
        train(tmp_path, tmp_path / "run", f"{ALBERT} --max-update 1 {options}")


def test_each_symbol_gets_its_own_row_from_the_checkpoint_or_its_export(albert, exported, tibetan):
    (model, task), (other, _) = (build(tibetan.bin, albert=str(name)) for name in (albert.path, exported))
    table, dictionary = model.encoder.embed_tokens.table.weight, task.source_dictionary
    symbols = dictionary.symbols[4:]
    ids = [AutoTokenizer.from_pretrained(exported).convert_tokens_to_ids(f"{s}</w>") for s in symbols]
    rows = read_pretrained(albert.path).weights["network.albert.embeddings.word_embeddings.weight"][ids]
    assert torch.cosine_similarity(table[4:], rows - rows.mean(dim=0)).min() > 0.9999
    assert table[4:].equal(other.encoder.embed_tokens.table.weight[4:])
    assert not table[dictionary.pad()].any() and table.requires_grad


@pytest.mark.parametrize("imported", [False, True])
def test_embeddings_start_at_the_scale_that_fairseq_expects(albert, tibetan, imported):
    model, task = build(tibetan.bin, albert=str(albert.path) if imported else None)
    embedded = model.encoder.embed_tokens(torch.arange(4, len(task.source_dictionary)))
    assert embedded.std().item() == pytest.approx(512**-0.5, rel=0.05)
    assert model.decoder.output_projection.weight is model.decoder.embed_tokens.weight


@pytest.mark.parametrize("states", [False, True])
@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_imported_embeddings_are_finite_in_half_precision(albert, tibetan, states, dtype):
    model, _ = build(tibetan.bin, albert=str(albert.path), albert_states=states)
    tokens = torch.tensor([[1, 1, 5, 2], [4, 3, 6, 2]])
    full = model.eval().encoder(tokens)["encoder_out"][0]
    torch.testing.assert_close(
        model.to(dtype).encoder(tokens)["encoder_out"][0].float(), full, atol=0.15, rtol=0
    )


def test_states_do_not_depend_on_padding_and_outlast_alberts_positions(albert, tibetan):
    embed = build(tibetan.bin, albert=str(albert.path), albert_states=True)[0].eval().encoder.embed_tokens
    short, long = [4, 5, 2], [*[4, 6, 7] * 30, 2]
    padding = [1] * (len(long) - 3)
    batch = embed(torch.tensor([padding + short, long, short + padding]))
    torch.testing.assert_close([batch[0, -3:], batch[2, :3]], [embed(torch.tensor([short]))[0]] * 2)
    torch.testing.assert_close(batch[1], embed(torch.tensor([long]))[0])
    assert not batch[0, :-3].any()
    assert not torch.allclose(batch[0, -2], embed(torch.tensor([[6, 5, 2]]))[0, 1], atol=1e-4)


def test_an_imported_table_moves_a_tenth_as_fast(albert, tibetan):
    steps = []
    for options in ({}, {"source_embed_rate": 1.0}):
        embed = build(tibetan.bin, albert=str(albert.path), **options)[0].encoder.embed_tokens
        before = embed(tokens := torch.tensor([4, 5]))
        before.sum().backward()
        torch.optim.Adam(embed.table.parameters(), lr=0.01).step()
        steps.append((embed(tokens) - before).norm().item())
    assert steps[0] == pytest.approx(steps[1] / 10, rel=1e-3)


def test_another_vocabulary_is_averaged_and_reported_or_refused(corpus, tibetan, encoders, caplog):
    with caplog.at_level("INFO", "fairseq_qe"):
        build(corpus.bin, "en", albert=f"{encoders}/albert")
    assert re.search(r"covers 100.0% .* [1-9]\d* are a mean of pieces and 0 are unknown", caplog.text)
    with pytest.raises(InputError, match=r"covers 0\.0%.*albert_pretraining"):
        build(tibetan.bin, albert=f"{encoders}/albert")


def test_mistakes_in_the_transfer(albert, tibetan, encoders):
    for message, options in {
        "is not an ALBERT": {"albert": f"{encoders}/bert"},
        "no such file": {"albert": "gone.pt"},
        "needs --albert": {"albert_states": True},
        "16 wide": {"albert": str(albert.path), "source_embed_dim": 128},
        "table of its own": {"share_all_embeddings": True},
    }.items():
        with pytest.raises(InputError, match=message):
            build(tibetan.bin, **options)


@pytest.mark.parametrize("states", ["", "--albert-states"])
def test_a_trained_model_translates_without_alberts_files(albert, tibetan, tmp_path, states):
    start = shutil.copy(albert.path, tmp_path / "albert.pt")
    train(tibetan.bin, tmp_path, f"{TRANSLATION} --albert {start} {states} --max-update 30")
    start.unlink()
    model, source = tmp_path / "checkpoint_last.pt", tibetan.folder / "dev.bo"
    options = "--gen-subset valid --post-process subword_nmt --max-len-b 26 --num-workers 0"
    log = fairseq("generate", f"{tibetan.bin} --path {model} {options}")
    theirs = dict(line.split("\t")[::2] for line in log if line.startswith("D-"))
    assert main(f"translate -m {model} --data {tibetan.bin} --src {source} -o {tmp_path}/out".split()) == 0
    assert lines(tmp_path / "out") == [theirs[f"D-{i}"].replace(" ", "") for i in range(20)]


@pytest.mark.parametrize(
    ("arch", "expected"),
    [
        ("transformer_albert_base", (8, 8, 512, 8, 2048, 0.1)),
        ("transformer_albert_big", (16, 16, 1024, 16, 4096, 0.3)),
    ],
)
def test_the_papers_sizes(arch, expected):
    ARCH_CONFIG_REGISTRY[arch](args := Namespace())
    names = "encoder_layers decoder_layers decoder_embed_dim decoder_attention_heads decoder_ffn_embed_dim"
    assert tuple(getattr(args, name) for name in [*names.split(), "dropout"]) == expected


def test_the_loss_and_its_gradient_are_fairseqs(tibetan):
    model, task = build(tibetan.bin, encoder_embed_dim=16, dropout=0.0)
    inputs = {"src_tokens": torch.tensor([[1, 5, 2], [4, 6, 2]]), "src_lengths": torch.tensor([2, 3])}
    inputs["prev_output_tokens"] = torch.tensor([[2, 7, 8], [2, 9, 1]])
    sample = {"net_input": inputs, "target": torch.tensor([[7, 8, 2], [9, 2, 1]]), "ntokens": 5}
    found = []
    for criterion in (TranslationLoss(task, 0.1), LabelSmoothedCrossEntropyCriterion(task, False, 0.1)):
        loss, _, log = criterion(model, sample)
        found.append([loss, log["nll_loss"], *torch.autograd.grad(loss, list(model.parameters()))])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)
