"""A bilingual file of any format."""

from collections.abc import Iterable, Iterator

from fairseq_qe.errors import InputError
from fairseq_qe.formats import tables
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.formats.deliveries.options import DeliveryOptions
from fairseq_qe.formats.deliveries.po import PoFile
from fairseq_qe.formats.deliveries.table_segments import TableSegments
from fairseq_qe.formats.deliveries.xml_file import XmlFile
from fairseq_qe.formats.segment import Segment, UnitChooser
from fairseq_qe.formats.tables.table import format_by_name
from fairseq_qe.io.lines import FilePath, can_reread, display_name
from fairseq_qe.io.verbatim import first_block

DELIVERY_FORMATS = ("xliff", "tmx", "po", *tables.FORMATS)
# The root element says which of them a file is, or why it is none.
_XML_ENDINGS = ("xliff", "xlf", "sdlxliff", "mqxliff", "mxliff", "txlf", "tmx", "tbx", "xml")
_PO_ENDINGS = ("po", "pot")
_ARCHIVES = ("zip", "mqxlz", "sdlppx", "sdlrpx", "wsxz", "xlz")
_OTHER_SPREADSHEETS = ("xls", "xlsb", "ods", "numbers")
_DEFAULTS = DeliveryOptions()


class Delivery:
    """A translator's file. Iterating reads its segments anew, in file order, one at a time.

    Attributes:
        table: The file as a table, if it is one.
        side_names: What an error calls its sources and its translations.
    """

    def __init__(self, path: FilePath, options: DeliveryOptions = _DEFAULTS) -> None:
        self.path, self.name = path, display_name(path)
        self._file, self._as_rows = self._file_of_format(options), options.as_rows
        self.table = self._file.table if isinstance(self._file, TableSegments) else None
        sides = [f"column {name}" for name in self.table.columns] if self.table else ["source", "target"]
        self.side_names = [f"{self.name}, {side}" for side in sides]

    def __iter__(self) -> Iterator[Segment]:
        if self._as_rows and self.table:
            return self._file.segments()
        if can_reread([self.path]) and not first_block(self.path):
            raise InputError(f"{self.name}, line 1: is empty")
        return map(_with_id_and_langs, self._file.segments()) if self._as_rows else self._file.segments()

    def annotate(self, out: FilePath, annotations: Iterable[Annotation | None]) -> None:
        """Write a copy with notes or new columns, in place of those of any earlier annotation.

        Args:
            annotations: One for each segment, in file order, taken as the copy is written. None is for a
                segment that was not judged.
        """
        self.check_annotatable()
        waiting = iter(annotations)

        def annotator(segment: Segment) -> Annotation | None:
            for annotation in waiting:
                return annotation
            raise InputError(f"{self.name}, line {segment.line}: has more segments than were judged")

        self._file.annotate(out, annotator)

    def part(self, is_wanted: UnitChooser) -> Iterator[bytes]:
        """The bytes of an XLIFF, TMX or PO file, without the units or entries that are not wanted."""
        if isinstance(self._file, TableSegments):
            raise TypeError("a table has rows, not units")
        return self._file.part(is_wanted)

    def check_annotatable(self) -> None:
        if not can_reread([self.path]):
            raise InputError(f"{self.name}: a pipe cannot be annotated; give a file")

    def _file_of_format(self, options: DeliveryOptions) -> XmlFile | PoFile | TableSegments:
        format = options.format or format_by_name(self.path)
        if format in _XML_ENDINGS:
            return XmlFile(self.path, options)
        if format in _PO_ENDINGS:
            return PoFile(self.path, options)
        if format in tables.FORMATS:
            return TableSegments(self.path, options)
        if format in _ARCHIVES:
            raise InputError(f"{self.name}: is an archive; unpack it, and give the bilingual files in it")
        if format in _OTHER_SPREADSHEETS:
            raise InputError(f"{self.name}: save it as XLSX or CSV")
        raise InputError(
            f"{self.name}: its name does not say what it holds; give --input-format with one of "
            f"{', '.join(DELIVERY_FORMATS)}"
        )


def is_named_as_xml_or_po(path: FilePath) -> bool:
    """Whether the file's name ends as that of an XLIFF, TMX or PO file does."""
    return format_by_name(path) in (*_XML_ENDINGS, *_PO_ENDINGS)


def _with_id_and_langs(segment: Segment) -> Segment:
    langs = [("langs", str(segment.langs))] if segment.langs else []
    return segment._replace(other_columns=(("id", segment.id), *langs, *segment.other_columns))
