"""The options that say how a translator's file is read, and a first look through one."""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from fairseq_qe.errors import InputError
from fairseq_qe.formats.deliveries.delivery import DELIVERY_FORMATS
from fairseq_qe.formats.deliveries.options import DeliveryOptions
from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.tables import QUOTINGS
from fairseq_qe.io.encodings import Encodings
from fairseq_qe.text.languages import LanguagePair


def add_delivery_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--input-format", choices=DELIVERY_FORMATS, help="default: by the file's name")
    add("--src-column", default="src", metavar="NAME", help="of a table (default: %(default)s)")
    add("--mt-column", default="mt", metavar="NAME", help="default: %(default)s")
    add("--id-column", metavar="NAME", help="default: id, if there is one")
    add("--langs-column", metavar="NAME", help="each row's pair (default: langs, if there is one)")
    add("--sheet", metavar="NAME", help="of a workbook (default: all that have the columns)")
    add("--quoting", choices=QUOTINGS, help="of a TSV, where its quotes do not tell")


def read_delivery_options(args: argparse.Namespace, as_rows: bool = False) -> DeliveryOptions:
    return DeliveryOptions(
        langs=_given_pair(args),
        format=args.input_format,
        encoding=Encodings(args.encoding).of(),
        src_column=args.src_column,
        mt_column=args.mt_column,
        id_column=args.id_column,
        langs_column=args.langs_column,
        quoting=args.quoting,
        sheet=args.sheet,
        as_rows=as_rows,
    )


def _given_pair(args: argparse.Namespace) -> LanguagePair | None:
    try:
        return None if args.langs is None else LanguagePair.parse(args.langs)
    except InputError:
        if not getattr(args, "model", None):
            raise
        return None  # A model may have codes of its own, and judges them when it is loaded.


@dataclass
class Survey:
    """What reading a file through shows, before any slow work starts.

    Attributes:
        first_of_pair: The first segment of each language pair, and of none if some have none.
        columns: The names of the other columns that any segment has, in order.
    """

    total: int = 0
    first_of_pair: dict[LanguagePair | None, Segment] = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, segments: Iterable[Segment], is_judged: Callable[[Segment], bool] = bool) -> "Survey":
        """Read the segments. Only those that will be judged count for ``first_of_pair``."""
        survey, columns = cls(), dict[str, object]()
        for segment in segments:
            survey.total += 1
            if segment.langs not in survey.first_of_pair and is_judged(segment):
                survey.first_of_pair[segment.langs] = segment
            columns.update(segment.carried())
        survey.columns = list(columns)
        return survey
