"""Placeholders, tags and addresses must come through a translation."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe.checks.rules import Rules
from fairseq_qe.checks.syntax.placeholders import find_placeholders
from fairseq_qe.formats.segment import Segment
from fairseq_qe.text.languages import LanguagePair

FILES = "{n, plural, one {# file} other {# files}}"
GENDER = "{who, select, female {her} other {their}} {thing}"
PLACEHOLDERS = st.lists(
    st.sampled_from(
        ["%(a)s", "%(b).2f", "%1$s", "%2$d", "{0}", "{c}", "{d:>5}", "{{ e }}", "${f}", "%{g}", "$HOME"]
    ),
    min_size=1,
    unique=True,
)


def summary(source, translation, langs="en-de", tokenized=False, other_sources=()):
    segment = Segment(source, translation, other_sources=other_sources)
    texts = {"src": source, "mt": translation}
    return [
        f"{found.severity} {found.kind} {found.side} {texts[found.side][found.start : found.end]}"
        for found in Rules(tokenized=tokenized).find(segment, LanguagePair.parse(langs))
    ]


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("%s has %d files", "%2$d Dateien hat %1$s", []),
        ("{} of {}", "{1}: {0}", []),
        ("Hi {{name}}", "Hallo {{ name }}", []),
        ("50% off, 100%% sure", "50 % Rabatt, 100%% sicher", []),
        ("%b %d, %Y", "%d.%m.%Y", []),
        ("Hi %s", "Hallo % s", ["critical placeholder mt % s"]),
        ("Hi %s", "Hallo ％s", ["critical placeholder mt ％s"]),
        ("Hi %s", "Hallo %d", ["critical placeholder mt %d"]),
        ("Hi %s", "Hallo", ["critical placeholder src %s"]),
        ("Hi", "Hallo %s", ["critical placeholder mt %s"]),
        ("Hi %1", "Hallo %2", ["critical placeholder mt %2"]),
        ("Hi {name}", "Hallo {Name}", ["critical placeholder mt {Name}"]),
        ("Hi ${name}", "Hallo $ {name}", ["critical placeholder mt $ {name}"]),
        ("{a}, oh {a}", "Ach {a}", ["minor placeholder src {a}"]),
        ("%s has %d files", "%d Dateien hat %s", ["critical placeholder mt %d"]),
        (FILES, "{n, plural, =0 {keine} one {eine Datei} other {# Dateien}}", []),
        (FILES, "{n, plural, eins {# Datei} other {# Dateien}}", ["critical placeholder mt eins {"]),
        (FILES, "{n, plural, one {# Datei}}", ["critical placeholder mt {n, plural,"]),
        (FILES, "{n, plural, one {# Datei} other {# Dateien}", ["critical placeholder mt {n, plural,"]),
        (FILES, "{n, plural, one {Datei} other {Dateien}}", ["critical placeholder src #"]),
        (GENDER, "{who, select, female {ihr} other {deren}} {thing}", []),
        (GENDER, "{who, select, Frau {ihr} other {deren}} {thing}", ["critical placeholder mt Frau {"]),
        ("<no title>", "<kein Titel>", []),
        ('<a href="/x" title="Go">Go</a>', "<a title='Los' href='/x'>Los</a>", []),
        ('<g id="1">A</g> <g id="2">B</g>', '<g id="2">C</g> <g id="1">D</g>', []),
        ('Go<x id="2"/>', "Los", ['major markup src <x id="2"/>']),
        ('Go<ph id="1"/>', 'Los<ph id="2"/>', ['major markup mt <ph id="2"/>']),
        ("<b>Go</b>", "</b>Los<b>", ["major markup mt </b>"]),
        ("<b>Go</b>", "<b>Los</ b>", ["major markup mt </ b>"]),
        ("Go<br>on", "Weiter", ["minor markup src <br>"]),
        ("**Go**", "**Los*", ["major markup mt **"]),
        ("See https://example.com/a?b=1.", "Siehe (https://example.com/a?b=1).", []),
        ("See https://example.com/a%20d", "Siehe https://example.com/a%20d", []),
        ("See https://example.com/1", "Siehe https://example.com/2", ["major url mt https://example.com/2"]),
        ("See example.com/en/a", "Siehe example.com/de/a", ["minor url mt example.com/de/a"]),
        ("Ask help@example.com", "Frag uns", ["major url src help@example.com"]),
    ],
)
def test_findings(source, translation, expected):
    assert summary(source, translation) == expected


def test_a_language_has_the_plural_forms_that_it_needs():
    russian = "{n, plural, one {# файл} few {# файла} many {# файлов} other {# файла}}"
    assert summary(FILES, russian, "en-ru") == summary(FILES, "{n} 个文件", "en-zh") == []


@pytest.mark.parametrize(
    ("langs", "source", "other", "translation", "expected"),
    [
        ("en-zh", "One file", "%d files", "%d 个文件", []),
        ("en-zh", "1 file", "%d files", "%d 个文件", []),
        ("en-zh", "One file", "%d files", "%s 个文件", ["critical placeholder mt %s"]),
        ("en-zh", "%d file", "%d files", "文件", ["critical placeholder src %d"]),
        ("en-de", "%d file", "%d files", "eine Datei", ["minor placeholder src %d"]),
        ("en-de", "%d files", "%d file", "Dateien", ["critical placeholder src %d"]),
        ("en-de", "%d files", "One file", "Dateien", ["critical placeholder src %d"]),
        ("en-ar", "%d files", "%d file", "ملفان", ["minor placeholder src %d"]),
    ],
)
def test_a_plural_form_is_judged_by_all_its_sources(langs, source, other, translation, expected):
    assert summary(source, translation, langs, other_sources=(other,)) == expected


def test_a_tokenisers_spaces_break_nothing():
    source, translation = (
        "Hi %s , <b> see </b> https://example.com/a",
        "Hallo % s , < b > da < / b > https : / / example.com / a",
    )
    assert summary(source, translation, tokenized=True) == []
    assert {text.split()[1] for text in summary(source, translation)} == {"placeholder", "markup", "url"}


@given(PLACEHOLDERS)
def test_the_parser_finds_each_placeholder_whole(pieces):
    text = " und ".join(pieces)
    assert [text[slice(*found.span)] for found in find_placeholders(text)] == pieces


@given(PLACEHOLDERS, st.randoms(use_true_random=False))
def test_named_placeholders_may_move_and_may_not_go(pieces, chance):
    source, moved = "Hi " + " ".join(pieces), chance.sample(pieces, len(pieces))
    assert summary(source, "Hallo " + " ".join(moved)) == []
    assert summary(source, "Hallo " + " ".join(moved[1:])) == [f"critical placeholder src {moved[0]}"]
