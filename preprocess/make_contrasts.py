#!/usr/bin/env python3
"""Make right lines, and wrong lines that differ from them in one thing, as OUT/PAIR/NAME.*."""

import argparse
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, starmap
from pathlib import Path
from random import Random

from contrasts import right_pairs
from contrasts.alignment import Aligner
from contrasts.groups import GroupMaker
from contrasts.labels import LabelGroups
from contrasts.lines import MadeLine, RightPair
from contrasts.wordnet import WordNet
from script import run, write_rows

from fairseq_qe.errors import InputError
from fairseq_qe.formats.span_labels import format_spans
from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.io.lines import read_lines
from fairseq_qe.io.workers import Workers, usable_cores

_CATALOGUES = ("django", "wagtail", "jupyterlab")
_LABEL_WORDS = 3
# One process edits this many pairs at a time, with the words and names that it finds in them.
_PAIRS_IN_PART = 6000
_SUFFIXES = ("src", "mt", "errors", "quality", "hter", "changes", "groups")
# The share of the groups that each corpus gives.
_NEWS, _FAULTLESS, _POST_EDITS, _MESSAGES = 0.34, 0.23, 0.25, 0.18
# Tibetan's parallel text is loosely aligned, so the first need is to find lines that do not match.
_TIBETAN_BOOSTS = {"other line": 10.0, "cut": 7.0, "clause dropped": 2.0, "word form": 0.3, "typo": 0.2}
# A judge learns the gross errors first. Later it gains most from those that it still misses.
_FIRST_BOOSTS = {"roles swapped": 0.0}
_HARDER_BOOSTS = {
    **dict.fromkeys(("person", "agreement", "word form", "near word", "number word", "unit", "tense"), 1.8),
    **dict.fromkeys(("antonym", "modifier dropped"), 1.4),
    **dict.fromkeys(("other line", "line added", "cut", "copy", "clause dropped", "digits", "repeat"), 0.5),
}

Group = tuple[RightPair, list[MadeLine]]
# The name of a group's language pair, and the cells of its lines.
RowGroup = tuple[str, list[list[str]]]

_aligner, _wordnet = cache(Aligner), cache(WordNet)


def general_pairs(
    args: argparse.Namespace, strings: dict[str, dict[str, str]], random: Random
) -> list[RightPair]:
    ntrex = args.data / "ntrex"
    codes = [path.suffix[1:] for path in sorted(ntrex.glob(f"{args.split}.*"))]
    news = [
        pair
        for code in codes
        if code not in ("docs", "en", "bo")
        for pair in right_pairs.parallel_pairs(ntrex / args.split, "en", code, random)
    ]
    ending = "" if args.split == "train" else f"-{args.split}"
    faultless = right_pairs.faultless_pairs(args.data / "mqm", [f"google{ending}", f"bio{ending}"])
    mlqe = args.data / "wmt21-qe"
    held_out = right_pairs.held_out_sources(mlqe) if args.split == "train" else set()
    post_edits = right_pairs.post_edited_pairs(mlqe, args.split, held_out)
    messages = [
        RightPair("en", language, string, translation)
        for language, translations in strings.items()
        for string, translation in translations.items()
        if len(string.split()) > _LABEL_WORDS
    ]
    return [
        *right_pairs.draw(news, round(_NEWS * args.groups), random, reverse_share=0.42),
        *right_pairs.draw(faultless, round(_FAULTLESS * args.groups), random, reverse_share=0.2),
        *map(
            right_pairs.untokenised,
            right_pairs.draw(post_edits, round(_POST_EDITS * args.groups), random, 0.2),
        ),
        *right_pairs.draw(messages, round(_MESSAGES * args.groups), random, reverse_share=0.2),
    ]


