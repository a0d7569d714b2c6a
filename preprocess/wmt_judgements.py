"""Reading people's judgements of the systems of WMT23 (MQM) and WMT24 (error span annotation, ESA)."""

import csv
import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from corpus_files import expecting, find_files
from marks import Mark, classify, errors_line, make_marks, trim

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import read_aligned, read_lines

# A cell for each suffix of the data set, and the line's ``domain``.
Row = dict[str, str]

WMT24_PAIRS = {"en-zh": ("eng", "zho"), "en-cs": ("eng", "ces")}
PEERS = ("CometKiwi", "CometKiwi-XXL", "MetricX-23-QE", "XCOMET-QE-Ensemble", "GEMBA-MQM")
_NOT_SYSTEMS = ("refA", "synthetic_ref")


def read_wmt23(folder: Path) -> Iterator[Row]:
    """Yield zh-en's rated translations, source by source, with each metric's score under its name."""
    root = folder / "data/mt-metrics-eval-v2/wmt23"
    sources = _read_sources(root / "sources/zh-en.txt", root / "documents/zh-en.docs")

    def blocks(path: Path) -> dict[str, list[str]]:
        return _read_blocks(path, len(sources))

    scores = blocks(root / "human-scores/zh-en.mqm.seg.score")
    raters = [blocks(path) for path in find_files(root, "human-scores/zh-en.mqm.rater*.seg.rating")]
    metrics = {name: blocks(root / f"metric-scores/zh-en/{name}-src.seg.score") for name in PEERS}
    outputs = {
        system: _read_output(root / f"system-outputs/zh-en/{system}.txt", len(sources))
        for system in sorted(scores)
        if system not in _NOT_SYSTEMS
    }
    references = _read_output(root / "system-outputs/zh-en/refA.txt", len(sources))
    for number, source in enumerate(sources):
        for system, translations in outputs.items():
            if scores[system][number] == "None":
                continue
            with expecting("WMT23's ratings", f"{root}, {system}, line {number + 1}"):
                ratings = [rater[system][number] for rater in raters if system in rater]
                texts = {"src": source["src"], "mt": translations[number]}
                marks = [_mqm_marks(json.loads(rating), texts) for rating in ratings if rating != "None"]
                penalty = abs(float(scores[system][number]))
                peers = {name: str(float(values[system][number])) for name, values in metrics.items()}
            labels = {"mqm": f"{penalty:.4f}", "errors": errors_line(marks), "systems": system}
            yield source | texts | labels | peers | {"ref": references[number]}


def read_wmt24(folder: Path, pair: str) -> Iterator[Row]:
    """Yield the pair's rated translations, source by source. Repeated ratings are averaged."""
    sources = _read_sources(folder / f"txt/sources/{pair}.txt", folder / f"txt/documents/{pair}.docs")
    ratings = defaultdict(list)
    for path in find_files(folder, "humeval/esa_*.csv"):
        with expecting("WMT24's ratings", path):
            for cells in csv.reader(read_lines(path)):
                _, system, line, role, source, target, score, document, _, spans, *_ = cells
                is_real = role == "TGT" and "tutorial" not in system and "#" not in document
                if is_real and (source, target) == WMT24_PAIRS[pair]:
                    ratings[int(line), system].append((float(score), json.loads(spans)))
    outputs = {}
    for system in {system for _, system in ratings}:
        name = f"references/{pair}.refA" if system == "refA" else f"system-outputs/{pair}/{system}"
        outputs[system] = _read_output(folder / f"txt/{name}.txt", len(sources))
    for (number, system), repeats in sorted(ratings.items()):
        with expecting("WMT24's ratings", f"{folder}, {system}, line {number}"):
            translation = outputs[system][number]
            errors = errors_line([_esa_marks(spans, translation) for _, spans in repeats])
        quality = f"{fmean(score for score, _ in repeats):.2f}"
        yield sources[number] | {"mt": translation, "quality": quality, "errors": errors, "systems": system}


def _read_sources(text: Path, documents: Path) -> list[Row]:
    rows = []
    for source, place in read_aligned([text, documents]):
        domain, _, document = place.partition("\t")
        rows.append({"src": source, "domain": domain, "docs": document})
    return rows


def _read_output(path: Path, count: int) -> list[str]:
    lines = list(read_lines(path))
    if len(lines) != count:
        raise InputError(f"{path}: has {len(lines)} lines for {count} sources")
    return lines


def _read_blocks(path: Path, count: int) -> dict[str, list[str]]:
    """Each system's values. The files list the systems in different orders."""
    blocks = defaultdict(list)
    for line in read_lines(path):
        system, _, value = line.partition("\t")
        blocks[system].append(value)
    for system, values in blocks.items():
        if len(values) != count:
            raise InputError(f"{path}: has {len(values)} lines of {system} for {count} sources")
    return dict(blocks)


def _mqm_marks(rating: dict[str, Any], texts: dict[str, str]) -> list[Mark]:
    marks = []
    for error in rating["errors"]:
        category = classify(error["category"], error["severity"])
        if category and error["score"]:
            side = "src" if error["is_source_error"] else "mt"
            span = trim(texts[side], error["start"], error["end"])
            marks += make_marks(side, span, category.severity, category.kind)
    return marks


def _esa_marks(spans: list[dict[str, Any]], translation: str) -> list[Mark]:
    marks = []
    for error in spans:
        severity = "major" if error["severity"] == "major" else "minor"  # A few are "undecided".
        if "missing" in (error["start_i"], error["end_i"]):
            marks += make_marks("src", None, severity, "omission")
        else:
            span = trim(translation, error["start_i"], error["end_i"] + 1)
            marks += make_marks("mt", span, severity, None)
    return marks
