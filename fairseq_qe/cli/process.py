"""Running fairseq's commands, and our own, in this Python environment."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence

from fairseq_qe.errors import InputError


def run_command(
    command: Sequence[str], cwd: str | None = None, on_line: Callable[[str], None] | None = None
) -> str:
    """Run ``fairseq-NAME ...`` quietly, whether or not it is on the PATH, and return its standard output.

    Args:
        on_line: Is given each line of that output as it comes.
    """
    name = command[0].removeprefix("fairseq-")
    module = "fairseq_qe" if name == "qe" else f"fairseq_cli.{name}"
    lines = []
    with (
        tempfile.TemporaryFile() as messages,
        subprocess.Popen(
            [sys.executable, "-m", module, *command[1:]],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=messages,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                lines.append(line)
                if on_line:
                    on_line(line)
            process.wait()
        finally:
            process.kill()  # If this process was interrupted, the command must not run on.
        if process.returncode:
            messages.seek(0)
            last_line = messages.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"{command[0]} failed: {last_line or f'exit status {process.returncode}'}")
    return "".join(lines)
