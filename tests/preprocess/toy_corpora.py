"""Tiny corpora in the layouts that the judge's recipe reads, and a tiny WordNet."""

import shutil

from support import lines, write
from toy_spans import write_rated

WORDNET = {
    "data.adj": [
        "  1 A licence comes first.",
        "01 00 a 01 old 0 002 ! 02 a 0101 & 03 s 0000 | a gloss",
        "02 00 a 01 young(a) 0 001 ! 01 a 0101 | a gloss",
        "03 00 s 01 aged 0 001 & 01 a 0000 | a gloss",
    ],
    "index.adj": ["aged a 1 0 1 0 03", "old a 1 0 1 0 01", "young a 1 0 1 0 02"],
    "data.noun": [
        "01 00 n 01 work 0 002 ~ 02 n 0000 ~ 03 n 0000 | a gloss",
        "02 00 n 02 book 0 Volume 0 001 @ 01 n 0000 | a gloss",
        "03 00 n 01 poem 0 001 @ 01 n 0000 | a gloss",
    ],
    "index.noun": ["book n 1 0 1 0 02", "poem n 1 0 1 0 03", "volume n 1 0 1 0 02", "work n 1 0 1 0 01"],
}
STRINGS = {
    "Yes": "Ja",
    "Show": "Zeigen",
    "Hide": "Verbergen",
    "Show the 25 red cars": "Zeige die 25 roten Autos",
}


def write_wordnet(folder):
    for name in (f"{kind}.{part}" for kind in ("data", "index") for part in ("noun", "verb", "adj", "adv")):
        write(folder / name, WORDNET.get(name, []))
    return folder


def write_corpora(folder, corpus):
    write_wordnet(folder / "wordnet")
    parallel = corpus.folder / "parallel"
    for language in ("en", "de"):
        write(folder / f"ntrex/train.{language}", lines(parallel / f"train.{language}")[:40])
        write(folder / f"ntrex/dev.{language}", lines(parallel / f"valid.{language}")[:10])
    write_rated(folder / "mqm/en-de", parallel)
    for path in (folder / "mqm/en-de").glob("spans.*"):
        path.rename(path.with_stem("google"))
    write(folder / "catalogues/en-de/django.src", STRINGS)
    write(folder / "catalogues/en-de/django.mt", STRINGS.values())
    mlqe = shutil.copytree(corpus.qe, folder / "wmt21-qe/en-de")
    write(mlqe / "dev.src", lines(mlqe / "train.src")[:5])
    rows = [f"{90 - 60 * float(hter)}\t{1 - 3 * float(hter)}" for hter in lines(mlqe / "train.hter")]
    write(mlqe / "train.da.tsv", ["mean\tz_mean", *rows])
    return folder
