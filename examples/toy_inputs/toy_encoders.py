"""Tiny Hugging Face models with random weights: the real classes, and each family's kind of tokeniser."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

from fairseq_qe.tokens.wordpiece import SPECIAL_TOKENS, learn_wordpiece

ANGLED = {
    "cls_token": "<s>",
    "pad_token": "<pad>",
    "sep_token": "</s>",
    "unk_token": "<unk>",
    "mask_token": "<mask>",
}
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "max_position_embeddings": 66}
# For each folder: its model type, its class, its tokeniser, and any settings of its own.
FAMILIES: dict[str, tuple[str, str, str, dict[str, Any]]] = {
    "bert": ("bert", "AutoModelForMaskedLM", "wordpiece", {}),
    "electra": ("electra", "AutoModelForPreTraining", "wordpiece", {"embedding_size": 12, "hidden_size": 24}),
    "electra-generator": ("electra", "AutoModelForMaskedLM", "wordpiece", {"embedding_size": 12}),
    "albert": ("albert", "AutoModelForMaskedLM", "unigram", {"embedding_size": 8}),
    "xlm-roberta": ("xlm-roberta", "AutoModelForMaskedLM", "unigram", {"type_vocab_size": 1}),
    "camembert": ("camembert", "AutoModel", "unigram", {}),
    "roberta": ("roberta", "AutoModelForMaskedLM", "bytes", {}),
    "gpt2": ("gpt2", "AutoModelForCausalLM", "gpt2", {}),
    "deberta-v2": ("deberta-v2", "AutoModel", "wordpiece", {"relative_attention": True}),
    "distilbert": ("distilbert", "AutoModel", "wordpiece", {"hidden_dim": 32}),
    "mpnet": ("mpnet", "AutoModel", "unigram", {}),
    "rembert": ("rembert", "AutoModel", "wordpiece", {"input_embedding_size": 8}),
}
CHINESE = "我们 的 狗 看见 三 辆 车 ， 你们 买 红 帽子 。 , ."


def _unigram(text: Sequence[str]) -> tuple[Tokenizer, dict[str, str]]:
    tokenizer = Tokenizer(models.Unigram())
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    special = list(ANGLED.values())
    trainer = trainers.UnigramTrainer(
        vocab_size=160, special_tokens=special, unk_token="<unk>", show_progress=False
    )
    tokenizer.train_from_iterator([*text, "< > / k"], trainer)
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return tokenizer, ANGLED


def _bytes(text: Sequence[str], framed: bool) -> tuple[Tokenizer, dict[str, str]]:
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(False), decoders.ByteLevel()
    special = ANGLED if framed else {"eos_token": "<|endoftext|>"}
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=380, special_tokens=list(special.values()), initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(text, trainer)
    if framed:
        tokenizer.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return tokenizer, special


def write_encoders(folder: Path, text: Sequence[str], families: Iterable[str] = FAMILIES) -> None:
    import transformers

    text = [*text, CHINESE]
    tokenizers = {
        "wordpiece": (learn_wordpiece(text, 220), SPECIAL_TOKENS),
        "unigram": _unigram(text),
        "bytes": _bytes(text, framed=True),
        "gpt2": _bytes(text, framed=False),
    }
    torch.manual_seed(1)
    for name in families:
        model_type, kind, scheme, own = FAMILIES[name]
        backend, special = tokenizers[scheme]
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **special)
        settings = SIZES | {"intermediate_size": 32, "initializer_range": 0.1} | own
        ids = {f"{role}_token_id": getattr(tokenizer, f"{role}_token_id") for role in ("pad", "bos", "eos")}
        config = transformers.AutoConfig.for_model(model_type, vocab_size=len(tokenizer), **settings, **ids)
        getattr(transformers, kind).from_config(config).save_pretrained(folder / name)
        tokenizer.save_pretrained(folder / name)
