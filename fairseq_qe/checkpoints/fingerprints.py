"""Checksums that tell whether a model's file has changed."""

import hashlib
import zipfile

from fairseq_qe.builtin import model_file
from fairseq_qe.checkpoints.slim_files import is_slim
from fairseq_qe.io.lines import FilePath, file_checksum


def weights_fingerprint(model: FilePath) -> str | None:
    """A checksum of a checkpoint's tensors, or of a whole slim file. Ensemble files store it."""
    if is_slim(model):
        return file_checksum(model_file(model))[:16]
    return _archive_checksum(model, "/data/") if zipfile.is_zipfile(model) else None


def content_fingerprint(path: FilePath) -> str:
    """A checksum of all that a file holds, its thresholds and options too."""
    return _archive_checksum(path, "") if zipfile.is_zipfile(path) else file_checksum(path)


def _archive_checksum(path: FilePath, part_of_name: str) -> str:
    """Combine the checksums that an archive already has of some entries, which takes no time."""
    with zipfile.ZipFile(path) as archive:
        sums = [entry.CRC for entry in archive.infolist() if part_of_name in entry.filename]
    return hashlib.sha256(repr(sums).encode()).hexdigest()[:16]
