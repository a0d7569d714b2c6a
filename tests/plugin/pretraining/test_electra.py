"""electra_pretraining, and what becomes of its checkpoints."""

import gzip
import math
import shutil

import pytest
import torch
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer, ElectraForPreTraining

import fairseq_qe
from fairseq_qe import InputError
from fairseq_qe.checkpoints.pretrained_files import read_pretrained
from fairseq_qe.cli.main import main
from fairseq_qe.plugin.pretraining.electra import Electra, _sample
from fairseq_qe.plugin.pretraining.text_dataset import TextDataset
from support import ELECTRA, fairseq, lines, logged, train, write

CONTINUE = "--task electra_pretraining --arch electra --lang de"


def load(path, max_length=128):
    _, network, weights = read_pretrained(path)
    model = Electra(network, max_length, dropout=0.0, initialise=False)
    model.load_state_dict(weights)
    return model.eval()


def test_both_networks_learn_from_scratch(electra, corpus):
    found = logged(electra.log)
    assert found["mlm_loss"] < math.log(200) - 1
    assert found["rtd_loss"] < 0.5
    assert 0.05 < found["replaced"] < 0.16
    options = f"{corpus.folder}/parallel --task electra_pretraining --path {electra.path} --log-format json"
    again = logged(fairseq("validate", f"{options} --batch-size 32"))
    assert again["loss"] == pytest.approx(found["loss"], abs=1e-3)


def test_only_changed_tokens_count_as_replaced_and_embeddings_are_shared(electra, corpus):
    model = load(electra.path)
    batch = TextDataset(corpus.mt, model.codec, shuffle=False).collater(list(range(45)))
    torch.manual_seed(0)
    detection = model(**batch["net_input"], mask_share=0.5)
    assert len(detection.discriminator_logits) == batch["ntokens"] + 2 * 45
    assert len(detection.originals) == pytest.approx(batch["ntokens"] / 2, abs=10)
    assert not model.codec.control_ids & set(detection.originals.tolist())
    assert 0 < detection.replaced.sum() < len(detection.originals)
    detection.discriminator_logits.sum().backward()
    assert model.generator.generator_lm_head.bias.grad is None
    assert model.generator.generator_lm_head.weight is model.discriminator.get_input_embeddings().weight


def test_samples_follow_the_generator():
    torch.manual_seed(0)
    shares = torch.tensor([0.7, 0.0, 0.1, 0.2])
    found = _sample(shares.log().expand(20_000, -1)).bincount() / 20_000
    torch.testing.assert_close(found, shares, atol=0.015, rtol=0)


def test_a_long_line_is_read_whole(electra, corpus):
    codec, line = load(electra.path, max_length=10).codec, " ".join(corpus.mt)
    data = TextDataset([line, " "], codec, shuffle=False)
    batch = data.collater(list(range(len(data))))["net_input"]
    assert batch["tokens"].size(1) == 8
    assert batch["tokens"].flatten()[: batch["lengths"].sum()].tolist() == codec.encode_text(line)


def test_the_export_is_an_ordinary_hugging_face_model(electra, corpus, tmp_path):
    assert main(f"export --model {electra.path} -o {tmp_path}/d".split()) == 0
    assert main(f"export --model {electra.path} --generator -o {tmp_path}/g".split()) == 0
    model, tokenizer = load(electra.path), AutoTokenizer.from_pretrained(tmp_path / "d")
    inputs = tokenizer(corpus.mt[0], return_tensors="pt")
    assert inputs.input_ids[0, 1:-1].tolist() == model.codec.encode_text(corpus.mt[0])
    assert tokenizer.mask_token_id == model.mask
    for kind, folder, own in (
        (ElectraForPreTraining, "d", model.discriminator),
        (AutoModelForMaskedLM, "g", model.generator),
    ):
        exported = kind.from_pretrained(tmp_path / folder)
        torch.testing.assert_close(exported.state_dict(), own.state_dict())
        assert exported(**inputs).logits.isfinite().all()
    assert main(f"export --model {electra.path} -o {tmp_path}/d".split()) == 1


