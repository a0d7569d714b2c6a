"""Which strings of a gettext catalogue count as right translations."""

import polib
import pytest
from mirrors import contents, write
from rated_corpora import convert, run_script

PO = r"""
msgid "Save"
msgstr "Sichern"

msgctxt "menu"
msgid "Save"
msgstr "Sichern"

msgid "Not translated"
msgstr ""

#, fuzzy
msgid "Out of date"
msgstr "Veraltet"

msgid "Two\nlines"
msgstr "Zwei\nZeilen"

msgid "%d cup"
msgid_plural "%d cups"
msgstr[0] "%d Tasse"
msgstr[1] "%d Tassen"

#~ msgid "Removed"
#~ msgstr "Entfernt"
"""
THREE_FORMS = 'msgid "cat"\nmsgid_plural "cats"\nmsgstr[0] "kot"\nmsgstr[1] "koty"\nmsgstr[2] "kotów"\n'


def test_current_strings_of_one_line_are_kept_once_under_their_base_language(tmp_path):
    locales = {"de": PO, "de_AT": 'msgid "Tomato"\nmsgstr "Paradeiser"\n', "en_GB": PO, "pl": THREE_FORMS}
    files = {f"shop/locale/{locale}/LC_MESSAGES/shop.po": text for locale, text in locales.items()}
    assert contents(convert("convert_catalogues.py", tmp_path, files)) == {
        "en-de/shop.src": "%d cup\n%d cups\nSave\nTomato\n",
        "en-de/shop.mt": "%d Tasse\n%d Tassen\nSichern\nParadeiser\n",
        "en-pl/shop.src": "cat\n",
        "en-pl/shop.mt": "kot\n",
    }


def test_a_compiled_catalogue_is_read_only_where_it_has_no_po_file(tmp_path):
    compiled = polib.pofile('msgid "Yes"\nmsgstr "Ja"\n').to_binary()
    write(tmp_path / "in/lab", {"no_NO/LC_MESSAGES/a.mo": compiled, "pl/LC_MESSAGES/a.mo": compiled})
    found = contents(convert("convert_catalogues.py", tmp_path, {"lab/pl/LC_MESSAGES/a.po": THREE_FORMS}))
    assert (found["en-nb/lab.mt"], found["en-pl/lab.mt"]) == ("Ja\n", "kot\n")


@pytest.mark.parametrize(("name", "content"), [("a.po", b'msgid "Yes"\nnonsense\n'), ("a.mo", b"x")])
def test_a_broken_catalogue_is_named(tmp_path, name, content):
    write(tmp_path / "in/shop/de/LC_MESSAGES", {name: content})
    (line,) = run_script("convert_catalogues.py", tmp_path / "in", tmp_path / "out").stderr.splitlines()
    assert f"LC_MESSAGES/{name}: " in line
