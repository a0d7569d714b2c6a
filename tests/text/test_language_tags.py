"""One parser of language tags, for every command."""

import json

import pytest

from fairseq_qe import InputError
from fairseq_qe.text.languages import LanguagePair

CHINESE = ["我们今天不去山里。", "我的姐姐在车站附近工作。"]
OTHER = ["我们明天不去山里。", "我的姐姐在车站旁边工作。"]


@pytest.mark.parametrize(
    ("text", "source", "target"),
    [
        ("en-zh-CN", "en", "zh"),
        ("en-pt-BR", "en", "pt"),
        ("en-pt-br", "en", "pt"),
        ("pt-BR-en", "pt", "en"),
        ("en-US-zh-Hans-CN", "en", "zh"),
        ("eng_Latn-zho_Hans", "en", "zh"),
        ("en_XX-zh_CN", "en", "zh"),
        ("GER-cmn", "de", "zh"),
        ("en-iw", "en", "he"),
        ("ca-es", "ca", "es"),
        ("es-ar", "es", "ar"),
        ("de-de", "de", "de"),
        ("src-tgt", "src", "tgt"),
    ],
)
def test_a_pair_is_divided_and_its_languages_named(text, source, target):
    pair = LanguagePair.parse(text)
    assert (str(pair), pair.base()) == (text, (source, target))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pt-BR", "one locale"),
        ("pt-br", "one locale"),
        ("zh-CN", "one locale"),
        ("fr-CA", "one locale"),
        ("zh-Hans", "one locale"),
        ("en-cn", "'cn' is not a language code.* zh"),
        ("en-xx", "'xx' is not a language code"),
        ("en-fr-ca", "divides in two ways; write en-fr_ca or en_fr-ca"),
    ],
)
def test_a_lone_locale_and_an_unknown_code_are_errors(text, cause):
    with pytest.raises(InputError, match=cause):
        LanguagePair.parse(text)


@pytest.mark.parametrize("code", ["zho", "ZH", "cmn_Hans", "zh-CN"])
def test_equal_languages_give_equal_results_in_the_commands(cli, code, tmp_path):
    def results(language):
        words = cli(f"segment --lang {language} zh", zh=CHINESE, other=OTHER, en=["a", "b"]).out
        bleu = cli(f"compare -l en-{language} --mt zh --ref other --json").out
        assert cli(f"nbest -l en-{language} --src en --candidates zh --ref other --jobs 1 -o set").status == 0
        return words, bleu, (tmp_path / "set.tags").read_text()

    assert results(code) == results("zh")


@pytest.mark.parametrize("command", ["segment --lang cn zh", "compare -l en-cn --mt zh --ref zh"])
def test_an_unknown_code_is_an_error_in_the_commands(cli, command):
    done = cli(command, zh=CHINESE)
    assert done.status == 1 and "'cn' is not a language code" in done.err


@pytest.mark.parametrize(("language", "text"), [("bo", "ང་ཚོ་སློབ་གྲྭ་ལ་འགྲོ་གི་ཡིན།"), ("th", "ปีนี้เราจะไม่ไปเที่ยวภูเขา")])
def test_bleu_suits_a_script_without_spaces(cli, language, text):
    (system,) = json.loads(
        cli(f"compare -l en-{language} --mt mt --ref ref --json", mt=[text[:-4]], ref=[text]).out
    )
    assert 50 < system["bleu"]["score"] < 100


@pytest.mark.slow
def test_prepare_takes_a_region(cli, tmp_path):
    files = {"raw.en": ["two dogs", "three cats"], "raw.pt-BR": ["dois cães", "três gatos"]}
    assert cli("prepare -l en-pt-BR --train raw --valid raw -o bin", **files).status == 0
    assert (tmp_path / "bin/train.en-pt_BR.pt_BR.bin").exists()
