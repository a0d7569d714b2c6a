"""Pretrained encoders: their words, their states, and the files that they come from."""

import json
import shutil

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoModel, AutoTokenizer

from fairseq_qe import InputError
from fairseq_qe.checkpoints import hub_files
from fairseq_qe.formats.wmt_layout import LabelledLine
from fairseq_qe.network.batch import collate
from fairseq_qe.network.encoders import hub_models
from fairseq_qe.network.encoders.extractors import CrossExtractor
from fairseq_qe.network.encoders.hub_encoder import Frame, HubEncoder
from fairseq_qe.network.estimators.linear import LinearEstimator
from fairseq_qe.network.estimators.word_priors import WordPriors
from fairseq_qe.plugin.qe.dataset import EncodedLines, QEDataset
from fairseq_qe.plugin.qe.loss import ranking_loss
from fairseq_qe.text.spacing import spaces_before
from fairseq_qe.tokens.hub_codec import MARKS, HubCodec, MarkedCodec
from fairseq_qe.tokens.long_words import encode_in_parts
from fairseq_qe.tokens.windows import Example
from fairseq_qe.tokens.wordpiece import learn_wordpiece
from toy_encoders import FAMILIES

PAIRS = [("two dogs see three old cars .", "zwei Hunde ."), ("dogs", "zwei alte Hunde sehen drei Autos .")]
SCHEMES = ["bert", "xlm-roberta", "roberta", "gpt2"]
CONTROLS = ["<s>", "</s>", "<unk>", "<mask>", "[SEP]", "[MASK]", "[UNK]", "<|endoftext|>", "a</s>b"]
WORDS = st.lists(st.sampled_from([*CONTROLS, "\u200b", "▁", "Ġ", "x" * 3000, "狗"]) | st.text(min_size=1))


@pytest.fixture(scope="module")
def codecs(encoders):
    found = {name: hub_files.read_vocabulary(str(encoders / name)) for name in SCHEMES}
    return {name: HubCodec(v["tokenizer"], v["unknown"], 30) for name, v in found.items()}


def extractor_of(path, mix_layers=False):
    files, weights = hub_files.read_encoder(str(path), None)
    model = hub_models.build_model(hub_models.parse_config(files["config"]))
    model.load_state_dict(weights)
    vocabulary = files["vocabulary"]
    encoder = HubEncoder(model, Frame(*vocabulary["frame"]), mix_layers)
    return CrossExtractor(encoder, MarkedCodec(vocabulary["tokenizer"], vocabulary["unknown"], 30)).eval()


def windows_of(extractor, pairs):
    return collate([Example.encode(s.split(), m.split(), extractor.codecs) for s, m in pairs])["parts"][0]


def test_every_type_has_a_tiny_model():
    assert sorted({family[0] for family in FAMILIES.values()}) == hub_models.MODEL_TYPES