def test_a_checkpoint_and_its_export_are_the_same_qe_encoder(electra, encoders, corpus, tmp_path):
    assert main(f"export --model {electra.path} -o {tmp_path}/folder".split()) == 0
    options = f"--task quality_estimation --arch qe_electra --langs en-de --src-encoder {encoders}/bert"
    scores = []
    for name, path in (("a", electra.path), ("b", tmp_path / "folder")):
        train(corpus.qe, tmp_path / name, f"{options} --mt-encoder {path} --encoder-layers 1 --max-update 3")
        scores.append(
            [
                e.hter
                for e in fairseq_qe.load(tmp_path / name / "checkpoint_last.pt").score(corpus.src, corpus.mt)
            ]
        )
    assert scores[0] == pytest.approx(scores[1], abs=1e-5)


@pytest.mark.parametrize(("discriminator", "generator"), [("bert", "bert"), ("electra", "electra-generator")])
def test_training_continues_from_public_weights(corpus, encoders, tmp_path, discriminator, generator):
    copies = shutil.copytree(encoders, tmp_path / "encoders")
    options = f"{CONTINUE} --discriminator {copies / discriminator} --generator {copies / generator} --lr 0"
    train(corpus.folder / "parallel", tmp_path, f"{options} --max-update 1")
    shutil.rmtree(copies)
    train(corpus.folder / "parallel", tmp_path, f"{options} --max-update 2")
    assert main(f"export --model {tmp_path}/checkpoint_last.pt -o {tmp_path}/d".split()) == 0
    assert main(f"export --model {tmp_path}/checkpoint_last.pt --generator -o {tmp_path}/g".split()) == 0
    ids = torch.arange(5, 20)[None]
    states = [AutoModel.from_pretrained(path)(ids)[0] for path in (tmp_path / "d", encoders / discriminator)]
    torch.testing.assert_close(*states)
    expected = AutoModelForMaskedLM.from_pretrained(encoders / generator)
    shared = AutoModel.from_pretrained(encoders / discriminator).embeddings.state_dict()
    expected.base_model.embeddings.load_state_dict(shared)
    torch.testing.assert_close(AutoModelForMaskedLM.from_pretrained(tmp_path / "g")(ids)[0], expected(ids)[0])


def test_several_files_as_users_save_them_and_a_borrowed_vocabulary(corpus, encoders, tmp_path):
    text = lines(corpus.folder / "parallel/train.de")[:20]
    (tmp_path / "a.de.gz").write_bytes(gzip.compress(("\ufeff" + "\r\n\r\n".join(text)).encode()))
    write(tmp_path / "more/b.de", text)
    write(tmp_path / "dev.de", text)
    log = train(
        tmp_path,
        tmp_path,
        f"{ELECTRA} --vocabulary {encoders}/roberta --train-subset a,more/b --max-update 1",
    )
    assert "a,more/b: 40 rows" in log


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--discriminator {}/electra", "not a masked language model; .* name one with --generator"),
        ("--discriminator {}/roberta", "continues from ELECTRA or BERT"),
        ("--discriminator {0}/electra --generator {0}/bert", "differ in embedding_size"),
        ("--generator {}/bert", "needs --discriminator"),
        ("--vocabulary {}/gpt2", "no mask token"),
        ("--discriminator {}/bert --lang fr", r"valid\.fr: No such file"),
        ("--discriminator {}/bert --mask-prob 15", "expected a share"),
    ],
)
def test_mistakes_are_named(corpus, encoders, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        train(corpus.folder / "parallel", tmp_path, f"{CONTINUE} {options.format(encoders)} --max-update 1")


def test_a_checkpoint_of_pre_training_is_no_qe_model(electra):
    with pytest.raises(InputError, match="not a QE model, but a checkpoint of the task electra_pretraining"):
        fairseq_qe.load(electra.path)
