"""A generated Tibetan-Chinese corpus of counted things."""

from itertools import product
from pathlib import Path
from random import Random

from toy_files import write

NOUNS = {"རྟ": "马", "ཁྱི": "狗", "བྱ": "鸟", "ཉ": "鱼", "ལུག": "羊", "ཤིང": "树"}
NUMBERS = {"གཉིས": "二", "གསུམ": "三", "བཞི": "四", "ལྔ": "五", "དྲུག": "六", "བདུན": "七", "བརྒྱད": "八", "དགུ": "九"}


def write_tibetan(folder: Path) -> None:
    """The documents count upwards, so that the order of two sentences can be told."""
    random = Random(1)
    pairs = [
        (f"{a}་{n}་དང་{b}་ཡོད༎", f"有{NUMBERS[n]}{NOUNS[a]}和{NOUNS[b]}。")
        for a, n, b in product(NOUNS, NUMBERS, NOUNS)
    ]
    random.shuffle(pairs)
    for split, part in {"dev": pairs[:20], "test": pairs[20:40], "train": pairs[40:]}.items():
        for lang, side in zip(("bo", "zh"), zip(*part, strict=True), strict=True):
            write(folder / f"{split}.{lang}", side)
    nouns = random.choices(list(NOUNS), k=150)
    write(folder / "documents.bo", ["".join(f"{noun}་{n}་ཡོད།\n" for n in NUMBERS) for noun in nouns])
