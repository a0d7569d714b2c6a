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
    """An SQLite file of a frozen network's outputs.

    Keys depend on the network's weights and precision, so any runs can share a file, even at the same time.
    """

    def __init__(self, path: str) -> None:
        self.path = path
        self._weights_digest = b""

    def keys(self, network: nn.Module, device: torch.device, inputs: Sequence[bytes]) -> list[bytes]:
        """Return the key of what the network, as it runs now, computes from each input."""
        # The weights are hashed on first use, because they are loaded after the network is built.
        if not self._weights_digest:
            digest = hashlib.sha256()
            for tensor in network.state_dict().values():
                digest.update(tensor.cpu().flatten().view(torch.uint8).numpy().data)
            self._weights_digest = digest.digest()
        autocast = torch.get_autocast_dtype(device.type) if torch.is_autocast_enabled(device.type) else False
        int8 = any(isinstance(module, Int8Linear) for module in network.modules())
        precision = repr((device.type, autocast, int8)).encode()
        return [hashlib.sha256(self._weights_digest + precision + row).digest() for row in inputs]

    def get(self, keys: Sequence[bytes]) -> list[bytes]:
        """Return the values of all the keys, or an empty list if any key is missing."""
        query = "SELECT value FROM features WHERE key = ?"
        with self._database() as database:
            rows = [database.execute(query, [key]).fetchone() for key in keys]
        return [row[0] for row in rows] if all(rows) else []

    def put(self, keys: Sequence[bytes], values: Sequence[bytes]) -> None:
        with self._database() as database:
            database.executemany(
                "INSERT OR IGNORE INTO features VALUES (?, ?)", zip(keys, values, strict=True)
            )

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        """Open the file, creating it if need be, for one transaction."""
        os.makedirs(os.path.dirname(self.path) or ".", exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, _WAIT_SECONDS)) as database, database:
                database.execute("PRAGMA page_size = 65536")
                database.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, value BLOB)")
                yield database
        except sqlite3.Error as error:
            raise InputError(f"--feature-cache {self.path}: {error}") from None
