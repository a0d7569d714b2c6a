"""Converting between a translation model's source vocabulary and a Hugging Face tokeniser."""

from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from fairseq_qe.tokens.hub_codec import HubCodec
from fairseq_qe.tokens.subwords import CONTROL_SYMBOLS, SENTENCEPIECE, SubwordModel
from fairseq_qe.tokens.wordpiece import SPECIAL_TOKENS, with_control_tokens

# subword-nmt marks the pieces that do not end a word. ``tokenizers`` marks those that do.
_CONTINUATION = "@@"
_WORD_END = "</w>"
# sentencepiece marks the pieces that start a word.
_WORD_START = "▁"


def dictionary_tokenizer(subwords: SubwordModel, symbols: Sequence[str]) -> Tokenizer:
    """Build a tokeniser that splits space-separated words as ``subwords`` does.

    Its vocabulary has ``symbols``, and also the intermediate pieces of merges, which a dictionary leaves out.
    """
    symbols = [symbol for symbol in symbols if symbol not in CONTROL_SYMBOLS]
    is_sentencepiece = subwords.scheme == SENTENCEPIECE
    if not is_sentencepiece:
        symbols = [_with_word_end(symbol) for symbol in symbols]
    merges = subwords.merges()
    pieces = [*SPECIAL_TOKENS.values(), *symbols]
    for left, right in merges:
        pieces += [left, right, left + right]
    vocabulary = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    unknown = SPECIAL_TOKENS["unk_token"]
    split_at_spaces = pre_tokenizers.WhitespaceSplit()
    if is_sentencepiece:
        tokenizer = Tokenizer(models.BPE(vocabulary, merges, unk_token=unknown))
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([split_at_spaces, pre_tokenizers.Metaspace()])
        tokenizer.decoder = decoders.Metaspace()
    else:
        tokenizer = Tokenizer(models.BPE(vocabulary, merges, unk_token=unknown, end_of_word_suffix=_WORD_END))
        tokenizer.pre_tokenizer = split_at_spaces
        tokenizer.decoder = decoders.BPEDecoder(_WORD_END)
    return with_control_tokens(tokenizer)


def symbol_pieces(symbols: Iterable[str], codec: HubCodec) -> list[list[int]]:
    """Return the codec's token ids for each symbol of a fairseq dictionary.

    A symbol gets no ids if any part of it is unknown to the codec.
    """
    symbols = list(symbols)
    is_sentencepiece = any(symbol.startswith(_WORD_START) for symbol in symbols)
    codec_marks_word_ends = getattr(codec.tokenizer.model, "end_of_word_suffix", None) == _WORD_END

    def token_ids(symbol: str) -> list[int]:
        if is_sentencepiece or codec_marks_word_ends:
            exact_match = codec.tokenizer.token_to_id(symbol if is_sentencepiece else _with_word_end(symbol))
            if exact_match is not None and exact_match not in codec.control_ids:
                return [exact_match]
        if is_sentencepiece:
            ids = codec.word_ids(symbol.removeprefix(_WORD_START), spaced=symbol.startswith(_WORD_START))
        else:
            ids = codec.word_ids(symbol.removesuffix(_CONTINUATION) or symbol, spaced=True)
        return [] if codec.unknown in ids else ids

    return [token_ids(symbol) for symbol in symbols]


def _with_word_end(symbol: str) -> str:
    """Rewrite one of subword-nmt's symbols in the notation of ``tokenizers``."""
    if symbol.endswith(_CONTINUATION) and symbol != _CONTINUATION:
        return symbol.removesuffix(_CONTINUATION)
    return symbol + _WORD_END
