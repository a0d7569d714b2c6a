"""A line in another language never wins and is not kept, whatever the model makes of it."""

import json
from itertools import cycle
from unittest import mock

import pytest
import torch

import fairseq_qe
from fairseq_qe import InputError
from sentences import ENGLISH, FRENCH, GERMAN
from support import fairseq, lines, write


@pytest.fixture
def short_lines_win(model):
    """Makes every model prefer fewer words, so that a test can choose which line the model likes."""
    network = type(model.ensemble.members[0].network)
    with mock.patch.object(network, "forward", lambda _, batch: {"hter": batch["mt_words"] / 100}):
        yield


def longer(texts):
    return [f"{text} Das ist so, und das bleibt auch so." for text in texts]


def test_rerank_prefers_the_target_language_and_names_the_file(
    cli, trained, short_lines_win, caplog, tmp_path
):
    command = f"rerank -m {trained.path} --src en --candidates french german --qe-out scores"
    assert cli(command, en=ENGLISH, french=FRENCH, german=longer(GERMAN)).lines == longer(GERMAN)
    assert "french: is in the language fr, not de" in caplog.text and "german:" not in caplog.text
    best, worst = json.loads(lines(tmp_path / "scores")[0])["candidates"]
    assert "faults" not in best and worst["faults"] == ["the translation is in the language fr"]
    assert cli(f"{command} --any-language").lines == FRENCH


def test_one_right_file_among_many_wrong_ones_is_enough(cli, trained):
    command = f"rerank -m {trained.path} --src en --candidates {'french ' * 19} german"
    assert cli(command, en=ENGLISH, french=FRENCH, german=GERMAN).lines == GERMAN


def test_python_prefers_the_target_language(model):
    rankings = model.rerank(ENGLISH, zip(FRENCH, GERMAN, strict=True))
    assert [ranking.best for ranking in rankings] == GERMAN


def test_the_hook_prefers_the_target_language(corpus, predictor, trained, tmp_path, short_lines_win):
    hypotheses = cycle([FRENCH[1], longer(GERMAN)[1]])
    options = f"{corpus.bin} --task translation_qe_rerank --path {predictor} --gen-subset valid --beam 2"
    options += f" --max-len-b 3 --qe-model {trained.path} --qe-source {corpus.folder}/parallel/valid.en"
    with (
        mock.patch("fairseq_qe.plugin.rerank_task.RerankTask._decode", side_effect=hypotheses),
        mock.patch("fairseq_qe.plugin.rerank_task.check_symbols"),
    ):
        fairseq("generate", f"{options} --qe-out {tmp_path}/out")
    assert {json.loads(row)["candidates"][0]["text"] for row in lines(tmp_path / "out")} == {
        longer(GERMAN)[1]
    }


@pytest.mark.parametrize("by", ["hter", "da"])
def test_compare_ranks_another_language_last(cli, trained, by):
    command = f"compare -m {trained.path} --src en --mt french copied german --by {by} --json"
    systems = json.loads(cli(command, en=ENGLISH, french=FRENCH, copied=ENGLISH, german=GERMAN).out)
    assert [system[by]["rank"] for system in systems] == [3, 2, 1]


@pytest.mark.parametrize("rule", ["--keep 50%", "--keep 100%", "--threshold 1"])
def test_filter_keeps_no_line_in_another_language(cli, trained, tmp_path, rule):
    done = cli(
        f"filter -m {trained.path} --src s --mt t {rule} -o best --rejected rest",
        s=ENGLISH * 2,
        t=FRENCH + GERMAN,
    )
    assert (done.status, lines(tmp_path / "best.de"), lines(tmp_path / "rest.de")) == (0, GERMAN, FRENCH)


@pytest.mark.parametrize("command", ["score", "filter --keep 1 -o out"])
@pytest.mark.parametrize(
    ("sources", "translations", "message"),
    [(ENGLISH, FRENCH, "t: is in the language fr, not de"), (GERMAN, ENGLISH, "the sides are swapped")],
)
def test_a_whole_file_is_named_unless_the_guards_are_off(
    cli, trained, command, sources, translations, message
):
    command += f" -m {trained.path} --src s --mt t"
    refused = cli(command, s=sources, t=translations)
    assert (
        (refused.status, refused.out) == (1, "") and message in refused.err and "--no-guards" in refused.err
    )
    assert cli(f"{command} --no-guards").status == 0


