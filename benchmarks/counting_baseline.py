"""A baseline without a network: ridge regression on character n-grams, and each word's BAD rate.

usage: counting_baseline.py FOLDER SPLIT > predictions.jsonl

It learns from FOLDER/train, and tunes the ridge penalty and the tag threshold on FOLDER/dev.
"""

import json
import sys
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from fairseq_qe.evaluation.metrics import best_threshold, tag_histogram
from fairseq_qe.formats.wmt_layout import LabelledLine, read_labelled

Lines = Sequence[LabelledLine]


def predict_hter(train: Lines, dev: Lines, wanted: Lines) -> list[float]:
    texts = [[" ".join([*(x.src or []), *(x.mt or [])]) for x in lines] for lines in (train, dev, wanted)]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 3), min_df=2, sublinear_tf=True)
    x_train, x_dev, x_wanted = map(vectorizer.fit(texts[0]).transform, texts)
    y_train, y_dev = ([line.scores["hter"] for line in lines] for lines in (train, dev))
    models = [Ridge(alpha).fit(x_train, y_train) for alpha in (0.5, 1, 2, 4, 8)]
    best = max(models, key=lambda model: np.corrcoef(model.predict(x_dev), y_dev)[0, 1])
    return list(best.predict(x_wanted).tolist())


def word_tagger(train: Lines, dev: Lines) -> Callable[[str], str]:
    def tagged(lines: Lines) -> list[tuple[str, bool]]:
        return [pair for line in lines for pair in zip(line.mt or [], line.tags["mt"], strict=True)]

    counts = Counter(tagged(train))
    prior = sum(n for (_, bad), n in counts.items() if bad) / counts.total()

    def rate(word: str) -> float:
        return (counts[word, True] + 2 * prior) / (counts[word, True] + counts[word, False] + 2)

    words, gold = zip(*tagged(dev), strict=True)
    threshold = best_threshold(tag_histogram(list(map(rate, words)), gold))
    return lambda word: "BAD" if rate(word) >= threshold else "OK"


def main(folder: str, split: str) -> None:
    train, dev, wanted = (list(read_labelled(f"{folder}/{name}")) for name in ("train", "dev", split))
    tag = word_tagger(train, dev)
    for line, hter in zip(wanted, predict_hter(train, dev, wanted), strict=True):
        print(json.dumps({"hter": hter, "mt": {"tags": list(map(tag, line.mt or []))}}))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
