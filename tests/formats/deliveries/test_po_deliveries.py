"""gettext's PO files."""

import polib
import pytest
from delivery_files import WRONG, annotated, read, saved, texts

from fairseq_qe import InputError
from fairseq_qe.text.languages import LanguagePair

ENTRIES = r"""
# The translator's.
#. The programmer's.
#, c-format, fuzzy
#| msgid "Opened"
msgctxt "menu"
msgid "Open"
msgstr ""
"Auf \"x\"\n"
"zu"

#, fuzzy
#~ msgid "Old"
#~ msgstr "Alt"
msgid "Open"
msgstr ""
"""


def header(*fields):
    return 'msgid ""\nmsgstr ""\n' + "".join(f'"{field}\\n"\n' for field in fields)


def test_contexts_and_fuzzy_obsolete_and_untranslated_entries(tmp_path):
    first, second = read(saved(tmp_path / "a.po", header("Language: de") + ENTRIES))
    assert (first.id, first.line, first.texts) == ("1", 11, ("Open", 'Auf "x"\nzu'))
    assert first.other_columns == (("context", "menu"), ("state", "fuzzy"))
    assert (second.id, second.texts, second.other_columns) == ("2", ("Open", ""), ())


@pytest.mark.parametrize(
    ("formula", "sources"),
    [
        ("n != 1", ["One file", "%d files"]),
        ("0", ["%d files"]),
        ("n==0 ? 0 : n==1 ? 1 : 2", ["%d files", "One file", "%d files"]),
        ("EXPRESSION", ["One file", "%d files"]),
    ],
)
def test_each_plural_form_has_the_source_for_its_number(tmp_path, formula, sources):
    forms = "".join(f'msgstr[{form}] "x"\n' for form in range(len(sources)))
    text = header(f"Plural-Forms: nplurals={len(sources)}; plural={formula};")
    segments = read(saved(tmp_path / "a.po", f'{text}msgid "One file"\nmsgid_plural "%d files"\n{forms}'))
    assert [(segment.id, segment.source) for segment in segments] == [
        (f"1[{form}]", source) for form, source in enumerate(sources)
    ]
    assert all({segment.source, *segment.other_sources} == {"One file", "%d files"} for segment in segments)


@pytest.mark.parametrize(
    ("fields", "given", "expected"),
    [
        (["Language: pt_BR.UTF-8"], None, ("en", "pt-BR")),
        (["Language: sr_RS@latin", "X-Source-Language: de"], None, ("de", "sr-Latn-RS")),
        (["Language: "], None, None),
        (["Language: it"], LanguagePair("fr", "de"), ("fr", "it")),
    ],
)
def test_languages_of_a_catalogue(tmp_path, fields, given, expected):
    assert read(saved(tmp_path / "a.po", header(*fields) + ENTRIES), langs=given)[0].langs == expected


def test_a_header_without_its_keywords_is_read(tmp_path):
    assert read(saved(tmp_path / "a.po", '"Language: fr\\n"\n' + ENTRIES))[0].langs == ("en", "fr")


def test_notes_are_translators_comments_in_the_files_charset(tmp_path):
    text = header("Content-Type: text/plain; charset=windows-1251") + ENTRIES.replace("Auf", "Да")
    path = saved(tmp_path / "a.po", text, "cp1251")
    copy = annotated(path, [WRONG, WRONG._replace(findings=[], quality=None)])
    assert [entry.tcomment for entry in polib.pofile(str(copy))] == [
        "The translator's.\nfairseq-qe: reject, quality 41.5. "
        "critical number at 'Да': not \"8\" & <3>, \\u597d",
        "",
        "fairseq-qe: reject.",
    ]
    assert texts(copy) == texts(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('msgid "a"\nmsgstr "b\n', "line 2: expected msgid, msgstr or the like"),
        ('msgid "a"\nmsgstr "b "c""\n', "line 2: expected msgid, msgstr or the like"),
        ('msgid "a"\nmsgid "b"\n', "line 2: expected msgstr or msgid_plural, found msgid"),
        ('msgid "a"\n', "line 1: .* found the end of the file"),
        ('msgid "a"\nmsgstr "b"\nmsgstr "c"\n', "line 3: expected msgid or msgctxt, found msgstr"),
        ('msgid "a"\nmsgstr "b"\n# c\n"d"\n', "line 4: .* found a text without a keyword"),
        ('msgid "a"\nmsgstr "\xe9"\n', "line 2: not utf-8 text"),
        (f'msgid "a"\nmsgstr "{"b" * 100_001}"\n', "line 2: longer than the limit"),
    ],
    ids=range(8),
)
def test_mistakes_in_a_catalogue(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"a\.po, {message}"):
        read(saved(tmp_path / "a.po", text, "latin-1"))
