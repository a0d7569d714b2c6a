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
    """A cased WordPiece vocabulary in BERT's style, which keeps accents and vowel signs.

    It has every character of ``lines``, even if that takes more than ``size`` tokens.
    """
    special, learner = list(SPECIAL_TOKENS.values()), _tokenizer({})
    # The trainer breaks ties by id, and would number these at random. Each worker must learn the same.
    characters = sorted(set(learner.normalizer.normalize_str("".join(set().union(*lines)))) - {" "})
    inner = [f"##{c}" for c in characters if len(_words(learner, f"a{c}")) == 1]
    trainer = trainers.WordPieceTrainer(vocab_size=size, special_tokens=special + inner, show_progress=False)
    learner.train_from_iterator(lines, trainer)
    return with_control_tokens(_tokenizer(learner.get_vocab()))


def with_control_tokens(tokenizer: Tokenizer) -> Tokenizer:
    """Marks the ``SPECIAL_TOKENS`` of its vocabulary, and frames text as BERT does."""
    tokenizer.add_special_tokens(list(SPECIAL_TOKENS.values()))
    start, end = ((token, tokenizer.get_vocab()[token]) for token in ("[CLS]", "[SEP]"))
    tokenizer.post_processor = processors.BertProcessing(end, start)
    return tokenizer


def _tokenizer(vocabulary: dict[str, int]) -> Tokenizer:
    tokenizer = Tokenizer(models.WordPiece(vocabulary, unk_token=SPECIAL_TOKENS["unk_token"]))
    plain = normalizers.BertNormalizer(strip_accents=False, lowercase=False)
    tokenizer.normalizer = normalizers.Sequence([normalizers.NFC(), plain])
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    return tokenizer


def _words(tokenizer: Tokenizer, text: str) -> list[tuple[str, tuple[int, int]]]:
    return list(tokenizer.pre_tokenizer.pre_tokenize_str(tokenizer.normalizer.normalize_str(text)))