@pytest.mark.parametrize("name", FAMILIES)
def test_a_batch_has_the_states_that_transformers_gives_each_pair(encoders, name):
    extractor, reference = extractor_of(encoders / name), AutoModel.from_pretrained(encoders / name).eval()
    frame, features = extractor.encoder.frame, extractor(windows_of(extractor, PAIRS))
    for row, pair in enumerate(PAIRS):
        src, mt = ([i // MARKS for i in extractor.codecs[0].encode(side.split()).ids] for side in pair)
        first = [frame.start, *mt, *frame.middle]
        inputs = {"input_ids": torch.tensor([[*first, *src, frame.end]])}
        if frame.second_type:
            inputs["token_type_ids"] = torch.tensor([[0] * len(first) + [1] * (len(src) + 1)])
        states = reference(**inputs).last_hidden_state[0]
        torch.testing.assert_close(features.mt[row, : len(mt) + 2], states[: len(mt) + 2], atol=1e-4, rtol=0)
        torch.testing.assert_close(
            features.src[row, : len(src) + 2], states[len(first) - 1 :], atol=1e-4, rtol=0
        )


@pytest.mark.parametrize("name", SCHEMES)
def test_words_get_the_tokens_of_running_text(encoders, codecs, name):
    tokenizer = AutoTokenizer.from_pretrained(encoders / name)
    expected = tokenizer(" zwei Hunde, drei Autos.", add_special_tokens=False).input_ids
    assert codecs[name].encode(["zwei", "Hunde", ",", "drei", "Autos", "."]).ids == expected
    assert codecs[name].encode_text("zwei\u00a0Hunde,  drei Autos.") == expected


@given(st.sampled_from(SCHEMES), WORDS)
def test_any_word_has_tokens_and_none_is_a_control(codecs, name, words):
    codec, words = codecs[name], " ".join(words).split()
    _, encoded, continuing = encode_in_parts(words, codec)
    assert len(encoded.word_lengths) - len(continuing) == len(words)
    assert sum(encoded.word_lengths) == len(encoded.ids)
    assert all(0 < length <= 30 for length in encoded.word_lengths)
    assert not codec.control_ids & set(encoded.ids) - {codec.unknown}


def test_text_that_spells_the_unknown_token_is_text(codecs):
    assert codecs["xlm-roberta"].unknown not in codecs["xlm-roberta"].encode(["<unk>"]).ids
    assert codecs["gpt2"].unknown not in codecs["gpt2"].encode(["<|endoftext|>"]).ids


def test_marks_tell_apart_what_the_tokeniser_folds(encoders):
    codec = extractor_of(encoders / "xlm-roberta").codecs[0]
    narrow, wide = (codec.encode(["狗", comma]).ids[-1] for comma in ",，")
    assert narrow // MARKS == wide // MARKS
    assert narrow != wide
    one, two = codec.encode(["狗车"]).ids, codec.encode(["狗", "车"]).ids
    assert [i // MARKS for i in one] == [i // MARKS for i in two]
    assert one != two


def test_a_vocabulary_without_capitals_reads_them_as_small_letters():
    codec = HubCodec(learn_wordpiece(["hello"], 20).to_str(), 1, 10)
    assert codec.encode(["HELLO"]) == codec.encode(["hello"])
    assert [codec.knows(c) for c in "hHཀ"] == [True, True, False]


@pytest.mark.parametrize(
    "text", ["He said (twice), it's $5.", "我们有3只dog，好。", "བཀྲ་ཤིས་བདེ་ལེགས།", "Alpha Phi还有"]
)
def test_running_text_is_restored_from_its_words(text):
    cuts = {"(twice),": "( twice ) ,", "it's": "it 's", "$5.": "$ 5 .", "Phi还有": "Phi 还有"}
    cuts |= {"我们有3只dog，好。": "我们 有 3 只 dog ， 好 。", "བཀྲ་ཤིས་བདེ་ལེགས།": "བཀྲ་ཤིས་ བདེ་ལེགས །"}
    words = " ".join(cuts.get(chunk, chunk) for chunk in text.split()).split()
    assert (
        "".join(" " * space + word for word, space in zip(words, spaces_before(words), strict=True))
        == f" {text}"
    )


def test_a_learnt_vocabulary_is_always_the_same_and_keeps_vowel_signs(corpus):
    text = [*corpus.mt, "བཀྲ་ཤིས་ Äpfel"]
    first = learn_wordpiece(text, 120)
    assert all(learn_wordpiece(text, 120).get_vocab() == first.get_vocab() for _ in range(3))
    assert first.decode(first.encode("ཤིས Äpfel").ids) == "ཤིས Äpfel"


def test_hter_starts_as_the_expected_share_of_bad_words(encoders):
    extractor = extractor_of(encoders / "bert", mix_layers=True)
    estimator = LinearEstimator(["hter", "mt", "gaps", "src"], 16, 16, False, True, True, 0.0)
    torch.nn.init.normal_(estimator.heads["mt"].weight)
    windows = windows_of(extractor, [*PAIRS, ("dogs", "")])
    outputs = estimator(extractor(windows), windows)
    expected = [(p.sum() + 0.5) / (len(p) + 1) for p in outputs["mt"].sigmoid().split([3, 7, 0])]
    torch.testing.assert_close(outputs["hter"], torch.stack(expected))


def test_word_priors_count_labelled_words_and_stay_out_of_training(encoders):
    extractor, priors = extractor_of(encoders / "bert"), WordPriors(["hter", "mt"])
    lines = [LabelledLine(["dogs"], ["Hunde", "Autos"], tags={"mt": [True, False]})] * 8
    lines += [LabelledLine(["dogs"], ["Katzen", "Autos"] * 40)]
    priors.count(QEDataset(EncodedLines(lines, extractor.codecs, ["mt"]), shuffle=False).in_batches(2))
    windows, logits = windows_of(extractor, [("dogs", "Autos Hunde Katzen")]), {"mt": torch.ones(3)}
    assert priors(logits, windows) == logits
    expected = 0.8 + 0.3 * torch.tensor([2 / 10, 10 / 2, 1]).log()
    torch.testing.assert_close(priors.eval()(logits, windows), {"mt": expected})


def test_the_ranking_loss_prefers_the_right_order_and_skips_unlabelled_lines():
    labels, scores = torch.tensor([0.1, 0.5, 0.9]), torch.tensor([-1.0, 0.0, 1.0])
    assert ranking_loss(scores, labels) < ranking_loss(0 * scores, labels) < ranking_loss(-scores, labels)
    more = torch.cat([scores, torch.tensor([7.0])]), torch.cat([labels, torch.tensor([torch.nan])])
    assert ranking_loss(*more) == ranking_loss(scores, labels)
    assert ranking_loss(scores, torch.ones(3)) == 0


def test_faults_in_an_encoder_are_named(encoders, predictor, tmp_path):
    def copy(name, change):
        change(shutil.copytree(encoders / "bert", tmp_path / name))
        return tmp_path / name

    def configured(**settings):
        old = json.loads((encoders / "bert/config.json").read_text())
        return lambda folder: (folder / "config.json").write_text(json.dumps(old | settings))

    for path, layers, message in [
        (tmp_path / "absent", None, "no such file or folder"),
        ("nobody/nothing", None, "did not load from the hub"),
        (tmp_path, None, "cannot be read"),
        (encoders / "bert", 3, "has 2 layers, so it cannot keep 3"),
        (
            predictor,
            None,
            "not a checkpoint of electra_pretraining or albert_pretraining, but of qe_predictor",
        ),
        (copy("deeper", configured(num_hidden_layers=3)), None, r"not complete; it lacks encoder\.layer\.2"),
        (copy("bart", configured(model_type="bart")), None, "is a bart; the encoders that work are albert"),
        (copy("cut", lambda f: (f / "model.safetensors").write_bytes(b"123")), None, "cannot be read"),
        (copy("mute", lambda f: [p.unlink() for p in f.glob("tokenizer*")]), None, "no tokeniser files"),
    ]:
        with pytest.raises(InputError, match=message):
            hub_files.read_encoder(str(path), layers)


def test_stored_settings_cannot_name_code(encoders):
    settings = json.loads(hub_files.read_encoder(str(encoders / "distilbert"), 1)[0]["config"])
    assert str(encoders) not in str(settings)
    named = {
        "auto_map": {"AutoModel": "a/b--c.D"},
        "_attn_implementation_internal": "a/b",
        "attn_implementation": "a/b",
    }
    model = hub_models.build_model(hub_models.parse_config(json.dumps(settings | named)))
    assert "a/b" not in str(vars(model.config))
    with pytest.raises(InputError, match="is a timm_wrapper"):
        hub_models.parse_config(json.dumps(settings | {"model_type": "timm_wrapper"}))
