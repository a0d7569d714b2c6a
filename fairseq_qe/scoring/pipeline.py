"""How an ensemble reads one language pair's text: what it refuses, and how it cuts words."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import TypeVar

from fairseq_qe.checks.guards import ScriptCheck
from fairseq_qe.errors import InputError
from fairseq_qe.scoring.torch_backend import Runner, Words
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.segmenters import default_segmenter, load_segmenter, stored_segmenter

logger = logging.getLogger(__name__)

T = TypeVar("T")
Row = Sequence[str]

# Lines are sorted into batches within a chunk of about this many characters. It bounds the memory.
_CHUNK_CHARS = 150_000


class Reading:
    """Every model must know the pair. Words come from the first one's segmenters, or the ``given``."""

    def __init__(
        self, runners: Sequence[Runner], langs: str | None, tokenized: bool, given: Sequence[str | None]
    ) -> None:
        self._runners, self._tokenized = runners, tokenized
        self.pair, trained_with = _pair(runners, langs)
        self.segmenter_names = [
            "whitespace" if tokenized else name or stored_segmenter(usual, side)
            for side, name, usual in zip(("src", "mt"), given, trained_with, strict=True)
        ]
        self.src, self.mt = map(load_segmenter, self.segmenter_names, self.pair)

    def checked(
        self, rows: Iterable[Row], names: Sequence[str], remedy: str = ScriptCheck.remedy
    ) -> Iterable[Row]:
        """``names`` are what an error calls the two sides."""
        for runner in self._runners:
            vocabularies = [codec.knows for codec in runner.model.extractor.codecs]
            rows = ScriptCheck(self.pair, names, self._tokenized, vocabularies, remedy).checked(rows)
        return rows

    def words(self, rows: Iterable[Row]) -> list[Words]:
        """A text that comes several times, as the source of many translations does, is cut once."""
        src, mt = cache(self.src), cache(self.mt)
        return [(list(src(row[0])), list(mt(row[1]))) for row in rows]


def in_text_chunks(items: Iterable[T], texts: Callable[[T], Iterable[str]]) -> Iterator[list[T]]:
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        size += sum(len(text) + 10 for text in texts(item))
        if size >= _CHUNK_CHARS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


@cache
def _notice(text: str) -> None:
    """Once, however often the pair is asked for."""
    logger.warning(text)


def _pair(runners: Sequence[Runner], langs: str | None) -> tuple[LanguagePair, list[str]]:
    known = runners[0].spec.segmenters
    if langs is None and len(known) > 1:
        raise InputError(f"name the language pair: the model was trained on {', '.join(known)}")
    pair = LanguagePair.parse(next(iter(known)) if langs is None else langs)
    found = []
    for runner in runners:
        trained = runner.spec.segmenters
        if name := runner.spec.trained_pair(pair):
            found.append(trained[name])
            continue
        fact, others = (
            f"{runner.path}: was trained on {', '.join(trained)}, not {pair}",
            runner.spec.other_languages,
        )
        if unread := [language for language in pair.base() if language not in others]:
            raise InputError(fact + f", and cannot read {' or '.join(unread)}" * bool(others))
        _notice(f"{fact}. It knows both languages, but expect its scores to be less reliable")
        found.append(list(map(default_segmenter, pair)))
    return pair, found[0]
