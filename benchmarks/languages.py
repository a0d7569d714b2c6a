"""How well the language rule and the Japanese segmenter do on NTREX-128's human translations.

The rule's limits were chosen on the first 1,000 lines, so the others are measured. The Japanese words are
compared with MeCab's, which needs: pip install fugashi unidic-lite
"""

import argparse
from itertools import permutations
from pathlib import Path
from statistics import fmean

from fairseq_qe.checks.rules import LANGUAGE, find_faults
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.lines import read_lines
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.segmenters import Segmenter, default_segmenter

TUNED_LINES = 1000
TWENTY = "arb ces deu fin fra hin hun ind ita jpn nld pol por ron rus spa swe tur ukr zho-CN".split()  # noqa: SIM905
CLOSE = [("spa", "por"), ("deu", "nld"), ("rus", "ukr")]


def flagged(sources: list[str], translations: list[str], language: str) -> list[bool]:
    """For each line, whether the rule says that it is not in the language."""
    pair = LanguagePair("en", language)
    return [
        bool(find_faults(Segment(*texts), pair, [LANGUAGE]))
        for texts in zip(sources, translations, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds newstest2019-src.eng.txt and newstest2019-ref.*.txt")
    folder = parser.parse_args().folder
    sources = list(read_lines(folder / "newstest2019-src.eng.txt"))[TUNED_LINES:]
    texts = {
        path.name.split(".")[1]: list(read_lines(path))[TUNED_LINES:]
        for path in sorted(folder.glob("newstest2019-ref.*.txt"))
    }
    alarms = {language: flagged(sources, lines, language) for language, lines in texts.items()}
    worst = max(alarms, key=lambda language: sum(alarms[language]))
    print(f"false alarms in {len(texts)} languages: {fmean(map(fmean, alarms.values())):.2%}")
    print(f"  at worst, in {worst}: {fmean(alarms[worst]):.2%}")

    def loses(target: str, other: str, start: int = 0, step: int = 1) -> float:
        """The share of lines on which the rule alone puts the other language behind the right line."""
        wrong = flagged(sources[start::step], texts[other][start::step], target)
        return fmean(
            is_wrong and not is_alarm
            for is_wrong, is_alarm in zip(wrong, alarms[target][start::step], strict=True)
        )

    pairs = list(permutations(TWENTY, 2))
    print(f"another language loses, over {len(pairs)} pairs, on every tenth line: ", end="")
    print(f"{fmean(loses(*pair, start=number % 10, step=10) for number, pair in enumerate(pairs)):.1%}")
    for first, second in CLOSE:
        print(f"  {first}/{second}: {loses(first, second):.1%} and {loses(second, first):.1%}")

    from fugashi import Tagger

    ours, mecab = Segmenter(default_segmenter("ja"), "ja"), Tagger()
    counts = [sum(len(cut(line)) for line in texts["jpn"]) for cut in (ours, mecab)]
    print(f"Japanese words: {counts[0]:,}, against MeCab's {counts[1]:,}: {counts[0] / counts[1] - 1:+.1%}")


if __name__ == "__main__":
    main()
