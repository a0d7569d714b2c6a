"""The rules together: whole lines, the config file, consistency, and text of any shape."""

import random
import subprocess
import sys
import time
import unicodedata

import pytest

from fairseq_qe import InputError
from fairseq_qe.checks.glossary.entries import GlossaryTerm
from fairseq_qe.checks.rules import RULES, Glossary, RuleConfig, Rules, finding_id, read_config
from fairseq_qe.checks.rules.config import KINDS
from fairseq_qe.formats.segment import Segment
from fairseq_qe.imports import collector_paused
from fairseq_qe.text.languages import LanguagePair

GERMAN = LanguagePair("en", "de")
WRONG = Segment("Take 8 %s", "Nimm 3")
WORDS = """
    0 1 5 12 000 2024 ٣ ༥ ５ ½ ² . , : - / ' % $ € # @ { } ( ) < > & ; = ` ** ]( İ ß \u0301 万 千 五 点 半
    s d m km pm million two hundred May %s %1 {a} <b> </b> http:// a.com 世纪 年代 折 file Datei
"""
PIECES = [*WORDS.split(), " ", " ", " ", "\t", "\xa0", "{n, plural, ", "other {", "9" * 30, '<a href="']
REPEATED = "1|1 |1,|1 km |two |1万|{|{a}|%s|<|<a |<b>|a.|a@|http://a)| |file |{n,plural,other{"
TERMS = [
    GlossaryTerm("source", "file"),
    GlossaryTerm("target", "Akte"),
    GlossaryTerm("target", "Datei", "forbidden"),
]


def kinds(segment, rules=None, langs=GERMAN):
    return [f"{found.severity} {found.kind}" for found in (rules or Rules()).find(segment, langs)]


def config(tmp_path, text):
    (tmp_path / "rules.toml").write_text(text)
    return read_config(tmp_path / "rules.toml")


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("Take 8 %s", " ", ["critical empty"]),
        ("Save the file.", "Save the file.", ["major untranslated"]),
        (
            "Handbook of North American Indians.",
            "Handbook of North American Indians.",
            ["minor untranslated"],
        ),
        ("Microsoft Word", "Microsoft Word", []),
        ("{first} {last}.", "{first} {last}.", []),
        ("Save the file before you leave.", "Сохраните файл перед уходом.", ["critical language"]),
    ],
)
def test_whole_lines(source, translation, expected):
    assert kinds(Segment(source, translation)) == expected


def test_a_copy_is_right_between_variants_of_a_language():
    assert kinds(Segment("Save the file.", "Save the file."), langs=LanguagePair("en-US", "en-GB")) == []


def test_a_rule_reports_only_its_worst_fifty():
    segment = Segment("x " + "<br>" * 60 + "<b>", "y")
    assert sorted(kinds(segment)) == ["major markup"] + ["minor markup"] * 49


def test_a_config_can_name_every_rule():
    assert set(KINDS) == set(RULES) - {"blank"} | {"inconsistent"}


def test_a_config_turns_a_rule_off_and_changes_a_severity(tmp_path):
    assert kinds(WRONG) == ["critical number", "critical placeholder"]
    rules = Rules(config(tmp_path, 'off = ["number"]\n[severity]\nplaceholder = "minor"\n'))
    assert kinds(WRONG, rules) == ["minor placeholder"]


def test_an_id_silences_one_finding_until_its_text_changes(tmp_path):
    name = finding_id(WRONG, Rules().find(WRONG, GERMAN)[0])
    rules = Rules(config(tmp_path, f'ignore = ["{name}"]'))
    assert kinds(WRONG._replace(line=7), rules) == ["critical placeholder"]
    assert kinds(WRONG._replace(translation="Nimm 4"), rules) == ["critical number", "critical placeholder"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("off = [", "is not TOML"),
        ("of = []", "there is no setting 'of'; choose from off, ignore, severity"),
        ('off = "url"', "off: expected a list of strings"),
        ('off = ["numbers"]', "off: there is no rule 'numbers'; choose from empty,"),
        ('ignore = ["12"]', "ignore: '12' is not a finding's id"),
        ('severity = "minor"', "severity: expected a table"),
        ('[severity]\nurl = ["minor"]', "severity.url: there is no severity"),
        ('[severity]\noff = ["url"]', "move off above the line"),
    ],
)
def test_a_mistake_in_a_config_is_one_line(tmp_path, text, problem):
    with pytest.raises(InputError, match=rf"^\S+rules\.toml.*{problem}.*$"):
        config(tmp_path, text)


