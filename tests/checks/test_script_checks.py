from itertools import count

import pytest

from fairseq_qe.checks.guards import SAMPLE_LINES, Guards, checked_words
from fairseq_qe.errors import InputError
from fairseq_qe.text.languages import LanguagePair


def numbered(text):
    return [f"{text} {number}" for number in range(12)]


ENGLISH, RUSSIAN = numbered("The train leaves at noon ."), numbered("Поезд уходит в полдень .")
CHINESE, RAW_CHINESE = numbered("火车 中午 从 CBD 出发 。"), numbered("火车中午从北京出发。")
TIBETAN, RAW_TIBETAN = numbered("ང་ཚོ་ སློབ་གྲྭ་ ལ་ འགྲོ་ གི་ ཡིན །"), numbered("ང་ཚོ་སློབ་གྲྭ་ལ་འགྲོ་གི་ཡིན།")


def check(langs, sources, translations, **options):
    rows = zip(sources, translations, strict=True)
    return Guards(LanguagePair.parse(langs), ["a.src", "a.mt"], **options).checked(rows)


@pytest.mark.parametrize(
    "langs, sources, translations, cause",
    [
        ("en-zh", ENGLISH, RAW_CHINESE, "a.mt: is raw Chinese text.*--tokenized"),
        ("zh-en", RAW_CHINESE, ENGLISH, "a.src: is raw Chinese text"),
        ("bo-zh", RAW_TIBETAN, CHINESE, "a.src: is raw Tibetan text"),
        ("en-zh", CHINESE, ENGLISH, "swapped"),
        ("zh-en", ENGLISH, CHINESE, "swapped"),
        ("bo-zh", CHINESE, TIBETAN, "swapped"),
        ("en-zh_TW", CHINESE[:5], ENGLISH[:5], "swapped"),
        ("en-zh", ENGLISH, RUSSIAN, "a.mt: is in Cyrillic script, but zh is written in Han"),
        ("en-de", RUSSIAN, ENGLISH, "a.src: is in Cyrillic script"),
    ],
)
def test_a_wrong_file_is_refused_before_any_row_is_given(langs, sources, translations, cause):
    with pytest.raises(InputError, match=cause):
        check(langs, sources, translations, tokenized=True)


@pytest.mark.parametrize(
    "langs, sources, translations",
    [
        ("en-zh", ENGLISH, CHINESE),
        ("bo-zh", TIBETAN, CHINESE),
        ("en-zh", ENGLISH, [*RAW_CHINESE[:1], *CHINESE[1:]]),
        ("en-zh", ENGLISH, [*RUSSIAN[:1], *CHINESE[1:]]),
        ("en-zh", [*CHINESE[:1], *ENGLISH[1:]], [*ENGLISH[:1], *CHINESE[1:]]),
        ("en-zh", ENGLISH[:1], RAW_CHINESE[:1]),
        ("en-zh", ENGLISH, ENGLISH),
        ("en-zh", ENGLISH, [""] * 12),
        ("en-zh", numbered("😀"), numbered("%")),
        ("en-ja", ENGLISH, numbered("ありがとう ござい ます")),
        ("en-tgt", ENGLISH, RUSSIAN),
        ("en-zh", [], []),
    ],
)
def test_odd_lines_copies_and_empty_lines_pass(langs, sources, translations):
    rows = list(zip(sources, translations, strict=True))
    assert list(check(langs, sources, translations, tokenized=True)) == rows


def test_raw_text_passes_unless_it_is_said_to_be_tokenised():
    assert len(list(check("en-zh", ENGLISH, RAW_CHINESE))) == 12


def test_a_script_that_the_model_cannot_read():
    with pytest.raises(InputError, match=r"a\.mt: is in Cyrillic script, which the model's vocabulary"):
        check("en-ru", ENGLISH, RUSSIAN, vocabularies=[[str.isascii, str.isascii]])
    assert len(list(check("en-ru", ENGLISH, RUSSIAN, vocabularies=[[str.isascii, str.isalpha]]))) == 12


def test_only_the_head_of_a_stream_is_read():
    numbers = count()
    check("en-zh", (f"cat {number}" for number in numbers), ("猫" for _ in count()))
    assert next(numbers) == SAMPLE_LINES


@pytest.mark.parametrize("raw, language", [(RAW_CHINESE, "Chinese"), (RAW_TIBETAN, "Tibetan")])
def test_raw_text_is_recognised_without_its_language(raw, language):
    with pytest.raises(InputError, match=f"b: is raw {language} text.*; cut it"):
        checked_words(zip(CHINESE, raw, strict=True), ["a", "b"], "cut it")
    rows = list(zip(TIBETAN, [raw[0], *ENGLISH[1:]], strict=True))
    assert list(checked_words(rows, ["a", "b"], "cut it")) == rows


def test_language_pairs():
    pair = LanguagePair.parse(" EN-zh_TW ")
    assert str(pair) == "EN-zh_TW" and pair.base() == ("en", "zh")


@pytest.mark.parametrize("text", ["en", "en_zh", "english-chinese", "en-zh-TW-x", ""])
def test_what_is_no_language_pair(text):
    with pytest.raises(InputError, match="not a language pair"):
        LanguagePair.parse(text)


def test_latin_names_do_not_make_another_script_readable():
    check = Guards(
        LanguagePair("en", "zh"), ["a", "b"], vocabularies=[[str.isascii, bool]], any_language=True
    )
    with pytest.raises(InputError, match="a: is in Tibetan script, which the model's vocabulary"):
        check.checked((line, "学习。") for line in numbered("Wales ཇ་འཐུང་བ་ཡིན།"))
