"""A generated English-German toy corpus. No person or MT system wrote its translations."""

import os
import random
from collections.abc import Iterable, Sequence

from fairseq_qe.formats.wmt_layout import format_tags
from fairseq_qe.io.output import open_outputs, write_row

_WORDS = {
    "number": "two/zwei three/drei four/vier five/fünf six/sechs many/viele some/einige",
    "adjective": "old/alte young/junge small/kleine big/große tired/müde loud/laute clever/kluge quiet/leise",
    "being": "dogs/Hunde cats/Katzen children/Kinder teachers/Lehrer farmers/Bauern doctors/Ärzte",
    "verb": "see/sehen buy/kaufen find/finden paint/malen need/brauchen sell/verkaufen carry/tragen",
    "time": "today/heute tomorrow/morgen often/oft again/wieder now/jetzt",
    "colour": "red/rote green/grüne blue/blaue yellow/gelbe white/weiße black/schwarze",
    "thing": "cars/Autos books/Bücher apples/Äpfel chairs/Stühle boats/Boote flowers/Blumen hats/Hüte",
}
_LEXICON = {kind: [pair.split("/") for pair in pairs.split()] for kind, pairs in _WORDS.items()}
_ENGLISH = ("number", "adjective", "being", "verb", "number", "colour", "thing", "time")
_OPTIONAL = {"adjective", "colour", "time"}
# For each German word, the place of its English one: the adverb follows the verb.
_GERMAN = (0, 1, 2, 3, 7, 4, 5, 6)


def write_corpus(folder: str, parallel: int = 6000, train: int = 2000, dev: int = 200) -> None:
    """Write ``parallel/{train,valid}.{en,de}`` and ``qe/{train,dev}.{src,mt,pe,source_tags}``."""
    rng = random.Random(1)
    for split, size in (("train", parallel), ("valid", dev)):
        rows = (_sentence(rng, 0.0)[:2] for _ in range(size))
        _write(os.path.join(folder, "parallel", split), ("en", "de"), rows)
    for split, size in (("train", train), ("dev", dev)):
        rows = (_sentence(rng, rng.choice([0.0, 0.15, 0.3, 0.5])) for _ in range(size))
        _write(os.path.join(folder, "qe", split), ("src", "mt", "pe", "source_tags"), rows)


def _sentence(rng: random.Random, error_rate: float) -> list[str]:
    """A source, a translation with wrong, missing and surplus words, the right one, and source tags."""
    words = {
        place: rng.choice(_LEXICON[kind])
        for place, kind in enumerate(_ENGLISH)
        if kind not in _OPTIONAL or rng.random() < 0.7
    }
    mt, post_edit, wrong = [], [], set()
    for place in (place for place in _GERMAN if place in words):
        right = words[place][1]
        other = rng.choice([german for _, german in _LEXICON[_ENGLISH[place]] if german != right])
        made = (
            rng.choices([[other], [], [right, other]], [6, 2, 1])[0] if rng.random() < error_rate else [right]
        )
        if right not in made:
            wrong.add(place)
        mt += made
        post_edit.append(right)
    lines = [" ".join([*side, "."]) for side in ([english for english, _ in words.values()], mt, post_edit)]
    return [*lines, format_tags([place in wrong for place in words] + [False])]


def _write(prefix: str, suffixes: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    os.makedirs(os.path.dirname(prefix), exist_ok=True)
    with open_outputs([f"{prefix}.{suffix}" for suffix in suffixes]) as files:
        for row in rows:
            write_row(files, row)
