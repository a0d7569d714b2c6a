"""fairseq's commands print a traceback for any error. A user's mistake needs only its one line."""

import os
import sys
from types import TracebackType

from fairseq_qe.errors import InputError


def report_mistakes_in_one_line() -> None:
    """Take effect only under one of fairseq's commands, and not in a program that uses the plugin itself."""
    if "fairseq_cli" not in sys.modules:
        return
    plain = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        if isinstance(error, InputError):
            print(f"{os.path.basename(sys.argv[0])}: error: {error}", file=sys.stderr)
        else:
            plain(kind, error, traceback)

    sys.excepthook = report
