"""Inputs of any size. ``.en`` and ``.zh`` are raw text, ``.jsonl`` is predictions, and the rest is WMT's."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any

from fairseq_qe.io.lines import read_lines
from fairseq_qe.text.segmenters import word_offsets

BEAM = 10
BEAM_LOG = "beams.log"
_PARAGRAPH = 5

Columns = Mapping[str, Iterable[str]]


class Texts:
    def __init__(self, data: Path) -> None:
        self.qe, self.captions = data / "wmt20-qe/en-zh", data / "en-zh/captions"

    def write(self, kind: str, lines: int) -> str:
        """The files' prefix. ``kind`` is the name of a method."""
        Path("text").mkdir(exist_ok=True)
        for suffix, column in getattr(self, kind)(lines).items():
            with open(f"text/{kind}-{lines}.{suffix}", "w", encoding="utf-8") as file:
                file.writelines(f"{line}\n" for line in column)
        return f"text/{kind}-{lines}"

    def sentences(self, lines: int) -> Columns:
        """From Wikipedia, with machine translations, post-edits and labels."""
        found = {name: _read(self.qe / f"train.{name}") for name in ("src", "mt", "pe", "hter", "tags")}
        raw = {"en": found["src"], "zh": [line.replace(" ", "") for line in found["mt"]]}
        found["jsonl"] = list(map(_prediction, found["src"], found["mt"], found["tags"], found["hter"]))
        tokenised = {name: islice(cycle(column), lines) for name, column in found.items()}
        return tokenised | {name: _distinct(column, lines) for name, column in raw.items()}

    def paragraphs(self, lines: int) -> Columns:
        found = self.sentences(lines * _PARAGRAPH)
        return {x: map(" ".join, zip(*[iter(found[x])] * _PARAGRAPH, strict=True)) for x in ("en", "zh")}

    def short(self, lines: int) -> Columns:
        """Image captions that the translation models have not seen."""
        return {
            lang: _distinct(
                [x for name in ("test", "dev") for x in _read(self.captions / f"{name}.{lang}")], lines
            )
            for lang in ("en", "zh")
        }

    def beams(self, lines: int) -> Columns:
        """Their 10-best lists: as pairs, and as ``.sources`` and ``.refs`` with a file for each rank."""
        sources, beams = self.short(max(lines // BEAM, 1)), _beams()[: max(lines // BEAM, 1)]
        english = list(sources["en"])
        pairs = {"en": [x for x in english for _ in range(BEAM)], "zh": [x for beam in beams for x in beam]}
        ranks = {str(rank): column for rank, column in enumerate(zip(*beams, strict=True))}
        return {"sources": english, "refs": sources["zh"]} | pairs | ranks

    def unrelated(self, lines: int) -> Columns:
        """The same pairs, rank by rank, so that a source's candidates are never scored together."""
        beams = _beams()
        candidates = (text for rank in zip(*beams, strict=True) for text in rank)
        return {"en": islice(cycle(self.short(len(beams))["en"]), lines), "zh": islice(candidates, lines)}


def _read(path: Path) -> list[str]:
    return list(read_lines(path))


def _prediction(src: str, mt: str, tags: str, hter: str) -> str:
    """A line as ``score`` would print it, from the gold labels."""
    gold, line = tags.split(), dict[str, Any]()
    for name, words, own in (
        ("mt", mt, gold[1::2]),
        ("gaps", "", gold[::2]),
        ("src", src, ["OK"] * len(src.split())),
    ):
        line[name] = {"tags": own, "p_bad": [0.75 if tag == "BAD" else 0.25 for tag in own]}
        line[name] |= {"words": words.split(), "offsets": word_offsets(words, words.split())} if words else {}
    return json.dumps({"hter": float(hter)} | line)


def _distinct(column: Sequence[str], lines: int) -> Iterable[str]:
    return islice((f"{line} {turn}" if turn else line for turn in count() for line in column), lines)


def _beams() -> list[list[str]]:
    found = defaultdict(list)
    for line in read_lines(BEAM_LOG):
        if line.startswith("D-"):
            number, _, text = line[2:].split("\t")
            found[int(number)].append(text)
    return [found[number] for number in sorted(found)]
