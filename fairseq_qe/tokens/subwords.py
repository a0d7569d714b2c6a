"""Subword models: subword-nmt's BPE and sentencepiece, applied to one word at a time."""

import io
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr
from dataclasses import dataclass

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import FilePath, read_lines

SUBWORD_NMT = "subword_nmt"
SENTENCEPIECE = "sentencepiece"
# The first four symbols of every fairseq dictionary.
CONTROL_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")

Splitter = Callable[[str], list[str]]


@dataclass(frozen=True)
class SubwordModel:
    """A subword model's file, held in memory so that a checkpoint can carry it."""

    scheme: str
    content: bytes

    @classmethod
    def read(cls, path: FilePath) -> "SubwordModel":
        """Read a file named ``*.model`` as sentencepiece's, and any other as subword-nmt's codes."""
        if not str(path).endswith(".model"):
            return cls(SUBWORD_NMT, _read_codes(path).encode())
        try:
            with open(path, "rb") as file:
                model = cls(SENTENCEPIECE, file.read())
            model.splitter()  # This fails unless sentencepiece can load it.
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except RuntimeError:
            raise InputError(f"{path}: not a sentencepiece model") from None
        return model

    @classmethod
    def learn(cls, scheme: str, counts: Mapping[str, int], size: int) -> "SubwordModel":
        """Learn about ``size`` symbols beyond the single characters, from word counts."""
        learn = _learn_sentencepiece if scheme == SENTENCEPIECE else _learn_bpe
        try:
            return cls(scheme, learn(counts, size))
        except RuntimeError as error:
            raise InputError(f"{scheme} cannot learn from these {len(counts):,} words: {error}") from None

    @property
    def suffix(self) -> str:
        return ".model" if self.scheme == SENTENCEPIECE else ".codes"

    def merges(self) -> list[tuple[str, str]]:
        """Return the pairs of pieces that BPE joins, in the order in which it joins them."""
        if self.scheme == SENTENCEPIECE:
            return _sentencepiece_merges(self.content)
        version, *lines = self.content.decode().removesuffix("\n").split("\n")
        if version != "#version: 0.2":
            raise InputError("these BPE codes are older than subword-nmt's version 0.2; learn them again")
        return [(left, right) for left, right in (line.split(" ") for line in lines)]

    def splitter(self) -> Splitter:
        """Return a function that splits a word into its pieces, written as in a fairseq dictionary.

        No piece is a control symbol, even where the word looks like one.
        """
        if self.scheme == SENTENCEPIECE:
            split = _sentencepiece_splitter(self.content)
            joiner = ""
        else:
            split = _bpe_splitter(self.content)
            joiner = "@@"

        def split_without_control_symbols(word: str) -> list[str]:
            pieces = []
            for piece in split(word):
                if piece in CONTROL_SYMBOLS:
                    pieces += [character + joiner for character in piece[:-1]]
                    pieces.append(piece[-1])
                else:
                    pieces.append(piece)
            return pieces

        return split_without_control_symbols


def count_pieces(split: Splitter, word_counts: Mapping[str, int]) -> Counter[str]:
    """Return how often each piece occurs in a text that has these word counts."""
    counts: Counter[str] = Counter()
    for word, count in word_counts.items():
        for piece in split(word):
            counts[piece] += count
    return counts


def _read_codes(path: FilePath) -> str:
    """Check a file of subword-nmt's codes, and return its text without blank lines or stray spaces."""
    lines: list[str] = []
    for number, line in enumerate(read_lines(path), 1):
        fields = line.strip(" ").split(" ")
        if not line.strip():
            continue
        if len(fields) != 2:
            raise InputError(f"{path}, line {number}: not subword-nmt codes, which have two symbols a line")
        if not lines and line.startswith("#version:") and fields[1] not in ("0.1", "0.2"):
            raise InputError(f"{path}, line {number}: subword-nmt has no codes of version {fields[1]!r}")
        lines.append(" ".join(fields))
    if not lines:
        raise InputError(f"{path}: is empty")
    return "\n".join(lines) + "\n"


def _bpe_splitter(codes: bytes) -> Splitter:
    from subword_nmt.apply_bpe import BPE

    text = codes.decode()
    if text.startswith("#version:") and text.count("\n") == 1:
        text += "</w> </w>\n"  # subword-nmt exits on codes without a merge; this one never applies.
    bpe = BPE(io.StringIO(text))

    def split(word: str) -> list[str]:
        pieces: list[str] = bpe.segment_tokens([word])
        bpe.cache.clear()  # This cache has no size limit, and callers keep their own.
        return pieces

    return split


def _sentencepiece_splitter(model: bytes) -> Splitter:
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor()
    processor.LoadFromSerializedProto(model)
    return lambda word: processor.EncodeAsPieces(word)


def _sentencepiece_merges(model: bytes) -> list[tuple[str, str]]:
    """Recover BPE's merges: every split of a piece into two other pieces, best-scoring pieces first."""
    from sentencepiece import SentencePieceProcessor

    processor = SentencePieceProcessor(model_proto=model)
    scores = {processor.IdToPiece(i): processor.GetScore(i) for i in range(len(processor))}
    if not all(score.is_integer() for score in scores.values()):
        raise InputError("this sentencepiece model is not of the type BPE")
    pieces = sorted(scores.keys() - CONTROL_SYMBOLS, key=lambda piece: (-scores[piece], piece))
    pairs = [(piece[:middle], piece[middle:]) for piece in pieces for middle in range(1, len(piece))]
    return [(left, right) for left, right in pairs if left in scores and right in scores]


def _learn_bpe(counts: Mapping[str, int], merges: int) -> bytes:
    from subword_nmt.learn_bpe import learn_bpe

    codes = io.StringIO()
    if all(len(word) == 1 for word in counts):
        return b"#version: 0.2\n"
    with redirect_stderr(io.StringIO()):
        learn_bpe([f"{word} {count}" for word, count in counts.items()], codes, merges, is_dict=True)
    return codes.getvalue().encode()


def _learn_sentencepiece(counts: Mapping[str, int], size: int) -> bytes:
    from sentencepiece import SentencePieceTrainer

    model = io.BytesIO()
    SentencePieceTrainer.Train(
        sentence_iterator=(f"{word}\t{count}" for word, count in counts.items()),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=size + len(set("".join(counts))) + len(CONTROL_SYMBOLS),
        hard_vocab_limit=False,
        character_coverage=1.0,
        # The default, NFKC, folds Chinese punctuation, and the wrong comma is an error to be tagged.
        normalization_rule_name="identity",
        minloglevel=2,
    )
    return model.getvalue()
