"""Guards refuse a whole file that is the wrong kind of text. A few odd lines are never an error."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

from fairseq_qe.checks.language import OtherLanguage, is_running_text, other_language, own_words
from fairseq_qe.checks.subword_markers import check_lines
from fairseq_qe.checks.uncut_words import uncut_language
from fairseq_qe.errors import InputError
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.formats.segment import Segment, by_pair
from fairseq_qe.io.chunks import peek
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.normalisation import composed
from fairseq_qe.text.scripts import count_scripts, script_of_language, script_of_letter

logger = logging.getLogger(__name__)

# Anything that starts with a source and its translation, such as a segment.
PairRow = TypeVar("PairRow", bound=Sequence[object])
TextPair = tuple[str, str]

NO_GUARDS_HELP = "do not refuse a whole file that looks like the wrong kind of text"
# The head of the input is judged, so that a refusal comes before any output.
SAMPLE_LINES = 1000
_SAMPLE_CHARS = 300
# A file's worth of evidence: this many distinct lines of running text, and this share of all such lines.
ENOUGH_LINES, _MOST_LINES = 5, 0.8
# Of the head, so many lines are enough to tell the language.
_IDENTIFIED_LINES = 100
# A vocabulary cannot read a line if it knows less than this share of its letters.
_KNOWN_LETTERS = 0.1


@dataclass
class Guards:
    """Checks sources and translations against their languages and a model's vocabulary.

    Attributes:
        names: What an error calls the two sides.
        tokenized: The text is said to be cut into words already.
        vocabularies: For each model, whether its source side and its target side know a character.
        remedy: How to mend text that should be cut into words and is not.
        enabled: False lets everything pass.
        any_language: Text in another language passes.
        only_swaps: Text in another language passes unless the sides are swapped, since a rule reports it.
        override: How a user turns the guards off.
    """

    langs: LanguagePair
    names: Sequence[str]
    tokenized: bool = False
    vocabularies: Sequence[Sequence[Callable[[str], bool]]] = ()
    remedy: str = "leave out --tokenized"
    enabled: bool = True
    any_language: bool = False
    override: str = "--no-guards"
    only_swaps: bool = False

    def checked(self, rows: Iterable[PairRow]) -> Iterator[PairRow]:
        """Check the first rows now, and return all of them."""
        if not self.enabled:
            return iter(rows)
        head, rows = peek(rows, SAMPLE_LINES)
        pairs = _sample((str(row[0]), str(row[1])) for row in head)
        self._check_languages(pairs)
        self._check_words(pairs)
        return rows

    def checked_candidates(
        self, groups: Iterable[Candidates], files: Sequence[str] = ()
    ) -> Iterator[Candidates]:
        """Check the first sources and their candidates now, and return all of them.

        Candidates in another language are refused only if the sources have no others. Where each candidate
        comes from one of ``files``, a file that is in another language is named in a warning.
        """
        if not self.enabled:
            return iter(groups)
        head, groups = peek(groups, _IDENTIFIED_LINES)
        pairs = _sample((group.source, text) for group in head for text in group.texts)
        for side, name in enumerate(self.names):
            check_lines({pair[side] for pair in pairs}, name, self.override)
        if len(head) >= ENOUGH_LINES:
            self._check_languages(_sample((group.source, self._in_target_language(group)) for group in head))
        self._check_words(pairs)
        for index, name in enumerate(files if len(files) > 1 and not self.any_language else ()):
            own = _sample((group.source, group.texts[index]) for group in head)
            if found := _file_language(own, 1, self.langs.target):
                logger.warning(_wrong_language(name, found, self.langs.target))
        return groups

    def _in_target_language(self, group: Candidates) -> str:
        """The first candidate that is not in another language, or else the first."""
        right = (text for text in group.texts if not other_language(text, self.langs.target, group.source))
        return next(right, group.texts[0])

    def _check_languages(self, pairs: Sequence[TextPair]) -> None:
        if not self.any_language:
            found = [_file_language(pairs, side, language) for side, language in enumerate(self.langs)]
            if any(found) and self._is_swapped(pairs):
                raise self._refusal(
                    f"{self.names[0]} is in the target language of {self.langs}, and {self.names[1]} in its "
                    "source language: the sides are swapped"
                )
            for name, other, language in zip(self.names, found, self.langs, strict=True):
                if other and not self.only_swaps:
                    raise self._refusal(_wrong_language(name, other, language))
        for vocabulary in self.vocabularies:
            for side, (name, knows) in enumerate(zip(self.names, vocabulary, strict=True)):
                if script := _unreadable_script(pairs, side, knows):
                    raise self._refusal(
                        f"{name}: is in {script} script, which the model's vocabulary cannot read"
                    )

    def _is_swapped(self, pairs: Sequence[TextPair]) -> bool:
        """Whether both sides have text, and each would pass for the other."""
        if self.langs.base().source == self.langs.base().target or not any(all(pair) for pair in pairs):
            return False
        return not any(_file_language(pairs, side, self.langs[1 - side]) for side in (0, 1)) and all(
            _file_language(pairs, side, self.langs[side]) or _has_script(pairs, side, self.langs[1 - side])
            for side in (0, 1)
        )

    def _check_words(self, pairs: Sequence[TextPair]) -> None:
        for side, name in enumerate(self.names if self.tokenized else ()):
            if language := uncut_language({pair[side] for pair in pairs}, ENOUGH_LINES):
                raise self._refusal(f"{name}: is raw {language} text, not cut into words; {self.remedy}")

    def _refusal(self, problem: str) -> InputError:
        return InputError(f"{problem} ({self.override} skips this check)")


def checked_by_pair(
    segments: Iterable[Segment], guards_for: Callable[[Segment], Guards]
) -> Iterator[Segment]:
    """Check the first segments now, each language pair apart, and return all of them."""
    head, segments = peek(segments, SAMPLE_LINES)
    for own in by_pair(head).values():
        guards_for(head[own[0]]).checked(head[index] for index in own)
    return segments


def checked_words[PairRow: Sequence[object]](
    rows: Iterable[PairRow], names: Sequence[str], remedy: str, enabled: bool = True
) -> Iterator[PairRow]:
    """Check now that the first rows, of whatever language, are cut into words, and return all of them.

    Labels of uncut text are simply wrong, so two such lines are enough, or one if it is the only line.
    """
    if not enabled:
        return iter(rows)
    head, rows = peek(rows, SAMPLE_LINES)
    for column, name in enumerate(names):
        lines = {composed(str(row[column]))[:_SAMPLE_CHARS] for row in head}
        is_one_run = len(lines) == 1 and all(len(line.split()) == 1 and len(line) >= 10 for line in lines)
        if language := uncut_language(lines, enough=1 if is_one_run else 2):
            raise InputError(
                f"{name}: is raw {language} text, not cut into words; {remedy} (--no-guards skips this check)"
            )
    return rows


def _sample(pairs: Iterable[TextPair]) -> list[TextPair]:
    """The distinct pairs, composed and shortened."""
    return list(dict.fromkeys((composed(a)[:_SAMPLE_CHARS], composed(b)[:_SAMPLE_CHARS]) for a, b in pairs))


def _distinct_lines(pairs: Sequence[TextPair], side: int) -> dict[str, str]:
    """Up to ``_IDENTIFIED_LINES`` of a side's distinct lines, evenly spread, each with its other side."""
    lines = {pair[side]: pair[1 - side] for pair in pairs if pair[side].strip()}
    step = len(lines) // _IDENTIFIED_LINES + 1
    return dict(list(lines.items())[::step])


