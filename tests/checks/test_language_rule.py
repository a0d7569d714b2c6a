"""What the language rule leaves alone, and what it finds."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe.checks.rules import LANGUAGE, find_faults
from fairseq_qe.formats.segment import Segment
from fairseq_qe.text.languages import LanguagePair


def is_flagged(langs, source, translation):
    return bool(find_faults(Segment(source, translation), LanguagePair.parse(langs), [LANGUAGE]))


@pytest.mark.parametrize(
    ("langs", "source", "translation"),
    [
        ("en-de", "Save", "Speichern"),
        ("en-de", "OK", "OK"),
        ("en-de", "Rio de Janeiro, São Paulo, Belo Horizonte", "Rio de Janeiro, São Paulo, Belo Horizonte"),
        ("zh-en", "张伟、李娜和王芳", "Zhang Wei, Li Na and Wang Fang"),
        ("en-de", "git commit --amend --no-edit", "git commit --amend --no-edit"),
        ("en-zh", "pip install numpy scipy pandas", "pip install numpy scipy pandas"),
        ("en-zh", "Run sudo apt install the package", "运行 sudo apt install the package"),
        ("en-ru", "See https://example.org/a/very/long/path", "См. https://example.org/a/very/long/path"),
        (
            "en-de",
            "<b>%(count)s</b> {user_name}",
            '<span class="very important note">%(count)s</span> {user_name}',
        ),
        ("en-de", 'He sang "I want to hold your hand".', 'Er sang "I want to hold your hand".'),
        ("en-ja", "Simplified Chinese", "簡体字中国語"),
        ("en-zh", "The cat sleeps on the sofa all day.", "這隻貓整天都在沙發上睡覺。"),
        ("en-nb", "We will not travel this winter.", "Vi skal ikke reise til fjellet i vinter."),
        ("en-sr", "We will not travel this winter.", "Ove zime nećemo putovati na planinu."),
        ("en-sr", "He moved this summer.", "Oвoг лeтa сe прeсeлиo у нoви стaн пoрeд рeкe."),
        ("en-ko", "The president of Korea came.", "大韓民國 대통령이 어제 서울에 왔습니다."),
        ("en-gsw", "We will not travel this winter.", "Mir gönd de Winter nöd i d Berge."),
    ],
)
def test_names_code_labels_and_close_languages_are_left_alone(langs, source, translation):
    assert not is_flagged(langs, source, translation)


@pytest.mark.parametrize(
    ("langs", "translation"),
    [
        ("en-es", "As crianças brincavam no jardim quando começou a chover."),
        ("en-pt-BR", "Los niños jugaban en el jardín cuando empezó a llover."),
        ("en-de", "De kinderen speelden in de tuin toen het begon te regenen."),
        ("en-ru", "Діти гралися в саду, коли почався дощ."),
        ("en-zh", "子供たちが庭で遊んでいると、雨が降り始めました。"),
        ("en-zh", "Die Kinder spielten im Garten, als es zu regnen begann."),
        ("en-de", "孩子们在花园里玩。"),
        ("en-de", "The children were playing in the garden when it started to rain."),
    ],
)
def test_a_sentence_in_another_language_is_found(langs, translation):
    assert is_flagged(langs, "The children were playing in the garden when it started to rain.", translation)


@given(st.text(), st.text(), st.sampled_from(["en-de", "zh-ru", "en-bo", "src-tgt", "en-sr-Latn"]))
def test_any_text_is_judged_the_same_with_spaces_around_it(source, translation, langs):
    assert is_flagged(langs, source, translation) == is_flagged(langs, source, f" {translation} ")
