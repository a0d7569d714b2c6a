"""The paper's rewriting: the generator reads a line unmasked, and each token becomes its likeliest one."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from tokenizers import Tokenizer

from fairseq_qe.pseudo.generator import Generator
from fairseq_qe.pseudo.text import Draft
from fairseq_qe.text.spacing import with_spaces

Span = tuple[int, int]


class Rewriter:
    """Splices each changed token into its word, so that unknown tokens, case and spacing make no errors."""

    def __init__(self, generator: Generator) -> None:
        self.generator, self.controls = generator, generator.codec.control_ids
        self.tokenizer = Tokenizer.from_str(generator.codec.definition)
        self.tokenizer.encode_special_tokens = True

    def __call__(self, drafts: Sequence[Draft], random: Random) -> list[Draft]:
        joined = [_join([] if draft.gross else draft.mt.texts) for draft in drafts]
        encodings = [self.tokenizer.encode(text, add_special_tokens=False) for text, _ in joined]
        rows = [encoding.ids for encoding in encodings]
        logits = self.generator.logits(rows, [range(len(row)) for row in rows])
        results = []
        for draft, (text, starts), encoding in zip(drafts, joined, encodings, strict=True):
            words, spans = list(draft.mt.words), _own_spans(text, encoding.offsets)
            tokens = [
                (old, int(next(logits).argmax()), s) for old, s in zip(encoding.ids, spans, strict=True)
            ]
            for old, new, span in reversed(tokens):
                if span and new != old and (piece := self._piece(old, new)):
                    place = bisect_right(starts, span[0]) - 1
                    start, end = (offset - starts[place] for offset in span)
                    word = words[place].text
                    if end <= len(draft.mt.words[place].text):
                        words[place] = words[place]._replace(text=word[:start] + piece + word[end:])
            results.append(draft._replace(mt=draft.mt._replace(words=words)))
        return results

    def _piece(self, old: int, new: int) -> str:
        """The new token's text, or nothing if it is no real change, or has no text of its own."""
        if {old, new} & self.controls:
            return ""
        before, after = (self.tokenizer.decode([i]).strip().removeprefix("##") for i in (old, new))
        is_text = after.isprintable() and " " not in after and "\ufffd" not in after
        return after if is_text and after.casefold() != before.casefold() else ""


def _join(words: Sequence[str]) -> tuple[str, list[int]]:
    """Running text, and where each word starts in it."""
    spaced = with_spaces(words)
    ends = accumulate(map(len, spaced))
    return "".join(spaced), [end - len(word) for end, word in zip(ends, words, strict=True)]


def _own_spans(text: str, offsets: Sequence[Span]) -> list[Span | None]:
    """Each token's characters, without a leading space; ``None`` if it has none, or shares one."""
    spans = [(end - len(text[start:end].lstrip()), end) for start, end in offsets]
    bounds = [(0, 0), *spans, (len(text), len(text))]
    return [
        span if before[1] <= span[0] < span[1] <= after[0] else None
        for before, span, after in zip(bounds, spans, bounds[2:], strict=False)
    ]
