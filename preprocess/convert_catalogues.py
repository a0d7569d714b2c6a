#!/usr/bin/env python3
"""Turn programs' gettext catalogues into English interface strings with their translations."""

import argparse
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import polib
from corpus_files import expecting, find_files, one_line, write_set
from script import run

from fairseq_qe.errors import InputError
from fairseq_qe.io.output import new_folder
from fairseq_qe.text.languages import base_language, names_a_language

# JupyterLab files Bokmål under Norwegian as a whole.
_CODES = {"no": "nb"}


def find_catalogues(folder: Path) -> list[Path]:
    """Every .po file, and the compiled .mo files that come without one, as JupyterLab's do."""
    paths = find_files(folder, "**/LC_MESSAGES/*.[mp]o")
    return [path for path in paths if path.suffix == ".po" or not path.with_suffix(".po").exists()]


def language_of(path: Path) -> str | None:
    """The base language of ``LOCALE/LC_MESSAGES/FILE``, unless it is English or unknown."""
    code = re.split("[-_@.]", path.parent.parent.name)[0]
    if not names_a_language(code) or code == "en":
        return None
    return _CODES.get(code) or (code if len(code) == 2 else base_language(code))


def read_pairs(path: Path) -> Iterator[tuple[str, str]]:
    """Yield the strings of one line that have a current translation."""
    with expecting("a gettext catalogue", path):
        try:
            catalogue = polib.pofile(str(path)) if path.suffix == ".po" else polib.mofile(str(path))
        except (OSError, struct.error) as error:
            raise InputError(f"{path}: {error}") from None
    for entry in catalogue.translated_entries():
        pairs = [(entry.msgid, entry.msgstr)]
        if forms := entry.msgstr_plural:
            pairs = [(entry.msgid, forms.get(0, ""))]
            if len(forms) == 2:  # With more forms, no one of them stands for the English plural.
                pairs.append((entry.msgid_plural, forms.get(1, "")))
        for pair in pairs:
            if all(text.strip() and len(text.splitlines()) == 1 and "\n" not in text for text in pair):
                yield one_line(pair[0]), one_line(pair[1])


def write_program(folder: Path, out: Path) -> None:
    translations: dict[str, set[tuple[str, str]]] = defaultdict(set)
    for path in find_catalogues(folder):
        if language := language_of(path):
            translations[language].update(read_pairs(path))
    for language, pairs in translations.items():
        if pairs:
            rows = ({"src": english, "mt": translation} for english, translation in sorted(pairs))
            write_set(out / f"en-{language}" / folder.name, ("src", "mt"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="has a folder NAME for each program")
    parser.add_argument("out", metavar="OUT", help="a new folder, for en-XX/NAME.{src,mt}")
    args = parser.parse_args()
    programs = sorted(path for path in args.folder.iterdir() if path.is_dir())
    if not programs:
        raise InputError(f"{args.folder}: expected a folder for each program, and found none")
    with new_folder(args.out) as out:
        for program in programs:
            write_program(program, Path(out))


if __name__ == "__main__":
    run(main)