def test_python_can_turn_the_guards_off(trained, model):
    with pytest.raises(InputError, match=r"guards=False"):
        model.score(ENGLISH, FRENCH)
    assert len(fairseq_qe.load(trained.path, guards=False).score(ENGLISH, FRENCH)) == len(ENGLISH)


@pytest.fixture(scope="module")
def many_languages(slim, tmp_path_factory):
    checkpoint, path = torch.load(slim.checkpoint), tmp_path_factory.mktemp("languages") / "model.pt"
    checkpoint["task_state"]["fairseq_qe"]["other_languages"] = ["en", "zh", "ru", "he", "hi", "pt", "tl"]
    torch.save(checkpoint, path)
    return fairseq_qe.load(path)


@pytest.mark.parametrize(
    ("langs", "sources", "translations"),
    [
        ("zh-en", ["iPhone 15 Pro"], ["iPhone 15 Pro 手机"]),
        ("zh-en", ["这只猫整天在沙发上睡觉。"], ["Кошка весь день спит на диване."]),
        ("en-de", ENGLISH[:2], ["Дверь открыта настежь.", "Моя сестра работает в пекарне."]),
        ("en-ru", [f"{n}.5 GB" for n in range(12)], [f"{n},5 GB" for n in range(12)]),
        ("en-ru", [f"Model {n}" for n in range(12)], [f"Tesla Model {n}" for n in range(12)]),
    ],
)
def test_a_few_odd_lines_and_files_without_running_text_are_scored(
    many_languages, langs, sources, translations
):
    assert len(many_languages.score(sources, translations, langs)) == len(sources)


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("en-zh-CN", "en-zh"),
        ("en-pt-BR", "en-pt"),
        ("eng_Latn-zho_Hans", "en-zh"),
        ("en-iw", "en-he"),
        ("en-hi_Latn", "en-hi"),
        ("ENG-ger", "en-de"),
        ("en-fil", "en-tl"),
    ],
)
def test_equal_languages_give_equal_estimates(many_languages, typed, plain):
    pair = ["two dogs."], ["zwei Hunde 我们的狗。"]
    assert many_languages.score(*pair, typed) == many_languages.score(*pair, plain)


def test_romanised_hindi_is_expected_in_latin_letters(many_languages):
    romanised = [f"mere paas {n} kitaaben hain aur main unhen roz padhta hoon" for n in range(6)]
    assert len(many_languages.score(ENGLISH, romanised, "en-hi_Latn")) == 6


def test_clean_expects_the_stated_script(cli, tmp_path):
    write(tmp_path / "raw.en", ENGLISH)
    write(
        tmp_path / "raw.hi-Latn",
        [f"mere paas {n} kitaaben hain aur main unhen padhta hoon" for n in range(6)],
    )
    assert cli("clean -l en-hi-Latn --train raw -o out").status == 0
    assert len(lines(tmp_path / "out/train.hi-Latn")) == 6


def test_short_labels_show_a_files_script(cli, slim):
    english = ["Yes", "No", "File", "View", "Help", "Exit"]
    russian = ["Да", "Нет", "Файл", "Вид", "Справка", "Выход"]
    command = f"score -m {slim.path} --src en --mt de"
    assert "de: is in Cyrillic script" in cli(command, en=english, de=russian).err
    # A menu of languages names each in its own script.
    own_names = ["Русский", "Українська", "Български", "Ελληνικά", "Македонски", "Қазақша"]
    german = ["Ja", "Nein", "Datei", "Ansicht", "Hilfe", "Beenden"]
    names = ["Russian", "Ukrainian", "Bulgarian", "Greek", "Macedonian", "Kazakh"]
    assert cli(command, en=english + names, de=german + own_names).status == 0
