import pickle
from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from fairseq_qe.corpus.prepared_folder import CorpusOptions, subword_file, write_subword_corpus
from fairseq_qe.errors import InputError
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.segmenters import Segmenter
from fairseq_qe.tokens.codec import DictionaryCodec
from fairseq_qe.tokens.long_words import encode_in_parts
from fairseq_qe.tokens.subwords import CONTROL_SYMBOLS, SENTENCEPIECE, SUBWORD_NMT, SubwordModel, count_pieces

AWKWARD = ["@@", "a@@", "@@a", "[SEP]", "😀", "\u200b", "▁", "</w>", *CONTROL_SYMBOLS]
COUNTS = Counter(
    5 * ["low", "lower", "lowest", "new", "newer", "widest", "北京", "北方", "，", ",", *AWKWARD]
)
UNKNOWN = CONTROL_SYMBOLS.index("<unk>")
NO_MERGES = SubwordModel(SUBWORD_NMT, b"#version: 0.2\n")
WORD = st.text(st.characters(codec="utf-8"), min_size=1).filter(lambda word: word.split() == [word])


@pytest.fixture(scope="module", params=[SUBWORD_NMT, SENTENCEPIECE])
def model(request):
    return SubwordModel.learn(request.param, COUNTS, 200)


@pytest.fixture(scope="module")
def codec(model):
    return DictionaryCodec(model, [*CONTROL_SYMBOLS, *count_pieces(model.splitter(), COUNTS)], 512)


def join(scheme, pieces):
    if scheme == SENTENCEPIECE:
        return "".join(pieces).removeprefix("▁")
    return "".join(piece.removesuffix("@@") for piece in pieces[:-1]) + pieces[-1]


def test_frequent_words_are_whole_and_others_are_cut(model):
    split = model.splitter()
    assert len(split("lower")) == 1 and len(split("newest")) > 1
    assert join(model.scheme, split("newest")) == "newest"


def test_chinese_punctuation_is_not_folded(codec):
    assert codec.encode(["，"]).ids != codec.encode([","]).ids


@pytest.mark.parametrize("word", [word for word in AWKWARD if word != "▁"])
def test_awkward_words_are_ordinary_text(codec, word):
    ids, lengths = codec.encode([word])
    assert lengths == [len(ids)] and min(ids) >= len(CONTROL_SYMBOLS)
    assert join(codec.subwords.scheme, [codec.symbols[i] for i in ids]) == word


@settings(derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck))
@given(words=st.lists(WORD | st.sampled_from(list(COUNTS)), max_size=8))
def test_every_word_has_its_own_span(codec, words):
    ids, lengths = codec.encode(words)
    alone = [codec.encode([word]).ids for word in words]
    assert lengths == list(map(len, alone)) and all(alone)
    assert ids == [i for word in alone for i in word]
    assert all(i >= UNKNOWN for i in ids)


