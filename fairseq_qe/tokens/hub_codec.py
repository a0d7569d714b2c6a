"""The codec of a Hugging Face encoder."""

from collections.abc import Sequence
from functools import lru_cache

from tokenizers import Tokenizer

from fairseq_qe.text.normalisation import composed
from fairseq_qe.text.spacing import spaces_before
from fairseq_qe.tokens.codec import Encoded

# How sentencepiece and byte-level BPE write the space before a word.
_SPACES = "▁Ġ"
# The marks of a token are a sum of these.
_STARTS_WORD, _NORMALISED = 1, 2
MARKS = 4


class HubCodec:
    """A ``tokenizers`` vocabulary, applied word by word.

    Args:
        definition: The text of a ``tokenizer.json``.
        unknown: The id for a word that has no tokens, such as a zero-width space.
    """

    def __init__(self, definition: str, unknown: int, max_tokens: int) -> None:
        self.definition, self.unknown, self.max_tokens = definition, unknown, max_tokens
        self.tokenizer = Tokenizer.from_str(definition)
        added = self.tokenizer.get_added_tokens_decoder()
        self._controls = {token.content: i for i, token in added.items() if token.special}
        self.control_ids = frozenset(self._controls.values())
        self._added_words = {token.content: i for i, token in added.items() if not token.special}
        self._word_ids = lru_cache(maxsize=1 << 17)(self._encode_word)
        self._chunk_ids = lru_cache(maxsize=1 << 17)(self.word_ids)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.definition, self.unknown, self.max_tokens)

    def encode(self, words: Sequence[str]) -> Encoded:
        return Encoded.from_words(list(map(self._word_ids, words, spaces_before(words))))

    def encode_text(self, line: str) -> list[int]:
        """The ids of a whole line of raw text."""
        chunks = composed(line).split()
        return [i for ids in map(self._chunk_ids, chunks, spaces_before(chunks)) for i in ids]

    def control_id(self, token: str) -> int:
        return self._controls[token]

    def knows(self, character: str) -> bool:
        return self.unknown not in self.word_ids(character, spaced=False)

    def _encode_word(self, word: str, spaced: bool) -> tuple[int, ...]:
        word = composed(word)
        return self._marked(word, self.word_ids(word, spaced))

    def _marked(self, word: str, ids: list[int]) -> tuple[int, ...]:
        return tuple(ids)

    def _normalised(self, text: str) -> str:
        return self.tokenizer.normalizer.normalize_str(text) if self.tokenizer.normalizer else text

    def word_ids(self, word: str, spaced: bool) -> list[int]:
        """The ids of one word. ``spaced`` says that a space precedes it.

        ``Tokenizer.encode`` would not do: it puts a space before any text, and finds control tokens in it.
        """
        if word in self._added_words:
            return [self._added_words[word]]
        text, splitter = self._normalised(f" {word}" if spaced else word), self.tokenizer.pre_tokenizer
        parts = [part for part, _ in splitter.pre_tokenize_str(text)] if splitter else [text]
        parts = [part for part in parts if part]
        if parts and not spaced and parts[0][0] in _SPACES and word[0] not in _SPACES:
            parts[0] = parts[0][1:]
        ids = [i for part in parts if part for i in self._part_ids(part)] or [self.unknown]
        # Chinese BERT has no capital letters, and its tokeniser does not lower them.
        return self.word_ids(word.lower(), spaced) if self.unknown in ids and word != word.lower() else ids

    def _part_ids(self, part: str) -> list[int]:
        """A vocabulary can hold its control tokens as pieces. Text that spells one is read by character."""
        ids = []
        for token in self.tokenizer.model.tokenize(part):
            spelt = token.value in self._controls and token.value in part and len(part) > 1
            ids += [i for c in token.value for i in self._part_ids(c)] if spelt else [token.id]
        return ids


class MarkedCodec(HubCodec):
    """Gives ``MARKS * id + marks``. The marks keep two things that post-editors see and tokenisers lose.

    One is where a word starts. The other is whether its spelling was normalised: XLM-R reads ``，`` as
    ``,``, though in Chinese only one of them is right.
    """

    def _marked(self, word: str, ids: list[int]) -> tuple[int, ...]:
        is_respelt = self._normalised(word).replace(" ", "") != word
        tokens = [MARKS * i + (_NORMALISED if is_respelt else 0) for i in ids]
        tokens[0] += _STARTS_WORD
        return tuple(tokens)
