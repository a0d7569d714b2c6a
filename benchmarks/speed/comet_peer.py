"""Scores PREFIX.en and PREFIX.zh with CometKiwi's architecture on XLM-R large, in COMET's environment.

An untrained head costs the same, and building the model is quicker than loading a checkpoint of it.
"""

import sys
from pathlib import Path

import torch
from comet.models import UnifiedMetric

if __name__ == "__main__":
    model = UnifiedMetric(
        encoder_model="XLM-RoBERTa",
        pretrained_model="FacebookAI/xlm-roberta-large",
        input_segments=["mt", "src"],
        sent_layer="mix",
        word_layer=24,
        hidden_sizes=[3072, 1024],
    )
    sides = (Path(f"{sys.argv[1]}.{lang}").read_text(encoding="utf-8").splitlines() for lang in ("en", "zh"))
    pairs = [{"src": src, "mt": mt} for src, mt in zip(*sides, strict=True)]
    gpus = int(torch.cuda.is_available())
    print(*model.predict(pairs, batch_size=16, gpus=gpus, progress_bar=False).scores, sep="\n")