def test_one_source_in_two_ways_is_found_at_the_later_one():
    check = Rules().consistency()
    texts = [("Save", "Speichern"), ("Open", "Öffnen"), ("Save", " Speichern"), ("Save", "Sichern")]
    found = [check.find(Segment(*pair, line), GERMAN) for line, pair in enumerate(texts, 1)]
    message = "line 1 has the same source, and another translation"
    assert found == [[], [], [], [("mt", 0, 7, "minor", "inconsistent", "rule", message)]]
    assert check.find(Segment("Save", "Retten"), GERMAN, context="game") == []
    assert check.find(Segment("Save", "Enregistrer"), LanguagePair("en", "fr")) == []
    assert check.find(Segment("Save", "Retten", other_sources=("Saves",)), GERMAN) == []


def test_consistency_can_be_turned_off():
    check = Rules(RuleConfig(off=frozenset(["inconsistent"]))).consistency()
    assert [check.find(Segment("Save", text), GERMAN) for text in ("Speichern", "Sichern")] == [[], []]


@pytest.mark.parametrize("langs", ["en-de", "zh-en", "en-tr", "ja-sw", "src-tgt"])
@pytest.mark.parametrize("tokenized", [False, True])
def test_any_text_gives_sound_spans_and_agrees_with_itself(langs, tokenized):
    chance, pair = random.Random(langs), LanguagePair.from_name(langs)
    rules = Rules(glossary=Glossary([TERMS]), any_language=True, tokenized=tokenized)
    plain_rules = Rules(any_language=True, tokenized=tokenized)
    for _ in range(200):
        pieces = chance.choices(PIECES, k=chance.randint(1, 12))
        changed = [piece if chance.random() < 0.8 else chance.choice(PIECES) for piece in pieces]
        segment = Segment("x " + "".join(pieces), "".join(changed))
        for found in rules.find(segment, pair):
            text = segment.texts[found.side == "mt"]
            stretch = text[found.start : found.end]
            assert 0 <= found.start < found.end <= len(text) and stretch == stretch.strip(), segment
            assert "\n" not in found.message
        copy = Segment(segment.source, segment.source)
        assert plain_rules.find(copy, LanguagePair(pair.source, pair.source)) == [], copy


@pytest.mark.parametrize("piece", REPEATED.split("|"))
def test_time_is_linear_in_a_lines_length(piece):
    rules = Rules(glossary=Glossary([TERMS]), any_language=True, tokenized=True)

    def seconds(length):
        text = piece * (length // len(piece))
        segment = Segment(
            f"x {text} 7", "y " + text.replace("1", "3").replace("a}", "b}").replace("b>", "i>")
        )
        start = time.process_time()
        rules.find(segment, GERMAN)
        return time.process_time() - start

    seconds(20)
    with collector_paused():
        assert seconds(12_000) < 30 * seconds(1_000) + 0.1


def test_importing_the_rules_loads_no_large_library():
    code = "import sys, fairseq_qe.checks.rules; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "numpy", "openpyxl", "lxml"} & set(loaded.split())


def test_decomposed_accents_give_the_same_findings_at_their_own_places():
    source, translation = "Two tired doctors need 8 chairs.", "Fünf müde Ärzte brauchen 3 Stühle."
    found = []
    for form in ("NFC", "NFD"):
        text = unicodedata.normalize(form, translation)
        findings = Rules().find(Segment(source, text), LanguagePair("en", "de"))
        found.append(
            [unicodedata.normalize("NFC", text[one.start : one.end]) for one in findings if one.side == "mt"]
        )
    assert found[0] == found[1] and "3" in found[0]
