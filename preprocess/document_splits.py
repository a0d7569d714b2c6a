"""Dividing documents between splits, alike on every machine and in every run."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping


def stable_fraction(name: str) -> float:
    """A number from 0 to 1 that depends on the name alone."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:6], "big") / 2**48


def link_documents(texts: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Give one name to documents that share a text, from pairs of a document and one of its texts."""
    parents: dict[str, str] = {}
    owners: dict[str, str] = {}

    def root(document: str) -> str:
        while parents.setdefault(document, document) != document:
            document = parents[document]
        return document

    for document, text in texts:
        first, second = sorted((root(document), root(owners.setdefault(text, document))))
        parents[second] = first
    return {document: root(document) for document in parents}


def halve(domains: Mapping[str, str], sizes: Mapping[str, int]) -> dict[str, str]:
    """``dev`` or ``test`` for each document, so that both get about half the lines of each domain."""
    lines: dict[str, dict[str, int]] = defaultdict(lambda: {"dev": 0, "test": 0})
    halves = {}
    for document in sorted(sizes, key=lambda name: (-sizes[name], stable_fraction(name))):
        counts = lines[domains[document]]
        halves[document] = "dev" if counts["dev"] <= counts["test"] else "test"
        counts[halves[document]] += sizes[document]
    return halves
