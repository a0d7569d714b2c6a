"""What a user can say about how a delivery is read."""

from dataclasses import dataclass

from fairseq_qe.io.encodings import UTF8, Encoding
from fairseq_qe.text.languages import LanguagePair


@dataclass(frozen=True)
class DeliveryOptions:
    """How to read a delivery. Each format ignores what does not apply to it.

    Attributes:
        langs: Stands in for each language that the file does not state.
        format: By default, the end of the file's name tells.
        encoding: Of a text table or a PO file. XML states its own.
        id_column: By default ``id``, if there is one. A column that is named here must be there.
        langs_column: Likewise, by default ``langs``.
        quoting: Of a CSV or TSV: ``none`` or ``spreadsheet``.
        sheet: Of a workbook. By default, each visible one that has the columns.
        as_rows: For a command that writes a row for each one that it reads. A table's rows without text are
            segments too, and whatever the file says of ids and languages is also among the other columns.
    """

    langs: LanguagePair | None = None
    format: str | None = None
    encoding: Encoding = UTF8
    src_column: str = "src"
    mt_column: str = "mt"
    id_column: str | None = None
    langs_column: str | None = None
    quoting: str | None = None
    sheet: str | None = None
    as_rows: bool = False
