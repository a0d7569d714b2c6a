"""A translation model's source vocabulary as a Hugging Face tokeniser, and back."""

from collections.abc import Iterable, Sequence

from tokenizers import Tokenizer, decoders, models, pre_tokenizers

from fairseq_qe.tokens.hub_codec import HubCodec
from fairseq_qe.tokens.subwords import CONTROL_SYMBOLS, SENTENCEPIECE, SubwordModel
from fairseq_qe.tokens.wordpiece import SPECIAL_TOKENS, with_control_tokens

# subword-nmt marks the pieces that do not end a word. ``tokenizers`` marks those that do.
_GOES_ON, _WORD_END, _WORD_START = "@@", "</w>", "▁"


def dictionary_tokenizer(subwords: SubwordModel, symbols: Sequence[str]) -> Tokenizer:
    """Cuts space-separated words as ``subwords`` does.

    Beside ``symbols`` it has the pieces that merges pass through, which a dictionary leaves out.
    """
    symbols = [symbol for symbol in symbols if symbol not in CONTROL_SYMBOLS]
    marks_starts = subwords.scheme == SENTENCEPIECE
    merges = subwords.merges()
    pieces = [*SPECIAL_TOKENS.values(), *(symbols if marks_starts else map(_with_word_end, symbols))]
    pieces += [piece for left, right in merges for piece in (left, right, left + right)]
    model = models.BPE(
        {piece: i for i, piece in enumerate(dict.fromkeys(pieces))},
        merges,
        unk_token=SPECIAL_TOKENS["unk_token"],
        **({} if marks_starts else {"end_of_word_suffix": _WORD_END}),
    )
    tokenizer, words = Tokenizer(model), pre_tokenizers.WhitespaceSplit()
    if marks_starts:
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, pre_tokenizers.Metaspace()])
        tokenizer.decoder = decoders.Metaspace()
    else:
        tokenizer.pre_tokenizer, tokenizer.decoder = words, decoders.BPEDecoder(_WORD_END)
    return with_control_tokens(tokenizer)


def symbol_pieces(symbols: Iterable[str], codec: HubCodec) -> list[list[int]]:
    """For each symbol of a fairseq dictionary, the ids that spell it: none if a part of it is unknown."""
    symbols = list(symbols)
    marks_starts = any(symbol.startswith(_WORD_START) for symbol in symbols)
    marks_ends = getattr(codec.tokenizer.model, "end_of_word_suffix", None) == _WORD_END

    def pieces(symbol: str) -> list[int]:
        if marks_starts or marks_ends:
            same = codec.tokenizer.token_to_id(symbol if marks_starts else _with_word_end(symbol))
            if same is not None and same not in codec.control_ids:
                return [same]
        text = symbol.removeprefix(_WORD_START) if marks_starts else symbol.removesuffix(_GOES_ON) or symbol
        ids = codec.word_ids(text, spaced=symbol.startswith(_WORD_START) or not marks_starts)
        return [] if codec.unknown in ids else ids

    return list(map(pieces, symbols))


def _with_word_end(symbol: str) -> str:
    return symbol[: -len(_GOES_ON)] if symbol[1:].endswith(_GOES_ON) else symbol + _WORD_END
