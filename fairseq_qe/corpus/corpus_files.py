"""Reading one language pair's text, from aligned files or from a bilingual one."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from fairseq_qe.corpus.prepared_folder import pair_files
from fairseq_qe.errors import InputError
from fairseq_qe.formats.deliveries.delivery import Delivery
from fairseq_qe.formats.deliveries.options import DeliveryOptions
from fairseq_qe.io.encodings import Encodings
from fairseq_qe.io.lines import read_aligned
from fairseq_qe.text.languages import LanguagePair, base_language, standard_tag


@dataclass
class CorpusReader:
    """Reads the text of ``langs``.

    Attributes:
        skipped: How many segments of bilingual files were in other pairs.
    """

    langs: LanguagePair
    encodings: Encodings
    options: DeliveryOptions
    skipped: int = 0

    def read(self, prefix: str) -> tuple[Sequence[str], Iterator[tuple[str, ...]]]:
        """What an error calls the two sides, and the pairs of lines. ``prefix`` may be a bilingual file."""
        paths = pair_files(prefix, self.langs)
        if not os.path.isfile(prefix) or any(map(os.path.exists, paths)):
            return paths, read_aligned(paths, self.encodings.of_sides())
        delivery = Delivery(prefix, self.options)
        return delivery.side_names, self._pairs_in(delivery)

    def _pairs_in(self, delivery: Delivery) -> Iterator[tuple[str, ...]]:
        """Yield the segments of the pair, and those of its opposite direction with their sides exchanged."""
        found, others = False, set()
        for segment in delivery:
            stated = segment.langs or self.langs
            if _serves(stated, self.langs):
                yield segment.texts
            elif _serves(stated, LanguagePair(self.langs.target, self.langs.source)):
                yield segment.translation, segment.source
            else:
                self.skipped += 1
                others.add(str(stated))
                continue
            found = True
        if others and not found:
            raise InputError(f"{delivery.name}: has no {self.langs}, only {', '.join(sorted(others))[:200]}")


@lru_cache(maxsize=1024)
def _serves(stated: LanguagePair, wanted: LanguagePair) -> bool:
    """``pt`` and ``pt-BR`` serve for each other, but ``pt-PT`` does not for ``pt-BR``."""
    return all(
        standard_tag(one) in (standard_tag(other), base_language(other))
        or standard_tag(other) == base_language(one)
        for one, other in zip(stated, wanted, strict=True)
    )
