"""The rules' false alarms on human translations, their recall of planted errors, and their speed.

The rules were tuned on NTREX's first 1,000 lines and on the catalogues of Django and JupyterLab, so the other
lines and catalogues are measured.
"""

import argparse
import random
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from babel.units import format_unit

from fairseq_qe.checks.glossary.entries import GlossaryTerm
from fairseq_qe.checks.rules import Glossary, Rules
from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.lines import read_aligned
from fairseq_qe.text.languages import LanguagePair, base_language

TUNED_LINES = 1000
TWENTY = "arb ces deu fin fra hin hun ind ita jpn nld pol por ron rus spa swe tur ukr zho-CN".split()  # noqa: SIM905
SYMBOLS = {"km": "m", "cm": "mm", "kg": "g", "£": "€", "$": "£", "€": "$", "%": "‰"}
NAMES = {"day": "week", "week": "month", "month": "year", "year": "month", "hour": "minute", "minute": "hour"}
NAMES |= {"mile": "kilometer", "kilometer": "mile", "meter": "foot", "foot": "meter", "inch": "centimeter"}
NUMBER = re.compile(r"(?<![\d.,])\d+(?![.,]?\d)")
PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[sdr]|\{\w*\}")
TAG = re.compile(r"</?(?:a|b|code|em|span|strong)\b[^<>]*>")

Corpus = tuple[LanguagePair, list[Segment]]
# Yields the translation with one error each.
Planter = Callable[[Segment, str, random.Random], Iterator[str]]


def replaced(found: re.Match[str], text: str) -> str:
    return found.string[: found.start()] + text + found.string[found.end() :]


def shared(pattern: re.Pattern[str], segment: Segment) -> list[re.Match[str]]:
    """The pattern's matches in the translation that the source has too."""
    in_source = set(pattern.findall(segment.source))
    return [found for found in pattern.finditer(segment.translation) if found[0] in in_source]


def change_number(segment: Segment, language: str, chance: random.Random) -> Iterator[str]:
    for found in shared(NUMBER, segment):
        digits, index = found[0], chance.randrange(len(found[0]))
        other = chance.choice([digit for digit in "123456789" if digit != digits[index]])
        yield replaced(found, digits[:index] + other + digits[index + 1 :])
        if int(digits):
            yield replaced(found, digits + "0")


def drop_number(segment: Segment, language: str, chance: random.Random) -> Iterator[str]:
    for found in shared(NUMBER, segment):
        yield replaced(found, "")


def change_unit(segment: Segment, language: str, chance: random.Random) -> Iterator[str]:
    for old, new in SYMBOLS.items():
        pattern = rf"(?<=\d)\s?{re.escape(old)}(?![a-z])|(?<![A-Z]){re.escape(old)}(?=\d)"
        if found := re.search(pattern, segment.translation):
            yield replaced(found, found[0].replace(old, new))
    for number in shared(NUMBER, segment):
        for old, new in NAMES.items():
            if re.search(rf"\b{number[0]}[ -]{old[:4]}", segment.source):
                was, now = (format_unit(int(number[0]), name, locale=language) for name in (old, new))
                if found := re.search(re.escape(was).replace(r"\ ", " ?"), segment.translation):
                    yield replaced(found, now)


def change_placeholder(segment: Segment, language: str, chance: random.Random) -> Iterator[str]:
    for found in shared(PLACEHOLDER, segment):
        text = found[0]
        yield replaced(found, chance.choice(["", f"{text[0]} {text[1:-1]}{text[-1].strip('}')}", text[:-1]]))
        yield replaced(found, "%d" if text == "%s" else re.sub(r"\w+|(?=\})", "x", text, count=1))


def change_tag(segment: Segment, language: str, chance: random.Random) -> Iterator[str]:
    for found in shared(TAG, segment):
        yield replaced(found, chance.choice(["", found[0][:-1], found[0].replace("<", "< ")]))
        yield replaced(found, re.sub(r"\w+", "u", found[0], count=1))


def serious(rules: Rules, segment: Segment, langs: LanguagePair) -> list[Finding]:
    return [found for found in rules.find(segment, langs) if found.severity != "minor"]