def _file_language(pairs: Sequence[TextPair], side: int, language: str) -> OtherLanguage | None:
    """What a side is in, if most of its running text is clearly not in ``language``."""
    lines = _distinct_lines(pairs, side)
    if len(lines) < ENOUGH_LINES:
        return None
    wrong: Counter[OtherLanguage] = Counter()
    right = short = 0
    for line, other_side in lines.items():
        if found := other_language(line, language, other_side, enough_letters=1):
            wrong[found] += 1
        elif is_running_text(words := own_words(line, other_side)):
            right += 1
        elif count_scripts("".join(words))[script_of_language(language) or ""]:
            short += 1
        if right > (1 - _MOST_LINES) * len(lines):
            return None
    if not wrong:
        return None
    found = wrong.most_common(1)[0][0]
    if found.is_script:  # A short label shows its script, though not its language.
        right += short
    return found if wrong.total() >= max(ENOUGH_LINES, _MOST_LINES * (wrong.total() + right)) else None


def _has_script(pairs: Sequence[TextPair], side: int, language: str) -> bool:
    """Whether the side's main script is the language's, for text that is too short to say more about."""
    letters = count_scripts("".join(pair[side] for pair in pairs))
    return bool(letters) and letters.most_common(1)[0][0] == script_of_language(language) != "Latin"


def _wrong_language(name: str, found: OtherLanguage, language: str) -> str:
    if found.is_script:
        return f"{name}: is in {found}, but {language} is written in {script_of_language(language)} script"
    return f"{name}: is in {found}, not {language}"


def _unreadable_script(pairs: Sequence[TextPair], side: int, knows: Callable[[str], bool]) -> str | None:
    """The side's main script, if the vocabulary lacks it. A few Latin names do not make the rest readable."""
    lines = [own_words(line, other_side) for line, other_side in _distinct_lines(pairs, side).items()]
    letters = count_scripts("".join(chain.from_iterable(lines)))
    if not letters:
        return None
    script = letters.most_common(1)[0][0]
    known = {letter for letter in set("".join(chain.from_iterable(lines))) if knows(letter)}
    unread = judged = 0
    for words in lines:
        own = [letter for letter in "".join(words) if script_of_letter(letter) == script]
        if words and not own:  # It is in another script.
            judged += 1
        elif own and (script != "Latin" or is_running_text(words)):
            judged += 1
            unread += sum(letter in known for letter in own) < _KNOWN_LETTERS * len(own)
    return script if unread >= max(ENOUGH_LINES, _MOST_LINES * judged) else None
