"""The subword models, dictionaries and segmenters in the folder that ``prepare`` makes."""

import json
import logging
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from tqdm import tqdm

from fairseq_qe.checks.guards import Guards
from fairseq_qe.errors import InputError
from fairseq_qe.io.encodings import ALL_UTF8, Encodings
from fairseq_qe.io.lines import find_file, read_aligned, read_lines
from fairseq_qe.io.output import open_outputs, write_row
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.normalisation import composed
from fairseq_qe.text.segmenters import Segmenter, check_segmenter, default_segmenter, read_segmenter_model
from fairseq_qe.tokens.subwords import SubwordModel, count_pieces

logger = logging.getLogger(__name__)

# Longer words teach a subword model nothing, and slow its learning down.
_LONGEST_LEARNED_WORD = 100
_SEGMENTERS = "segmenters.json"


@dataclass
class CorpusOptions:
    """How to prepare a corpus.

    Attributes:
        sizes: The number of BPE merges for each side.
        vocabulary_files: Tokenised source and target files that join in the vocabulary, but not in the
            corpus.
        guards: Refuse a whole file that is in another language.
    """

    langs: LanguagePair
    segmenters: Sequence[Segmenter]
    scheme: str
    sizes: tuple[int, int]
    max_words: int
    min_count: int = 1
    encodings: Encodings = ALL_UTF8
    vocabulary_files: list[tuple[str, str]] = field(default_factory=list)
    guards: bool = True


def subword_file(folder: str, language: str) -> str | None:
    """The subword model that :func:`write_subword_corpus` left beside a language's dictionary."""
    return find_file(*(os.path.join(folder, f"subwords.{language}{end}") for end in (".codes", ".model")))


def prepared_segmenters(folder: str, langs: LanguagePair) -> list[str]:
    """The names of the segmenters that a folder was prepared with, or else those of the languages' own."""
    if not os.path.exists(path := os.path.join(folder, _SEGMENTERS)):
        return list(map(default_segmenter, langs))
    try:
        names = json.loads("\n".join(read_lines(path)))
        return [check_segmenter(str(names[language])) for language in langs]
    except (json.JSONDecodeError, KeyError, TypeError):
        raise InputError(f"{path}: expected a segmenter's name for {' and '.join(langs)}") from None


def prepared_segmenter_model(folder: str, language: str) -> str | None:
    """The content of the folder's copy of a ``tibetan:FILE`` segmenter, if it has one."""
    path = _segmenter_copy(folder, language)
    return read_segmenter_model(f"tibetan:{path}") if os.path.exists(path) else None


def _segmenter_copy(folder: str, language: str) -> str:
    return os.path.join(folder, f"segmenter.{language}.json.gz")


def write_subword_corpus(
    splits: Mapping[str, Sequence[str]], options: CorpusOptions, text_folder: str, model_folder: str
) -> None:
    """Write ``SPLIT.LANG`` to one folder, and the subword models and dictionaries to the other.

    ``splits`` maps a split's name to the prefixes of its files. Only ``train`` is learned from or filtered.
    """
    files = {split: [pair_files(p, options.langs) for p in prefixes] for split, prefixes in splits.items()}
    counts: tuple[Counter[str], Counter[str]] = (Counter(), Counter())
    for pair in options.vocabulary_files:
        for path, encoding, words in zip(pair, options.encodings.of_sides(), counts, strict=True):
            words.update(word for line in read_lines(path, encoding) for word in composed(line).split())
    for split, pairs in files.items():
        outputs = [os.path.join(text_folder, f"{split}.words.{lang}") for lang in options.langs]
        _write_words(pairs, outputs, options, counts if split == "train" else None)

    with open_outputs([os.path.join(model_folder, _SEGMENTERS)]) as (out,):
        names = [segmenter.name for segmenter in options.segmenters]
        print(json.dumps(dict(zip(options.langs, names, strict=True))), file=out)
    for lang, name in zip(options.langs, names, strict=True):
        if model_text := read_segmenter_model(name):
            with open_outputs([_segmenter_copy(model_folder, lang)]) as (out,):
                out.write(model_text)
    for lang, words, size in zip(options.langs, counts, options.sizes, strict=True):
        short = {word: count for word, count in words.items() if len(word) <= _LONGEST_LEARNED_WORD}
        model = SubwordModel.learn(options.scheme, short, size)
        with open(os.path.join(model_folder, f"subwords.{lang}{model.suffix}"), "wb") as file:
            file.write(model.content)
        pieces = lru_cache(maxsize=1 << 18)(model.splitter())
        symbols = [item for item in count_pieces(pieces, words).most_common() if item[1] >= options.min_count]
        with open_outputs([os.path.join(model_folder, f"dict.{lang}.txt")]) as (out,):
            out.writelines(f"{symbol} {count}\n" for symbol, count in symbols)
        logger.info(f"{lang}: {len(symbols):,} subwords")
        for split in splits:
            with open_outputs([os.path.join(text_folder, f"{split}.{lang}")]) as (out,):
                for line in read_lines(os.path.join(text_folder, f"{split}.words.{lang}"), limit=1 << 20):
                    out.write(" ".join(piece for word in line.split() for piece in pieces(word)) + "\n")


def pair_files(prefix: str, langs: LanguagePair) -> list[str]:
    """``PREFIX.SRC`` and ``PREFIX.TGT``.

    A file of ``zh_TW`` may be named ``zh-TW``, and the other way round.
    """
    spellings = [[lang, lang.replace("_", "-"), lang.replace("-", "_")] for lang in langs]
    return [find_file(*(f"{prefix}.{end}" for end in ends)) or f"{prefix}.{ends[0]}" for ends in spellings]


def _write_words(
    pairs: Sequence[Sequence[str]],
    outputs: Sequence[str],
    options: CorpusOptions,
    counts: Sequence[Counter[str]] | None,
) -> None:
    """Cut the files into words. With ``counts``, also count the words, and drop pairs that are too long."""
    with open_outputs(outputs) as files:
        for paths in pairs:
            kept = total = 0
            guards = Guards(options.langs, paths, enabled=options.guards)
            rows = guards.checked(read_aligned(paths, options.encodings.of_sides()))
            for row in tqdm(rows, desc=os.path.basename(paths[0]), unit=" lines", disable=None, leave=False):
                total += 1
                sides = [
                    segment(composed(line)) for segment, line in zip(options.segmenters, row, strict=True)
                ]
                if counts is not None:
                    if not all(0 < len(words) <= options.max_words for words in sides):
                        continue
                    for count, words in zip(counts, sides, strict=True):
                        count.update(words)
                kept += 1
                write_row(files, [" ".join(words) for words in sides])
            if not kept:
                raise InputError(f"{paths[0]}: no pair has 1 to {options.max_words} words on both sides")
            dropped = (
                f"; {total - kept:,} are empty or over {options.max_words} words" if kept < total else ""
            )
            logger.info(f"{paths[0]}: kept {kept:,} pairs{dropped}")