def report_alarms(title: str, corpora: dict[str, Corpus], each: bool = False) -> None:
    rules, shares, kinds = Rules(), {}, Counter[str]()
    flagged, seconds = 0, 0.0
    for name, (langs, segments) in corpora.items():
        rules.find(segments[0], langs)  # Loads the language's data.
        start = time.process_time()
        found = [serious(rules, segment, langs) for segment in segments]
        seconds += time.process_time() - start
        kinds.update(own[0].kind for own in found if own)
        flagged += sum(map(bool, found))
        shares[name] = sum(map(bool, found)) / len(segments)
    total = sum(len(segments) for _, segments in corpora.values())
    print(f"{title}: {flagged:,} of {total:,} segments are major or worse, {flagged / total:.2%}")
    worst = sorted(shares, key=shares.__getitem__, reverse=True)[: None if each else 8]
    print(
        f"  median {median(shares.values()):.2%}; "
        + ", ".join(f"{name} {shares[name]:.1%}" for name in worst)
    )
    print(
        "  by the first such finding: " + ", ".join(f"{kind} {count}" for kind, count in kinds.most_common())
    )
    print(f"  {total / seconds:,.0f} segments a second of CPU time")


def report_recall(title: str, plant: Planter, corpora: dict[str, Corpus]) -> None:
    """Errors are planted in the segments that have no serious finding."""
    rules, chance = Rules(any_language=True), random.Random(1)
    planted = found = noticed = 0
    for langs, segments in corpora.values():
        for segment in segments:
            texts = list(plant(segment, base_language(langs.target), chance))
            for text in texts if texts and not serious(rules, segment, langs) else ():
                findings = rules.find(segment._replace(translation=text), langs)
                planted += 1
                found += any(one.severity != "minor" for one in findings)
                noticed += bool(findings)
    print(f"{title}: of {planted:,}, {found / planted:.1%} major or worse, {noticed / planted:.1%} found")


def report_glossary_speed(corpus: Corpus, size: int = 10_000) -> None:
    """The terms are pairs of words from the corpus, so that many are found."""
    langs, segments = corpus
    entries = [
        [
            GlossaryTerm(language, " ".join(text.split()[start : start + 2]))
            for language, text in zip(langs, segment.texts, strict=True)
        ]
        for segment in segments
        for start in range(size // len(segments))
    ]
    rules = Rules(glossary=Glossary(entries))
    rules.find(segments[0], langs)
    start = time.process_time()
    for segment in segments:
        rules.find(segment, langs)
    speed = len(segments) / (time.process_time() - start)
    print(f"with a glossary of {len(entries):,} entries: {speed:,.0f} segments a second of CPU time")


def read_segments(source: Path, translation: Path) -> list[Segment]:
    return [Segment(texts[0], texts[1]) for texts in read_aligned([source, translation])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ntrex", type=Path, help="holds newstest2019-src.eng.txt and newstest2019-ref.*.txt")
    parser.add_argument("catalogues", type=Path, help="holds en-XX/NAME.src and en-XX/NAME.mt")
    parser.add_argument("--names", nargs="+", default=["wagtail", "sphinx"], help="the catalogues to measure")
    args = parser.parse_args()

    news: dict[str, Corpus] = {}
    for path in sorted(args.ntrex.glob("newstest2019-ref.*.txt")):
        segments = read_segments(args.ntrex / "newstest2019-src.eng.txt", path)[TUNED_LINES:]
        language = path.name.split(".")[1]
        news[language] = LanguagePair("en", language), segments
    twenty = {language: news.pop(language) for language in TWENTY}
    into_english = {
        language: (LanguagePair(language, "en"), [Segment(one.translation, one.source) for one in segments])
        for language, (_, segments) in twenty.items()
    }
    report_alarms("NTREX, 20 languages", twenty, each=True)
    report_alarms("NTREX, those into English", into_english)
    report_alarms(f"NTREX, the other {len(news)} languages", news)

    software: dict[str, Corpus] = {}
    for name in args.names:
        own = {
            path.parent.name: (
                LanguagePair.parse(path.parent.name),
                read_segments(path, path.with_suffix(".mt")),
            )
            for path in sorted(args.catalogues.glob(f"*/{name}.src"))
        }
        report_alarms(f"{name}, {len(own)} languages", own)
        software |= {f"{name} {langs}": corpus for langs, corpus in own.items()}

    report_recall("changed numbers", change_number, twenty)
    report_recall("dropped numbers", drop_number, twenty)
    report_recall("changed units", change_unit, twenty)
    report_recall("changed placeholders", change_placeholder, software)
    report_recall("changed tags", change_tag, software)
    report_glossary_speed(twenty["deu"])


if __name__ == "__main__":
    main()
