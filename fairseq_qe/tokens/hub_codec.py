"""The codec of a Hugging Face encoder."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

from tokenizers import Tokenizer

from fairseq_qe.text.normalisation import composed
from fairseq_qe.text.spacing import spaces_before
from fairseq_qe.tokens.codec import Encoded

# How sentencepiece and byte-level BPE write the space before a word.
_SPACE_SYMBOLS = "▁Ġ"
# The marks of a token are a sum of these two flags, so they have ``MARKS`` possible values.
_STARTS_WORD = 1
_NORMALISED = 2
MARKS = 4


class HubCodec:
    """A ``tokenizers`` vocabulary, applied word by word.

    Args:
        definition: The text of a ``tokenizer.json``.
        unknown: The id for a word that has no tokens, such as a zero-width space.
    """

    def __init__(self, definition: str, unknown: int, max_tokens: int) -> None:
        self.definition = definition
        self.unknown = unknown
        self.max_tokens = max_tokens
        self.tokenizer = Tokenizer.from_str(definition)
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        added = self.tokenizer.get_added_tokens_decoder().items()
        self._controls = {token.content: token_id for token_id, token in added if token.special}
        self.control_ids = frozenset(self._controls.values())
        self._added_words = {token.content: token_id for token_id, token in added if not token.special}
        self._word_ids = lru_cache(maxsize=1 << 17)(self._encode_word)
        self._chunk_ids = lru_cache(maxsize=1 << 17)(self.word_ids)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.definition, self.unknown, self.max_tokens)

    def encode(self, words: Sequence[str]) -> Encoded:
        return Encoded.from_words(list(map(self._word_ids, words, spaces_before(words))))

    def encode_text(self, line: str) -> list[int]:
        """Return the ids of a whole line of raw text."""
        chunks = composed(line).split()
        return list(chain.from_iterable(map(self._chunk_ids, chunks, spaces_before(chunks))))

    def control_id(self, token: str) -> int:
        return self._controls[token]

    def knows(self, character: str) -> bool:
        return self.unknown not in self.word_ids(character, spaced=False)

    def _encode_word(self, word: str, spaced: bool) -> tuple[int, ...]:
        word = composed(word)
        return self._add_marks(word, self.word_ids(word, spaced))

    def _add_marks(self, word: str, ids: list[int]) -> tuple[int, ...]:
        """Return a word's tokens. Here they are just its ids; :class:`MarkedCodec` adds marks."""
        return tuple(ids)

    def _normalised(self, text: str) -> str:
        return self.tokenizer.normalizer.normalize_str(text) if self.tokenizer.normalizer else text

    def word_ids(self, word: str, spaced: bool) -> list[int]:
        """Return the ids of one word. ``spaced`` says that a space precedes it.

        ``Tokenizer.encode`` would not do: it puts a space before any text, and finds control tokens in it.
        """
        if word in self._added_words:
            return [self._added_words[word]]
        ids = []
        for part in self._pre_tokenise(word, spaced):
            ids += self._part_ids(part)
        if not ids:
            ids = [self.unknown]
        # Chinese BERT has no capital letters, and its tokeniser does not lower them.
        if self.unknown in ids and word != word.lower():
            return self.word_ids(word.lower(), spaced)
        return ids

    def _pre_tokenise(self, word: str, spaced: bool) -> list[str]:
        """Normalise a word, and split it into the non-empty parts that are tokenised one by one."""
        text = self._normalised(f" {word}" if spaced else word)
        pre_tokenizer = self.tokenizer.pre_tokenizer
        parts = [part for part, _ in pre_tokenizer.pre_tokenize_str(text)] if pre_tokenizer else [text]
        parts = [part for part in parts if part]
        # Remove a space that the pre-tokeniser has added.
        if parts and not spaced and parts[0][0] in _SPACE_SYMBOLS and word[0] not in _SPACE_SYMBOLS:
            parts[0] = parts[0][1:]
        return [part for part in parts if part]

    def _part_ids(self, part: str) -> list[int]:
        """Return the ids of one part of a word.

        A vocabulary can hold its control tokens as pieces. Text that looks like one is read by character.
        """
        ids = []
        for token in self.tokenizer.model.tokenize(part):
            looks_like_control = token.value in self._controls and token.value in part and len(part) > 1
            if looks_like_control:
                for character in token.value:
                    ids += self._part_ids(character)
            else:
                ids.append(token.id)
        return ids


class MarkedCodec(HubCodec):
    """A codec whose tokens are ``MARKS * id + marks``.

    The marks keep two things that post-editors see and tokenisers lose. One is where a word starts. The other
    is whether normalisation changed it: XLM-R reads ``，`` as ``,``, though in Chinese only one is right.
    """

    def _add_marks(self, word: str, ids: list[int]) -> tuple[int, ...]:
        is_changed = self._normalised(word).replace(" ", "") != word
        word_mark = _NORMALISED if is_changed else 0
        tokens = [MARKS * token_id + word_mark for token_id in ids]
        tokens[0] += _STARTS_WORD
        return tuple(tokens)