def tibetan_pairs(args: argparse.Namespace, random: Random) -> list[RightPair]:
    classical = right_pairs.parallel_pairs(args.data / "bo-zh" / args.split, "bo", "zh")
    pairs = right_pairs.draw(classical, args.groups // 2, random, reverse_share=0.15)
    for code, share in (("zh", 0.2), ("zh-Hant", 0.05), ("en", 0.25)):
        news = right_pairs.parallel_pairs(args.data / "ntrex" / args.split, "bo", code)
        pairs += right_pairs.draw(news, round(share * args.groups), random, reverse_share=0.25)
    return pairs


def label_groups(
    strings: dict[str, dict[str, str]], count: int, wordnet: WordNet, random: Random
) -> Iterator[Group]:
    makers, choices = {}, []
    for language, translations in strings.items():
        short = {string: text for string, text in translations.items() if len(string.split()) <= _LABEL_WORDS}
        makers[language] = LabelGroups(language, short, wordnet, random)
        choices += [(language, string) for string in short]
    choices.sort(key=lambda choice: random.expovariate(right_pairs.weight_of_language(choice[0])))
    for language, string in choices[:count]:
        yield makers[language].group(string, into_english=random.random() < 0.2)


def sentence_rows(args: argparse.Namespace, pairs: Sequence[RightPair], part: int) -> list[RowGroup]:
    boosts = (_HARDER_BOOSTS if args.harder else _FIRST_BOOSTS) | (_TIBETAN_BOOSTS if args.tibetan else {})
    aligner, random = _aligner(args.aligner, args.aligner_layers), Random(f"{args.seed} {part}")
    maker = GroupMaker(_wordnet(args.wordnet), args.parser, aligner, random, boosts)
    return list(starmap(_as_rows, maker.groups(pairs, args.repeats)))


def label_rows(args: argparse.Namespace, strings: dict[str, dict[str, str]]) -> list[RowGroup]:
    groups = label_groups(strings, args.labels, _wordnet(args.wordnet), Random(f"{args.seed} labels"))
    return list(starmap(_as_rows, groups))


def _as_rows(pair: RightPair, lines: Sequence[MadeLine]) -> RowGroup:
    rows = []
    for line in lines:
        labels = [format_spans(line.errors), f"{line.quality:.2f}", f"{line.edited_share:.3f}"]
        rows.append([line.src, line.mt, *labels, line.change])
    return f"{pair.src_language}-{pair.mt_language}", rows


def _other_languages(pair: RightPair) -> list[str]:
    return sorted({pair.src_language, pair.mt_language} - {"en"})


def write_groups(groups: Iterable[RowGroup], out: Path, name: str) -> None:
    rows: dict[str, list[list[str]]] = defaultdict(list)
    for number, (pair_name, own) in enumerate(groups):
        rows[pair_name] += [[*row, str(number)] for row in own]
    for pair_name, own in rows.items():
        (out / pair_name).mkdir(parents=True, exist_ok=True)
        write_rows(own, [out / pair_name / f"{name}.{suffix}" for suffix in _SUFFIXES])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="has ntrex, mqm, wmt21-qe and catalogues; for --tibetan, ntrex and bo-zh")
    add("out", type=Path)
    add("--name", default="made", help="of the files in each pair's folder (made)")
    add("--split", default="train", choices=["train", "dev"], help="the corpora's split to draw from (train)")
    add("--groups", type=int, default=20000, help="how many right sentences to draw (20000)")
    add("--repeats", type=int, default=1, help="how many groups to make from each of those (1)")
    add("--labels", type=int, default=0, help="how many interface strings of up to three words to draw (0)")
    add("--harder", action="store_true", help="make more of the subtle errors, and fewer gross ones")
    add("--tibetan", action="store_true", help="make Tibetan's pairs, and no others")
    add(
        "--without",
        metavar="FILE",
        help="leave out interface strings whose translation is a line of this file",
    )
    add("--wordnet", type=Path, default=Path("/usr/share/wordnet"), help="the folder of WordNet's data.noun")
    add("--parser", default="en_core_web_sm", help="spaCy's English pipeline (en_core_web_sm)")
    add("--aligner", default="sentence-transformers/LaBSE", help="the encoder that aligns words (LaBSE)")
    add("--aligner-layers", type=int, default=8)
    add("--jobs", type=int, default=usable_cores(), help="the number of processes (one for each core)")
    add("--seed", type=int, default=1)
    args = parser.parse_args()

    random = Random(args.seed)
    strings: dict[str, dict[str, str]] = {}
    if args.split == "train" and not args.tibetan:
        without = set(map(right_pairs.sentence_key, read_lines(args.without))) if args.without else set()
        strings = right_pairs.interface_strings(args.data / "catalogues", _CATALOGUES, without)
    pairs = tibetan_pairs(args, random) if args.tibetan else general_pairs(args, strings, random)
    if not pairs:
        raise InputError(f"{args.data}: found no corpus in it")
    parts = in_chunks(sorted(pairs, key=_other_languages), _PAIRS_IN_PART)
    tasks = [partial(sentence_rows, args, part, number) for number, part in enumerate(parts)]
    with Workers(args.jobs if len(tasks) > 1 else 1) as workers:
        made = workers.map(operator.call, [partial(label_rows, args, strings), *tasks])
        write_groups(chain.from_iterable(made), args.out, args.name)


if __name__ == "__main__":
    run(main)
