"""Write the tutorial's raw files: a generated English-German toy, which no person or MT system translated."""

import argparse
import tempfile
from pathlib import Path

from fairseq_qe.demo.corpus import write_corpus

# Each file of the result, and the demo's file that it is made from.
FILES = {
    "parallel.en": "parallel/train.en",
    "parallel.de": "parallel/train.de",
    "train.src": "qe/train.src",
    "train.mt": "qe/train.mt",
    "train.pe": "qe/train.pe",
    "dev.src": "qe/dev.src",
    "dev.mt": "qe/dev.mt",
    "dev.pe": "qe/dev.pe",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as demo:
        write_corpus(demo, parallel=6400)
        for name, demo_name in FILES.items():
            tokenised = Path(demo, demo_name).read_text(encoding="utf-8")
            (folder / name).write_text(tokenised.replace(" .\n", ".\n"), encoding="utf-8")


if __name__ == "__main__":
    main()
