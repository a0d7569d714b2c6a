"""Writing results so that a failure leaves nothing half-written, and nothing that the user had is lost."""

import atexit
import io
import os
import re
import shutil
import stat
import sys
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, TYPE_CHECKING, TextIO, cast

from fairseq_qe.errors import InputError, naming_errors
from fairseq_qe.io.compression import through_compression
from fairseq_qe.io.lines import FilePath, display_name

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_SCRATCH_NAME = re.compile(r"\.fairseq-qe-[0-9a-f]{32}\.tmp")
_MOST_LINKS = 40


class _NamedFile(io.FileIO):
    """Names the output when a write fails, as on a full disk."""

    def __init__(self, file: FilePath | int, mode: str, output: FilePath) -> None:
        super().__init__(file, mode)
        self.output = output

    def write(self, data: "ReadableBuffer") -> int:
        with naming_errors(self.output):
            return super().write(data)


@contextmanager
def open_outputs(paths: Sequence[FilePath], inputs: Iterable[FilePath] = ()) -> Iterator[list[IO[str]]]:
    """Open UTF-8 files that take their names only when all of them are complete.

    A stream, as :func:`is_stream` has it, is written directly. An output that is one of ``inputs`` is
    refused.
    """
    _refuse_clashes(paths, list(inputs))
    renames: dict[str, str] = {}
    try:
        with ExitStack() as stack:
            yield [_open(path, stack, renames) for path in paths]
        for scratch, final in renames.items():
            os.replace(scratch, final)
    except BrokenPipeError:
        if files := [os.fspath(path) for path in paths if not is_stream(path)]:
            raise InputError(
                f"a pipe was closed before the end, so {', '.join(files)} were not written"
            ) from None
        raise
    finally:
        for scratch in renames:
            with suppress(FileNotFoundError):
                os.remove(scratch)


def check_outputs(paths: Sequence[FilePath], inputs: Iterable[FilePath]) -> None:
    """Refuse now what :func:`open_outputs` would refuse after long work."""
    _refuse_clashes(paths, list(inputs))
    for path in paths:
        if not is_stream(path):
            scratch, file = _create_scratch(path)
            file.close()
            os.remove(scratch)


def open_live_output(path: FilePath, inputs: Iterable[FilePath] = ()) -> IO[str]:
    """Open a UTF-8 file that is read while it grows, for work that has no end."""
    stack, renames = ExitStack(), dict[str, str]()
    _refuse_clashes([path], list(inputs))
    file = _open(path, stack, renames)
    for scratch, final in renames.items():
        os.replace(scratch, final)
    atexit.register(stack.close)
    return file


def is_stream(path: FilePath) -> bool:
    """Whether the path is ``-``, a pipe, a device, or a file that the shell opened, as ``/dev/fd/2`` is."""
    if _descriptor(path) is not None:
        return True
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


