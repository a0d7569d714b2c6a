"""Reading a backbone's weights so that they take memory only while they are in use.

Most of a multilingual encoder is its table of embeddings, of which a batch needs a few rows. Linux counts
each page of a mapped file that was ever read as the process's memory, until it is told that it may go.
"""

import json
import mmap
from pathlib import Path
from weakref import WeakSet

import safetensors
import torch
from torch import Tensor

from fairseq_qe.errors import InputError

_LENGTH_BYTES = 8
_DTYPES = {"F32": torch.float32, "F16": torch.float16, "BF16": torch.bfloat16}
_mappings: WeakSet[mmap.mmap] = WeakSet()


def map_floats(path: Path) -> dict[str, Tensor]:
    """The floating-point tensors of a safetensors file. They must never be changed in place."""
    try:
        with safetensors.safe_open(path, "pt"), path.open("rb") as file:  # The first checks the header.
            mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    except safetensors.SafetensorError as error:
        raise InputError(f"{path}: is truncated or damaged ({error})") from None
    _mappings.add(mapping)
    header_end = _LENGTH_BYTES + int.from_bytes(mapping[:_LENGTH_BYTES], "little")
    content = torch.frombuffer(mapping, dtype=torch.uint8, offset=header_end)
    return {
        name: content[slice(*entry["data_offsets"])].view(_DTYPES[entry["dtype"]]).view(entry["shape"])
        for name, entry in json.loads(mapping[_LENGTH_BYTES:header_end]).items()
        if entry.get("dtype") in _DTYPES
    }


def release_mapped_pages() -> None:
    """Hand back the pages that were read. They stay in the system's cache, so reading them again is quick."""
    if hasattr(mmap, "MADV_DONTNEED"):
        for mapping in list(_mappings):
            mapping.madvise(mmap.MADV_DONTNEED)
