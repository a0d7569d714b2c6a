"""The paper's rewriting: the generator reads a line unmasked, and each token becomes its likeliest one."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from tokenizers import Tokenizer

from fairseq_qe.pseudo.generator import Generator
from fairseq_qe.pseudo.text import Draft, SpacedWord
from fairseq_qe.text.spacing import with_spaces

# The start and the end of some characters in a text.
Span = tuple[int, int]


class ArgmaxRewriter:
    """Rewrites drafts by replacing each token with the generator's likeliest one.

    Each changed token is spliced into its word, so that unknown tokens, case and spacing make no errors.
    """

    def __init__(self, generator: Generator) -> None:
        self.generator = generator
        self.control_ids = generator.codec.control_ids
        self.tokenizer = Tokenizer.from_str(generator.codec.definition)
        self.tokenizer.encode_special_tokens = True

    def __call__(self, drafts: Sequence[Draft], random: Random) -> list[Draft]:
        # A draft with a severe error is finished, so the generator reads none of it.
        joined = [_join_words([] if draft.is_severe else draft.mt.texts) for draft in drafts]
        encodings = [self.tokenizer.encode(text, add_special_tokens=False) for text, _ in joined]
        rows = [encoding.ids for encoding in encodings]
        logits = self.generator.logits(rows, [range(len(row)) for row in rows])
        results = []
        for draft, (text, word_starts), encoding in zip(drafts, joined, encodings, strict=True):
            replacements = []
            for old_id, span in zip(encoding.ids, _token_spans(text, encoding.offsets), strict=True):
                new_id = int(next(logits).argmax())
                if span is not None and new_id != old_id:
                    replacements.append((span, self._replacement_text(old_id, new_id)))
            results.append(draft.with_mt_words(_splice(draft.mt.words, word_starts, replacements)))
        return results

    def _replacement_text(self, old_id: int, new_id: int) -> str:
        """Return the new token's text, or nothing if it is no real change, or has no text of its own."""
        if old_id in self.control_ids or new_id in self.control_ids:
            return ""
        old_text = self._token_text(old_id)
        new_text = self._token_text(new_id)
        is_text = new_text.isprintable() and " " not in new_text and "\ufffd" not in new_text
        return new_text if is_text and new_text.casefold() != old_text.casefold() else ""

    def _token_text(self, token_id: int) -> str:
        return self.tokenizer.decode([token_id]).strip().removeprefix("##")


def _splice(
    words: Sequence[SpacedWord], word_starts: Sequence[int], replacements: Sequence[tuple[Span, str]]
) -> list[SpacedWord]:
    """Return the words with these spans of their running text replaced.

    An empty replacement is skipped, and so is one whose span reaches past the end of its word.
    """
    new_words = list(words)
    # From right to left, so that a replacement moves none of the spans that are still to come.
    for (span_start, span_end), replacement in reversed(replacements):
        index = bisect_right(word_starts, span_start) - 1
        start = span_start - word_starts[index]
        end = span_end - word_starts[index]
        if replacement and end <= len(words[index].text):
            text = new_words[index].text
            new_words[index] = new_words[index]._replace(text=text[:start] + replacement + text[end:])
    return new_words


def _join_words(words: Sequence[str]) -> tuple[str, list[int]]:
    """Return the words as running text, and where each word starts in it."""
    spaced = with_spaces(words)
    ends = accumulate(map(len, spaced))
    return "".join(spaced), [end - len(word) for end, word in zip(ends, words, strict=True)]


def _token_spans(text: str, offsets: Sequence[Span]) -> list[Span | None]:
    """Return each token's characters without a leading space, or ``None`` if it has none or shares one."""
    spans = [(end - len(text[start:end].lstrip()), end) for start, end in offsets]
    own_spans: list[Span | None] = []
    for index, (start, end) in enumerate(spans):
        previous_end = spans[index - 1][1] if index > 0 else 0
        next_start = spans[index + 1][0] if index + 1 < len(spans) else len(text)
        own_spans.append((start, end) if previous_end <= start < end <= next_start else None)
    return own_spans