def drop_output(file: IO[str]) -> None:
    """Let what is still written to a closed pipe or a full disk vanish, without another error."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), file.fileno())


def bytes_of(file: IO[str]) -> IO[bytes]:
    """The bytes beneath an open output, for content that is not UTF-8 text."""
    return cast(TextIO, file).buffer


def write_row(files: Sequence[IO[str]], cells: Sequence[str]) -> None:
    """Write one line to each of several aligned files."""
    for file, cell in zip(files, cells, strict=True):
        file.write(cell + "\n")


def prefixed(prefix: str, suffixes: Iterable[str]) -> list[str]:
    """``PREFIX.SUFFIX`` for each suffix."""
    if os.path.basename(prefix) in ("", "-", ".", ".."):
        raise InputError(f"{prefix!r} is not the start of a file name; give a prefix such as data/dev")
    return [f"{prefix}.{suffix}" for suffix in suffixes]


@contextmanager
def new_folder(path: FilePath) -> Iterator[str]:
    """Yield a scratch folder whose content appears at ``path`` when it is complete.

    ``path`` may be an empty folder. That is filled and not replaced, since a shell may stand in it.
    """
    final = os.path.realpath(path)
    existed = os.path.exists(final)
    if existed and not (os.path.isdir(final) and all(map(_SCRATCH_NAME.fullmatch, os.listdir(final)))):
        raise InputError(f"{path}: already exists; remove it or choose another folder")
    scratch = _scratch_in(final if existed else os.path.dirname(final))
    with naming_errors(path):
        os.makedirs(scratch)
    try:
        yield scratch
        if existed:
            for name in os.listdir(scratch):
                os.rename(os.path.join(scratch, name), os.path.join(final, name))
        else:
            os.rename(scratch, final)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _descriptor(path: FilePath) -> int | None:
    """The number of the open file that the path stands for, as ``/dev/stderr`` does for 2."""
    if path == "-":
        return 1
    descriptors = {os.path.realpath(folder) for folder in ("/dev/fd", "/proc/self/fd")}
    name = os.fspath(path)
    for _ in range(_MOST_LINKS):
        folder, last = os.path.split(name)
        if last.isdecimal() and os.path.realpath(folder) in descriptors:
            return int(last)
        if not os.path.islink(name):
            break
        name = os.path.join(folder, os.readlink(name))
    return None


def _refuse_clashes(outputs: Sequence[FilePath], inputs: Sequence[FilePath]) -> None:
    names = [os.path.realpath("/dev/stdout" if path == "-" else path) for path in outputs]
    for path, name in zip(outputs, names, strict=True):
        is_device = os.path.exists(name) and stat.S_ISCHR(os.stat(name).st_mode)
        if names.count(name) > 1 and not is_device:
            raise InputError(f"{path}: named as two outputs")
        for source in inputs:
            if _is_same_file(1 if path == "-" else path, 0 if source == "-" else source):
                shown = display_name(source) if path == "-" else path
                raise InputError(f"{shown}: is also an input; choose another name for the output")


def _is_same_file(first: FilePath | int, second: FilePath | int) -> bool:
    """Whether both are one ordinary file. A terminal may well be both an input and an output."""
    try:
        return stat.S_ISREG(os.stat(first).st_mode) and os.path.samestat(os.stat(first), os.stat(second))
    except OSError:
        return False


def _open(path: FilePath, stack: ExitStack, renames: dict[str, str]) -> IO[str]:
    descriptor = _descriptor(path)
    if descriptor == 1:
        stack.callback(sys.stdout.flush)
        return sys.stdout
    if is_stream(path):
        with _writing(path):
            # A copy of the descriptor writes where the shell does. Opening the file anew would erase it.
            file = _NamedFile(path if descriptor is None else os.dup(descriptor), "w", path)
    else:
        scratch, file = _create_scratch(path)
        renames[scratch] = os.path.realpath(path)
    buffered = stack.enter_context(io.BufferedWriter(file))
    packed = stack.enter_context(through_compression(path, buffered, "wb"))
    return stack.enter_context(io.TextIOWrapper(packed, "utf-8", newline="\n"))


def _create_scratch(path: FilePath) -> tuple[str, _NamedFile]:
    """A new file beside the output, with the permissions of the file that it will replace."""
    if not os.path.basename(path):
        raise InputError(f"{os.fspath(path)!r} is not a file name")
    final = os.path.realpath(path)
    scratch = _scratch_in(os.path.dirname(final))
    with _writing(path):
        if os.path.exists(final):
            open(final, "ab").close()  # Renaming would replace even a write-protected file.
        file = _NamedFile(scratch, "x", path)
        if os.path.exists(final):
            shutil.copymode(final, scratch)
    return scratch, file


def _scratch_in(folder: str) -> str:
    return os.path.join(folder, f".fairseq-qe-{uuid.uuid4().hex}.tmp")


@contextmanager
def _writing(path: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
