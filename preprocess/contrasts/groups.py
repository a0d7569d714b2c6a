"""Groups of lines that are learnt from together: a right line, and one or two wrong ones beside it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from random import Random

import spacy
from spacy.tokens import Doc

from contrasts.alignment import Aligner, Alignment
from contrasts.any_language import AnyLanguage
from contrasts.english import English
from contrasts.lines import Edit, MadeLine, RightPair, with_edited_source, with_edited_translation
from contrasts.wordnet import WordNet

_PARAPHRASED_SHARE = 0.15
_RENUMBERED_SHARE = 0.3
# With an English source, the changes to the translation get this many times their usual share.
_TRANSLATION_BOOST = 1.3
# What an English source loses by these changes, its translation can lose instead.
_DROPS = ("phrase dropped", "modifier dropped", "word dropped", "negation dropped")


class GroupMaker:
    """Makes a group from each right pair.

    Args:
        boosts: For some changes, how many times as often as usual to choose them. 0 leaves one out.
    """

    def __init__(
        self, wordnet: WordNet, parser: str, aligner: Aligner, random: Random, boosts: Mapping[str, float]
    ) -> None:
        self._wordnet, self._aligner, self._random, self._boosts = wordnet, aligner, random, boosts
        self._parser = spacy.load(parser)

    def groups(self, pairs: Sequence[RightPair], repeats: int) -> Iterator[tuple[RightPair, list[MadeLine]]]:
        """Yield so many groups for each pair. Parsing and aligning cost most, and are done once."""
        any_language = AnyLanguage(pairs, self._random)
        pairs = [
            any_language.with_other_numbers(pair) if self._random.random() < _RENUMBERED_SHARE else pair
            for pair in pairs
        ]
        # Pairs that share their English become neighbours, so that the aligner reads it once.
        pairs.sort(key=_english_side)
        sentences = list(dict.fromkeys(map(_english_side, pairs)))
        parsed = dict(zip(sentences, self._parser.pipe(sentences), strict=True))
        english = English(parsed.values(), self._wordnet, self._random)
        for pair, alignment in zip(pairs, self._aligner.align(pairs), strict=True):
            doc = parsed[_english_side(pair)]
            for _ in range(repeats):
                wrong = self._wrong_lines(pair, alignment, doc, english, any_language)
                yield pair, [self._right_line(pair, doc, english), *wrong]

    def _right_line(self, pair: RightPair, doc: Doc, english: English) -> MadeLine:
        if self._random.random() < _PARAPHRASED_SHARE and (edits := list(english.paraphrases(doc))):
            text, _ = self._random.choice(edits).apply(doc.text)
            return MadeLine(text, pair.mt) if pair.src_language == "en" else MadeLine(pair.src, text)
        return MadeLine(pair.src, pair.mt)

    def _wrong_lines(
        self, pair: RightPair, alignment: Alignment, doc: Doc, english: English, any_language: AnyLanguage
    ) -> list[MadeLine]:
        boost = 1.0 if pair.mt_language == "en" else _TRANSLATION_BOOST
        makers = {name: (partial(make, doc), weight) for name, (make, weight) in english.changes.items()}
        for name, (make_any, weight) in any_language.changes.items():
            makers[name] = (partial(make_any, pair, alignment), boost * weight)
        # A random order in which a change is as likely to come first as its weight says.
        times = {
            name: self._random.expovariate(weight * self._boosts.get(name, 1.0))
            for name, (_, weight) in makers.items()
            if self._boosts.get(name) != 0
        }
        wanted = self._random.randint(1, 2)
        lines = []
        for name in sorted(times, key=times.__getitem__):
            edits = list(makers[name][0]())
            if not edits:
                continue
            edit = self._random.choice(edits)
            if name in english.changes and pair.src_language == "en":
                line = self._from_source_edit(pair, alignment, edit, name)
            else:
                line = with_edited_translation(pair, edit, alignment.in_source((edit.start, edit.end)), name)
            if line and line.mt.strip() and line.src.strip() and (line.src, line.mt) != (pair.src, pair.mt):
                lines.append(line)
            if len(lines) == wanted:
                break
        return lines

    def _from_source_edit(
        self, pair: RightPair, alignment: Alignment, edit: Edit, name: str
    ) -> MadeLine | None:
        """Edit the English source, or drop from the translation what the edit would drop from the source."""
        stretch = (edit.start, edit.end)
        found = alignment.in_translation(stretch)
        if name in _DROPS and not edit.new and found and (not edit.is_fluent or self._random.random() < 0.4):
            return with_edited_translation(pair, edit._replace(start=found[0], end=found[1]), stretch, name)
        # Words with no match may have been rightly left out, and then their edit makes no error.
        is_seen = found is not None or edit.start == edit.end or edit.kind == "negation"
        return with_edited_source(pair, edit, found, name) if edit.is_fluent and is_seen else None


def _english_side(pair: RightPair) -> str:
    """The pair's English text, or nothing if it has none."""
    return pair.src if pair.src_language == "en" else pair.mt if pair.mt_language == "en" else ""
