"""Trials that set a right translation beside a wrong one."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.judge.figures import Figure, auc, lowest, share
from benchmarks.judge.predictions import Line, Prediction
from benchmarks.judge.trial import Options, Trial, stable_hash
from fairseq_qe.io.lines import read_aligned

LABEL_LANGUAGES = ("de", "fr", "es", "ru", "pl", "fi", "tr", "ar", "hi", "zh", "ja", "ko")
MOST_LABEL_WORDS = 3
HELD_OUT_CATALOGUE = "sphinx"


class Contrast(NamedTuple):
    pair: str
    source: str
    right: str
    wrong: str
    kind: str


class Contrasts:
    """Each contrast is two lines: the right one, then the wrong one. A tie is no win."""

    def __init__(self, contrasts: Sequence[Contrast]) -> None:
        self.lines = [Line(c.pair, c.source, text) for c in contrasts for text in (c.right, c.wrong)]
        self.kinds = np.repeat([contrast.kind for contrast in contrasts], 2)
        self.is_right = np.tile([True, False], len(contrasts))

    def wins(self, predictions: Sequence[Prediction], kinds: Sequence[str]) -> Figure:
        scores = np.array([prediction.score for prediction in predictions])
        return share(np.repeat(scores[::2] > scores[1::2], 2), np.isin(self.kinds, kinds))

    def auc(self, predictions: Sequence[Prediction], kinds: Sequence[str]) -> Figure:
        return auc(
            [prediction.score for prediction in predictions], self.is_right, np.isin(self.kinds, kinds)
        )

    def wins_by_kind(self, predictions: Sequence[Prediction]) -> dict[str, Figure]:
        return {f"wins: {kind}": self.wins(predictions, [kind]) for kind in sorted(set(self.kinds))}

    def demetr_figures(self, predictions: Sequence[Prediction]) -> dict[str, Figure]:
        critical = [kind for kind in set(self.kinds) if kind.startswith("critical")]
        return {
            "wins: all critical kinds": self.wins(predictions, critical),
            "wins: the worst critical kind": lowest([self.wins(predictions, [kind]) for kind in critical]),
            "AUC: all critical kinds": self.auc(predictions, critical),
        } | self.wins_by_kind(predictions)

    def auc_figures(self, predictions: Sequence[Prediction]) -> dict[str, Figure]:
        kinds = list(dict.fromkeys(self.kinds))
        by_kind = {f"AUC: {kind}": self.auc(predictions, [kind]) for kind in kinds}
        return {"AUC: pooled": self.auc(predictions, kinds)} | by_kind


def demetr(options: Options) -> Iterator[Trial]:
    contrasts = Contrasts(
        [
            Contrast(pair, row["src"], row["right"], row["wrong"], row["kinds"])
            for pair in ("zh-en", "de-en", "es-en")
            for row in options.read_sample(options.data / "judged/demetr" / pair, ["right", "wrong", "kinds"])
            if options.all_kinds or row["kinds"].startswith("critical")
        ]
    )
    yield Trial("demetr", contrasts.lines, contrasts.demetr_figures)


def labels(options: Options) -> Iterator[Trial]:
    languages = options.languages or LABEL_LANGUAGES
    contrasts = Contrasts([c for language in languages for c in _label_contrasts(options, f"en-{language}")])
    yield Trial("labels", contrasts.lines, contrasts.auc_figures)


def _label_contrasts(options: Options, pair: str) -> Iterator[Contrast]:
    """Short strings that training has not seen, each beside the translation of another such string."""
    folder = options.data / "catalogues" / pair
    trained = {
        (source.casefold(), translation.casefold())
        for path in folder.glob("*.src")
        if path.stem != HELD_OUT_CATALOGUE
        for source, translation in read_aligned([path, path.with_suffix(".mt")])
    }
    strings = [
        (source, translation)
        for source, translation in read_aligned([folder / f"{HELD_OUT_CATALOGUE}.{s}" for s in ("src", "mt")])
        if len(source.split()) <= MOST_LABEL_WORDS
        and any(character.isalpha() for character in source)
        and (source.casefold(), translation.casefold()) not in trained
        and ("dev", "test")[stable_hash(source.casefold()) % 2] == options.split
    ]
    chosen = options.sample(source for source, _ in strings)
    for source, translation in strings:
        if source in chosen:
            own = {text.casefold() for english, text in strings if english.casefold() == source.casefold()}
            if others := [text for _, text in strings if text.casefold() not in own]:
                yield Contrast(pair, source, translation, random.Random(pair + source).choice(others), pair)


def tibetan(options: Options) -> Iterator[Trial]:
    news = options.data / "ntrex"
    for name, folder, target in (
        ("ntrex", news, "zh"),
        ("ntrex", news, "en"),
        ("classical", options.bo_zh, "zh"),
    ):
        contrasts = Contrasts(list(_tibetan_contrasts(options, folder, target)))
        yield Trial(f"tibetan.{name}.bo-{target}", contrasts.lines, contrasts.wins_by_kind)


def _tibetan_contrasts(options: Options, folder: Path, target: str) -> Iterator[Contrast]:
    rows = list(read_aligned([folder / f"{options.split}.{language}" for language in ("bo", target)]))
    chosen = options.sample(source for source, _ in rows)
    for (source, right), (_, neighbour) in zip(rows, rows[1:] + rows[-2:-1], strict=False):
        words = right.split()
        half = right[: len(right) // 2] if target == "zh" else " ".join(words[: len(words) // 2])
        for kind, wrong in (("its neighbour", neighbour), ("its first half", half)):
            if source in chosen and wrong.strip() and wrong != right:
                yield Contrast(f"bo-{target}", source, right, wrong, f"against {kind}")
