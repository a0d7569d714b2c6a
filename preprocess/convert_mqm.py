#!/usr/bin/env python3
"""Turn Google's MQM ratings and Bio-MQM into QE data with error spans and penalties."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

from bio_mqm import read_bio
from corpus_files import write_set
from document_splits import link_documents, stable_fraction
from google_mqm import read_google
from marks import MOST_POINTS, Rating, errors_line
from script import run

from fairseq_qe.io.output import new_folder

SUFFIXES = ("src", "mt", "errors", "mqm", "docs", "systems")
DEV_SHARE = 0.03
POINTS_PER_CHARACTER = 2.5 / 170
LEAST_FACTOR, MOST_FACTOR = 0.3, 3.0
# Unrelated documents share shorter lines, such as headings.
TELLING_LENGTH = 50


def english(rating: Rating) -> str:
    return rating.source if rating.pair.startswith("en-") else rating.translation


def equalise(ratings: Sequence[Rating]) -> list[Rating]:
    """Scale the penalties so that, within limits, every rater of a pair is equally strict."""
    by_rater = defaultdict(list)
    for rating in ratings:
        by_rater[rating.pair, rating.rater].append(rating)
    factors = {}
    for rater, own in by_rater.items():
        wanted = POINTS_PER_CHARACTER * sum(len(english(rating)) for rating in own)
        given = sum(rating.points for rating in own)
        factors[rater] = min(max(wanted / given, LEAST_FACTOR), MOST_FACTOR) if given else 1.0
    return [
        rating._replace(points=min(rating.points * factors[rating.pair, rating.rater], MOST_POINTS))
        for rating in ratings
    ]


def name_documents_alike(ratings: Sequence[Rating]) -> list[Rating]:
    """Give a document one name in all pairs. Bio-MQM numbers each pair's abstracts anew."""
    names = link_documents(
        (rating.document, text)
        for rating in ratings
        for text in (rating.source, rating.translation)
        if len(text) >= TELLING_LENGTH
    )
    return [rating._replace(document=names.get(rating.document, rating.document)) for rating in ratings]


def merge(ratings: Sequence[Rating]) -> Iterator[dict[str, str]]:
    """Yield a row for each distinct translation with all its ratings, source by source."""
    lines: dict[str, dict[str, list[Rating]]] = defaultdict(lambda: defaultdict(list))
    for rating in ratings:
        lines[rating.source][rating.translation].append(rating)
    for source, translations in lines.items():
        for translation, pooled in translations.items():
            yield {
                "src": source,
                "mt": translation,
                "errors": errors_line([rating.marks for rating in pooled]),
                "mqm": f"{fmean(rating.points for rating in pooled):.4f}",
                "docs": pooled[0].document,
                "systems": ",".join(dict.fromkeys(rating.system for rating in pooled)),
            }


def dev_documents(ratings: Sequence[Rating]) -> set[str]:
    """The share of each pair's documents that comes first by hash. They are dev in the other pairs too."""
    by_pair = defaultdict(set)
    for rating in ratings:
        by_pair[rating.pair].add(rating.document)
    chosen: set[str] = set()
    for documents in by_pair.values():
        chosen.update(sorted(documents, key=stable_fraction)[: round(DEV_SHARE * len(documents))])
    return chosen


def write_corpus(name: str, ratings: Sequence[Rating], out: Path) -> None:
    ratings = [rating for rating in ratings if rating.source.strip() and rating.translation.strip()]
    ratings = equalise(name_documents_alike(ratings))
    held_out = dev_documents(ratings)
    train = [rating for rating in ratings if rating.document not in held_out]
    trained_sources = {rating.source for rating in train}
    dev = [rating for rating in ratings if rating.source not in trained_sources]
    for split, chosen in ((name, train), (f"{name}-dev", dev)):
        for pair in {rating.pair for rating in chosen}:
            rows = merge([rating for rating in chosen if rating.pair == pair])
            write_set(out / pair / split, SUFFIXES, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="MQM_FOLDER", help="holds google/ and bio/")
    parser.add_argument("out", metavar="OUT", help="a new folder, for PAIR/{google,bio}{,-dev}.*")
    args = parser.parse_args()
    with new_folder(args.out) as out:
        write_corpus("google", list(read_google(args.folder / "google")), Path(out))
        write_corpus("bio", list(read_bio(args.folder / "bio")), Path(out))


if __name__ == "__main__":
    run(main)
