"""Fetch the named Hugging Face models now, so that a wrong name or no network shows before a long step."""

import os
import sys

from fairseq_qe.checkpoints.hub_cache import cached_folder
from fairseq_qe.errors import InputError


def fetch(name: str) -> None:
    if os.path.exists(name) or cached_folder(name, None):
        return
    from fairseq_qe.checkpoints.hub_files import read_encoder  # Importing torch takes seconds.

    read_encoder(name, layers=None)


if __name__ == "__main__":
    try:
        for name in sys.argv[1:]:
            fetch(name)
    except InputError as error:
        sys.exit(f"run.sh: {error}")
