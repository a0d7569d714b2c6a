"""A file that keeps what a frozen network computed, for later epochs and other runs."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager

import torch
from torch import nn

from fairseq_qe.errors import InputError
from fairseq_qe.network.encoders.int8 import Int8Linear

_WAIT_SECONDS = 600


class FeatureCache:
    """Entries belong to the network's weights and precision, so any runs can share a file, also at once."""

    def __init__(self, path: str) -> None:
        self.path, self._weights = path, b""

    def keys(self, network: nn.Module, device: torch.device, inputs: Sequence[bytes]) -> list[bytes]:
        """The key of what the network, as it runs now, computes from each input."""
        if not self._weights:  # Not before now, as they are loaded after the network is built.
            digest = hashlib.sha256()
            for tensor in network.state_dict().values():
                digest.update(tensor.cpu().flatten().view(torch.uint8).numpy().data)
            self._weights = digest.digest()
        autocast = torch.is_autocast_enabled(device.type) and torch.get_autocast_dtype(device.type)
        int8 = any(isinstance(module, Int8Linear) for module in network.modules())
        precision = repr((device.type, autocast, int8)).encode()
        return [hashlib.sha256(self._weights + precision + row).digest() for row in inputs]

    def get(self, keys: Sequence[bytes]) -> list[bytes]:
        """The values of all the keys, or of none."""
        with self._database() as database:
            rows = [
                database.execute("SELECT value FROM features WHERE key = ?", [key]).fetchone() for key in keys
            ]
        return [row[0] for row in rows] if all(rows) else []

    def put(self, keys: Sequence[bytes], values: Sequence[bytes]) -> None:
        with self._database() as database:
            database.executemany(
                "INSERT OR IGNORE INTO features VALUES (?, ?)", zip(keys, values, strict=True)
            )

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        os.makedirs(os.path.dirname(self.path) or ".", exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, _WAIT_SECONDS)) as database, database:
                database.execute("PRAGMA page_size = 65536")
                database.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB)")
                yield database
        except sqlite3.Error as error:
            raise InputError(f"--feature-cache {self.path}: {error}") from None
