"""Named columns of CSV, TSV, XLSX and JSON Lines files: reading them, adding columns, and writing rows."""

from fairseq_qe.formats.tables.delimited import QUOTINGS
from fairseq_qe.formats.tables.table import FORMATS, Table

__all__ = ["FORMATS", "QUOTINGS", "Table"]
