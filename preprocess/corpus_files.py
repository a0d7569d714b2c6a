"""Reading a corpus's files as published, and writing its lines as data sets."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from script import write_rows

from fairseq_qe.errors import InputError

_BREAKS = re.compile("[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")


def one_line(text: str) -> str:
    """The text with a space for each tab and line separator, so that offsets into it still hold."""
    return _BREAKS.sub(" ", text)


def find_files(folder: Path, pattern: str) -> list[Path]:
    """The files under the folder that match, in order. There must be one."""
    paths = sorted(folder.glob(pattern))
    if not paths:
        raise InputError(f"{folder}: found no {pattern}")
    return paths


@contextmanager
def expecting(layout: str, place: object) -> Iterator[None]:
    """Turn a missing field or a value of the wrong type into one line that names the place."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{place}: not {layout} ({type(error).__name__}: {error})") from None


def read_json(path: Path) -> Any:
    with expecting("JSON", path):
        return json.loads(path.read_bytes())


def write_set(prefix: Path, suffixes: Sequence[str], rows: Iterable[Mapping[str, str]]) -> None:
    """Write ``PREFIX.SUFFIX`` for each suffix, from rows that have a cell under each."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    cells = ([one_line(row[suffix]) for suffix in suffixes] for row in rows)
    write_rows(cells, [f"{prefix}.{suffix}" for suffix in suffixes])
