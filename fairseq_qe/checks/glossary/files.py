"""Reading a glossary from a file, whose ending tells its format."""

import os

from fairseq_qe.checks.glossary.entries import Glossary
from fairseq_qe.checks.glossary.sheets import read_text_table, read_workbook
from fairseq_qe.checks.glossary.tbx import read_tbx
from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import FilePath

MAX_GLOSSARY_BYTES = 200_000_000
_READERS = {
    ".csv": read_text_table,
    ".tsv": read_text_table,
    ".txt": read_text_table,
    ".xlsx": read_workbook,
    ".tbx": read_tbx,
    ".xml": read_tbx,
}


def read_glossary(path: FilePath) -> Glossary:
    name = os.fspath(path)
    reader = _READERS.get(os.path.splitext(name)[1].lower())
    if not reader:
        raise InputError(f"{name}: a glossary's name must end in one of {', '.join(_READERS)}")
    try:
        if os.path.getsize(name) > MAX_GLOSSARY_BYTES:
            raise InputError(f"{name}: is larger than a glossary's limit of {MAX_GLOSSARY_BYTES:,} bytes")
        entries = [entry for entry in reader(name) if entry]
    except OSError as error:
        raise InputError(f"{name}: {error.strerror or error}") from None
    if not entries:
        raise InputError(f"{name}: has no terms")
    return Glossary(entries, name)
