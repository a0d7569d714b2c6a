"""What the Python scripts in this folder share."""

import os
import signal
import sys
from collections.abc import Callable, Iterable, Sequence

from fairseq_qe.errors import InputError
from fairseq_qe.io.lines import FilePath
from fairseq_qe.io.output import open_outputs, write_row


def write_rows(
    rows: Iterable[Sequence[str]], paths: Sequence[FilePath], inputs: Iterable[FilePath] = ()
) -> int:
    """Write each column to its file, all or nothing, and return the number of rows."""
    count = 0
    with open_outputs(paths, inputs) as files:
        for row in rows:
            write_row(files, row)
            count += 1
    return count


def run(main: Callable[[], None]) -> None:
    """Call ``main``, and turn a user's mistake into one line."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that scratch files are removed.
    try:
        main()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again at exit.
    except KeyboardInterrupt:
        sys.exit(130)
    except (InputError, OSError) as error:
        sys.exit(f"{os.path.basename(sys.argv[0])}: error: {error}")
