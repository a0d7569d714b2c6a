"""Finding a Hugging Face model: in the local cache, or else on the hub, at a stored revision."""

import logging
import os
from functools import cache
from pathlib import Path
from typing import NamedTuple

logger = logging.getLogger(__name__)

# The commits that the built-in models and the recipes were made with. They serve wherever no other is stored.
_KNOWN_REVISIONS = {
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "FacebookAI/xlm-roberta-large": "c23d21b0620b635a76227c604d44e43a9f0ee389",
    "sentence-transformers/LaBSE": "836121a0533e5664b21c7aacc5d22951f2b8b25b",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
# A download is complete if it has one file of each kind.
_NEEDED_FILES = (
    ("config.json",),
    ("model.safetensors", "pytorch_model.bin"),
    ("tokenizer.json", "vocab.txt", "merges.txt", "sentencepiece.bpe.model", "spiece.model", "spm.model"),
)
_SECONDS_TO_ANSWER = 10


class Location(NamedTuple):
    """A folder, or a name on the hub with the commit to fetch."""

    place: str
    revision: str | None = None


def locate(name: str, revision: str | None = None) -> Location:
    """Where to read a model from. The hub is asked only if the cache lacks it, and must answer soon."""
    if os.path.exists(name):
        return Location(name)
    if complete := cached_folder(name, revision):
        return Location(complete)
    revision = revision or _KNOWN_REVISIONS.get(name)
    folder = _snapshot(name, revision)
    try:
        _ask_hub(name, revision)
    except Exception:  # The hub's client has errors of its own.
        if not folder:
            raise
        return Location(str(folder))  # It may be complete in another way, as a model in several shards is.
    return Location(name, revision)


def revision_in_use(name: str) -> str | None:
    """The commit of a model that has just been read by its name on the hub."""
    folder = _snapshot(name, None)
    return folder.name if folder else None


def cached_folder(name: str, revision: str | None) -> str | None:
    """The complete download of a model at a revision, if the cache has one."""
    folder = _snapshot(name, revision)
    return str(folder) if folder and _is_complete(folder) else None


def cached_folders(name: str, revision: str | None) -> list[str]:
    """Every complete download of a model, with the one of ``revision`` first."""
    if os.path.exists(name):
        return []
    from huggingface_hub import constants

    wanted = _snapshot(name, revision)
    snapshots = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots")
    folders = sorted(filter(_is_complete, snapshots.glob("*")), key=lambda folder: folder != wanted)
    return list(map(str, folders))


def _snapshot(name: str, revision: str | None) -> Path | None:
    """The cache's folder for a revision, or else for the known one, or else for the one last fetched."""
    if os.path.exists(name):
        return None
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision or _KNOWN_REVISIONS.get(name))
    except ValueError:  # It is no name on the hub.
        return None
    return Path(config).parent if isinstance(config, str) else None


def _is_complete(folder: Path) -> bool:
    return all(any((folder / name).is_file() for name in choices) for choices in _NEEDED_FILES)


@cache
def _ask_hub(name: str, revision: str | None) -> None:
    """Fail within seconds if the hub does not answer. A download would try again for minutes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    get_hf_file_metadata(hf_hub_url(name, "config.json", revision=revision), timeout=_SECONDS_TO_ANSWER)
    logger.info(f"fetching {name} from the Hugging Face hub; later runs use that copy")
