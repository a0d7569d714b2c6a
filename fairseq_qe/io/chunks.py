"""Cutting a stream into lists of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from fairseq_qe.errors import InputError

T = TypeVar("T")

# A model sorts lines into batches within a chunk of about this many characters. It bounds the memory.
_CHUNK_CHARS = 150_000
# What a text counts for beside its characters, so that a chunk of blank lines ends too.
_CHARS_PER_TEXT = 10


def in_chunks[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Lists of ``size`` items. The last may be shorter."""
    items = iter(items)
    while chunk := list(islice(items, size)):
        yield chunk


def in_text_chunks[T](items: Iterable[T], texts_of: Callable[[T], Iterable[str]]) -> Iterator[list[T]]:
    """Lists of items that hold about equally much text. The items before a bad one come before its error."""
    chunk: list[T] = []
    size = 0
    try:
        for item in items:
            chunk.append(item)
            size += sum(len(text) + _CHARS_PER_TEXT for text in texts_of(item))
            if size >= _CHUNK_CHARS:
                yield chunk
                chunk, size = [], 0
    except InputError:
        if chunk:
            yield chunk
        raise
    if chunk:
        yield chunk


def peek[T](items: Iterable[T], count: int) -> tuple[list[T], Iterator[T]]:
    """The first items, and an iterator of all items.

    An error among the first is raised when it is reached.
    """
    items, head = iter(items), list[T]()
    try:
        head.extend(islice(items, count))
    except InputError as error:
        return head, chain(head, _raising(error))
    return head, chain(head, items)


def _raising(error: Exception) -> Iterator[T]:
    yield from ()
    raise error
