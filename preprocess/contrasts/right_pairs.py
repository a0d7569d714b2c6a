"""Drawing right pairs from each corpus. Short lines are preferred: they teach as much, at less cost."""

from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path
from random import Random

from contrasts.lines import RightPair
from fairseq_qe.io.lines import read_aligned, read_lines
from fairseq_qe.text.languages import base_language
from fairseq_qe.text.segmenters import default_segmenter
from fairseq_qe.text.spacing import running_text

# Languages with many users of MT are drawn this many times as often as the others.
_COMMON_LANGUAGES = dict.fromkeys(
    ["ar", "cs", "fr", "hi", "it", "ja", "ko", "nl", "pl", "pt", "ru", "tr", "uk"], 2
)
_COMMON_LANGUAGES |= {"de": 4, "es": 4, "zh": 4}
_PARAGRAPH_SHARE = 0.08
# A line of more characters is not drawn. One of the usual length is half as likely as a very short one.
_LONGEST, _USUAL = 600, 150
# A rated translation with no more penalty points counts as right.
_FAULTLESS_POINTS = 0.7


def weight_of_language(language: str) -> int:
    return _COMMON_LANGUAGES.get(language, 1)


def draw(
    pairs: Sequence[RightPair], count: int, random: Random, reverse_share: float = 0.0
) -> list[RightPair]:
    """Draw up to ``count`` different pairs, and turn a share of them round."""

    def waiting_time(pair: RightPair) -> float:
        weight = weight_of_language(pair.src_language) * weight_of_language(pair.mt_language)
        return random.expovariate(weight / (1 + (_length(pair) / _USUAL) ** 2))

    usable = [
        pair for pair in pairs if pair.src and pair.mt and pair.src != pair.mt and _length(pair) <= _LONGEST
    ]
    drawn = sorted(usable, key=waiting_time)[:count]
    return [pair.reversed() if random.random() < reverse_share else pair for pair in drawn]


def parallel_pairs(prefix: Path, source: str, target: str, random: Random | None = None) -> list[RightPair]:
    """The pairs of ``PREFIX.SOURCE`` and ``PREFIX.TARGET``. With ``random``, some become short paragraphs."""
    rows = [
        (src.strip(), mt.strip()) for src, mt in read_aligned([f"{prefix}.{source}", f"{prefix}.{target}"])
    ]
    languages = base_language(source), base_language(target)
    spaces = ["" if language in ("zh", "ja") else " " for language in languages]
    pairs = []
    for index, row in enumerate(rows[:-3]):
        count = random.randint(2, 3) if random and random.random() < 3 * _PARAGRAPH_SHARE else 1
        src, mt = [
            space.join(row[side] for row in rows[index : index + count]) for side, space in enumerate(spaces)
        ]
        following = rows[index + count]
        pairs.append(RightPair(*languages, src, mt, following if following != row else None))
    return pairs


def faultless_pairs(folder: Path, splits: Sequence[str]) -> list[RightPair]:
    """The translations, by machines or by people, in which MQM's raters found next to nothing."""
    pairs = []
    for path in sorted(path for split in splits for path in folder.glob(f"*/{split}.mqm")):
        source, target = path.parent.name.split("-")
        for src, mt, points in read_aligned([path.with_suffix(".src"), path.with_suffix(".mt"), path]):
            if float(points) <= _FAULTLESS_POINTS and src.strip()[-1:] and mt.strip()[-1:]:
                pairs.append(RightPair(source, target, src.strip(), mt.strip()))
    return pairs


def post_edited_pairs(folder: Path, split: str, held_out: Collection[str]) -> list[RightPair]:
    """MLQE-PE's sources and post-edits, as running text, but for the sources in ``held_out``."""
    pairs = []
    for path in sorted(folder.glob(f"*/{split}.pe")):
        source, target = path.parent.name.split("-")
        for src, post_edit in read_aligned([path.with_suffix(".src"), path]):
            if sentence_key(src) not in held_out:
                pairs.append(RightPair(source, target, src.strip(), post_edit.strip()))
    return pairs


def untokenised(pair: RightPair) -> RightPair:
    src, mt = [
        running_text(text.split(), default_segmenter(language), language)
        for text, language in ((pair.src, pair.src_language), (pair.mt, pair.mt_language))
    ]
    return pair._replace(src=src, mt=mt)


def held_out_sources(folder: Path) -> set[str]:
    """The sources of every pair's dev set. MLQE-PE's pairs share sources."""
    return {sentence_key(line) for path in folder.glob("*/dev.src") for line in read_lines(path)}


def sentence_key(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()


def interface_strings(
    folder: Path, names: Sequence[str], without: Collection[str]
) -> dict[str, dict[str, str]]:
    """For each language, the translation of each English string in the named catalogues.

    A string that is left in English is kept only if many languages leave it so, as they do a name.
    """
    languages: dict[str, dict[str, str]] = {}
    for path in sorted(path for name in names for path in folder.glob(f"en-*/{name}.src")):
        translations = languages.setdefault(path.parent.name.removeprefix("en-"), {})
        for english, translation in read_aligned([path, path.with_suffix(".mt")]):
            if sentence_key(english) and sentence_key(translation) not in without:
                translations.setdefault(english.strip(), translation.strip())
    given = Counter(string for translations in languages.values() for string in translations)
    copied = Counter(string for found in languages.values() for string in found if found[string] == string)
    return {
        language: {
            string: text
            for string, text in found.items()
            if text != string or copied[string] > given[string] / 4
        }
        for language, found in languages.items()
    }


def _length(pair: RightPair) -> int:
    """The length of the side that is in English, or else of the longer one."""
    if "en" in (pair.src_language, pair.mt_language):
        return len(pair.src if pair.src_language == "en" else pair.mt)
    return max(len(pair.src), len(pair.mt))
