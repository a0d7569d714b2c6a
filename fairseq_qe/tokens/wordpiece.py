"""Learning a vocabulary for an encoder that is pre-trained from scratch."""

from collections.abc import Sequence

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

SPECIAL_TOKENS = {
    "pad_token": "[PAD]",
    "unk_token": "[UNK]",
    "cls_token": "[CLS]",
    "sep_token": "[SEP]",
    "mask_token": "[MASK]",
}


def learn_wordpiece(lines: Sequence[str], size: int) -> Tokenizer:
    """Learn a cased WordPiece vocabulary in BERT's style, which keeps accents and vowel signs.

    It has every character of ``lines``, even if that takes more than ``size`` tokens.
    """
    learner = _wordpiece_tokenizer({})
    initial_tokens = [*SPECIAL_TOKENS.values(), *_continuation_tokens(learner, lines)]
    trainer = trainers.WordPieceTrainer(vocab_size=size, special_tokens=initial_tokens, show_progress=False)
    learner.train_from_iterator(lines, trainer)
    return with_control_tokens(_wordpiece_tokenizer(learner.get_vocab()))


def with_control_tokens(tokenizer: Tokenizer) -> Tokenizer:
    """Mark the ``SPECIAL_TOKENS`` in the tokeniser's vocabulary, and make it frame text as BERT does."""
    tokenizer.add_special_tokens(list(SPECIAL_TOKENS.values()))
    ids = tokenizer.get_vocab()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", ids["[SEP]"]), ("[CLS]", ids["[CLS]"]))
    return tokenizer


def _wordpiece_tokenizer(vocabulary: dict[str, int]) -> Tokenizer:
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token=SPECIAL_TOKENS["unk_token"]))
    cased = normalizers.BertNormalizer(strip_accents=False, lowercase=False)
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), cased])
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.decoder = decoders.WordPiece()
    return tokenizer


def _continuation_tokens(tokenizer: Tokenizer, lines: Sequence[str]) -> list[str]:
    """Return a ``##`` token for each character of the lines that can stand inside a word, in a fixed order.

    The trainer breaks ties by id, and would number these at random. Each worker must learn the same.
    """
    raw_characters = "".join(set().union(*lines))
    characters = sorted(set(tokenizer.normalizer.normalize_str(raw_characters)) - {" "})
    return [f"##{character}" for character in characters if _is_one_word(tokenizer, f"a{character}")]


def _is_one_word(tokenizer: Tokenizer, text: str) -> bool:
    words = tokenizer.pre_tokenizer.pre_tokenize_str(tokenizer.normalizer.normalize_str(text))
    return len(words) == 1
