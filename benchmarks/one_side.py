"""Can a model that sees only one side tell a made wrong line from the right one beside it?

If it can, the made lines teach fluency or the traces of editing, and not meaning. The model is a logistic
regression on the character n-grams and the length of the side that was changed. It learns from one half of
the groups, and is judged on the other. A group's half is chosen by how its English starts.

    python benchmarks/one_side.py runs/judge/base/lines1
"""

import argparse
import zlib
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import SGDClassifier

from fairseq_qe.io.lines import read_aligned


class Contrast(NamedTuple):
    right: str
    wrong: str
    change: str
    is_held_out: bool


def read_contrasts(folder: Path) -> Iterator[Contrast]:
    for path in sorted(folder.glob("*/made.src")):
        rows = read_aligned([path.with_suffix(f".{suffix}") for suffix in ("src", "mt", "changes", "groups")])
        english = 0 if path.parent.name.startswith("en-") else 1
        for _, group in groupby(rows, key=lambda row: row[3]):
            right, *others = group
            is_held_out = zlib.crc32(right[english][:15].encode()) % 2 == 1
            for wrong in others:
                side = 0 if wrong[1] == right[1] else 1
                yield Contrast(right[side], wrong[side], wrong[2], is_held_out)


def features(texts: list[str]) -> sparse.csr_matrix:
    ngrams = HashingVectorizer(analyzer="char", ngram_range=(2, 5), lowercase=False).transform(texts)
    return sparse.hstack([ngrams, np.log1p([[len(text)] for text in texts]) / 20]).tocsr()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="from preprocess/make_contrasts.py")
    rights, wrongs, changes, held_out = zip(*read_contrasts(parser.parse_args().folder), strict=True)
    is_held_out, kinds = np.array(held_out), np.array(changes)
    right, wrong = features(list(rights)), features(list(wrongs))
    differences = (right - wrong)[~is_held_out]
    labels = np.repeat([1, 0], differences.shape[0])
    model = SGDClassifier("log_loss", alpha=1e-7, fit_intercept=False, max_iter=8, tol=None, random_state=1)
    model.fit(sparse.vstack([differences, -differences]), labels)
    right_scores, wrong_scores = model.decision_function(right), model.decision_function(wrong)
    wins = (np.sign(right_scores - wrong_scores) + 1) / 2
    print(f"{'change':20}{'pairs':>7}{'wins':>7}{'AUC':>7}")
    for change in ["all", *sorted(set(changes))]:
        chosen = is_held_out & ((kinds == change) | (change == "all"))
        beaten = np.searchsorted(np.sort(wrong_scores[chosen]), right_scores[chosen])
        print(f"{change:20}{chosen.sum():7}{wins[chosen].mean():7.2f}{beaten.mean() / chosen.sum():7.2f}")


if __name__ == "__main__":
    main()
