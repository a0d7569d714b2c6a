"""Stand-ins for the installed commands, forked from a process that has imported their libraries.

A recipe runs dozens of commands, and each would spend seconds on those imports.
"""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

_COMMANDS = ("fairseq-qe", "fairseq-train", "fairseq-generate")
_CLIENT = """#!/bin/sh
exec "{python}" -S -c '
import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as server:
    server.connect("{address}")
    socket.send_fds(server, [json.dumps([sys.argv[1:], os.getcwd()]).encode()], [0, 1, 2])
    sys.exit((server.recv(1) or [1])[0])
' "${{0##*/}}" "$@"
"""


@contextmanager
def warm_commands():
    """Yields the folder to put first on the PATH."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := f"{folder}/socket")
        listener.listen()
        for name in _COMMANDS:
            Path(folder, name).write_text(_CLIENT.format(python=sys.executable, address=address))
            Path(folder, name).chmod(0o700)
        command = [sys.executable, __file__, str(listener.fileno())]
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        with subprocess.Popen(command, pass_fds=[listener.fileno()], env=environment) as server:
            listener.close()
            try:
                yield folder
            finally:
                server.terminate()


def _serve(listener):
    for module in (
        "fairseq",
        "torch._dynamo",
        "transformers.modeling_utils",
        "transformers.tokenization_utils_tokenizers",
    ):
        import_module(module)
    import_module("logging").root.handlers.clear()
    scripts = entry_points(group="console_scripts")
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        with listener.accept()[0] as client:
            if not os.fork():
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                client.send(bytes([_run(client, scripts)]))
                os._exit(0)


def _run(client, scripts):
    request, files, *_ = socket.recv_fds(client, 1 << 20, 3)
    for number, file in enumerate(files):
        os.dup2(file, number)
    sys.stdout, sys.stderr = (os.fdopen(number, "w", closefd=False) for number in (1, 2))
    sys.argv, folder = json.loads(request)
    os.chdir(folder)
    try:
        return scripts[sys.argv[0]].load()() or 0
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