@pytest.mark.parametrize("length", [1000, 100_000])
@pytest.mark.parametrize("max_tokens", [2, 7, 512])
def test_a_very_long_word_fits_the_model_in_parts(codec, length, max_tokens):
    small, word = DictionaryCodec(codec.subwords, codec.symbols, max_tokens), "wo" * (length // 2)
    texts, (ids, lengths), continuing = encode_in_parts([word], small)
    assert "".join(texts) == word and continuing == list(range(1, len(texts)))
    assert sum(lengths) == len(ids) and max(lengths) <= max_tokens


def test_all_of_a_long_word_is_read():
    codec = DictionaryCodec(NO_MERGES, [*CONTROL_SYMBOLS, "a@@", "b@@", "b", "x@@", "x", "c"], 4)
    ids = encode_in_parts(["a" + "b" * 2500 + "x" + "b" * 2500 + "c"], codec).encoded.ids
    assert "".join(codec.symbols[i][0] for i in ids) == "a" + "b" * 2500 + "x" + "b" * 2500 + "c"


def test_a_dictionary_of_decomposed_text_reads_both_spellings():
    codec = DictionaryCodec(NO_MERGES, [*CONTROL_SYMBOLS, "e@@", "\u0301"], 4)
    assert codec.encode(["é"]).ids == codec.encode(["e\u0301"]).ids == [4, 5]


def test_unknown_scripts_are_not_known(codec):
    assert codec.knows("l") and codec.knows("北") and not codec.knows("ཀ")


def test_a_dictionary_of_escaped_text_is_given_escaped_words():
    model = SubwordModel.learn(SUBWORD_NMT, {"&quot;": 9}, 9)
    assert DictionaryCodec(model, [*CONTROL_SYMBOLS, "&quot;"], 9).encode(['"']).ids == [4]
    assert DictionaryCodec(model, [*CONTROL_SYMBOLS, "&quot;", '"'], 9).encode(['"']).ids == [5]


def test_a_codec_can_be_sent_to_a_worker(codec):
    assert pickle.loads(pickle.dumps(codec)).encode(list(COUNTS)) == codec.encode(list(COUNTS))


def test_a_model_comes_back_from_its_file(model, tmp_path):
    (path := tmp_path / f"subwords{model.suffix}").write_bytes(model.content)
    assert SubwordModel.read(path) == model


def test_codes_saved_on_windows(tmp_path):
    (tmp_path / "codes").write_bytes(b"\xef\xbb\xbf#version: 0.2\r\na b\r\n\r\n")
    assert SubwordModel.read(tmp_path / "codes").splitter()("abc") == ["ab@@", "c"]


@pytest.mark.parametrize("counts", [{"a": 3, "b": 1}, {"ab": 1}])
def test_a_corpus_with_nothing_to_merge(counts):
    assert SubwordModel.learn(SUBWORD_NMT, counts, 10).splitter()("ab") == ["a@@", "b"]


def test_sentencepiece_without_words():
    with pytest.raises(InputError, match="cannot learn from these 0 words"):
        SubwordModel.learn(SENTENCEPIECE, {}, 10)


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.model", "", "not a sentencepiece model"),
        ("a.model", "a b\n", "not a sentencepiece model"),
        ("a.codes", "", "is empty"),
        ("a.codes", "a b\nthis is prose\n", "line 2: not subword-nmt codes"),
        ("a.codes", "#version: 0.3\na b\n", "line 1: .*version '0.3'"),
        ("a.codes", "#version:0.2\na b\n", "line 1: not subword-nmt codes"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        SubwordModel.read(tmp_path / name)


@pytest.mark.parametrize("scheme", [SUBWORD_NMT, SENTENCEPIECE])
def test_a_corpus_is_filtered_for_training_only_and_matches_its_dictionary(tmp_path, scheme):
    (tmp_path / "raw.en").write_text("low <unk> lower\n\none two three four five\nlow @@\n")
    (tmp_path / "raw.de").write_text("tief tiefer\nleer\nlang\ntief\n")
    options = CorpusOptions(
        LanguagePair("en", "de"),
        [Segmenter("whitespace", "en"), Segmenter("whitespace", "zh")],
        scheme,
        (20, 20),
        4,
    )
    splits = {split: [str(tmp_path / "raw")] for split in ("train", "valid")}
    write_subword_corpus(splits, options, str(tmp_path), str(tmp_path))

    train = (tmp_path / "train.en").read_text()
    split = SubwordModel.read(subword_file(str(tmp_path), "en")).splitter()
    assert train.splitlines()[1].split() == split("low") + split("@@")
    assert train.count("\n") == 2 and (tmp_path / "valid.en").read_text().count("\n") == 4
    dictionary = dict(line.split() for line in (tmp_path / "dict.en.txt").read_text().splitlines())
    assert dictionary == {piece: str(count) for piece, count in Counter(train.split()).items()}
    assert dictionary.keys().isdisjoint(CONTROL_SYMBOLS)
