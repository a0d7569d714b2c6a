"""Backbones come from the hub at a stored revision. The hub here is a local mock."""

import hashlib
import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
import safetensors
import safetensors.torch
import torch

from support import write

pytestmark = pytest.mark.slow

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture
def hub(encoders, tmp_path):
    """Serves some/encoder, whose main branch is at ``hub.main``. The newer commit has other weights."""
    commits = {name: shutil.copytree(encoders / "xlm-roberta", tmp_path / name) for name in (OLD, NEW)}
    weights = safetensors.torch.load_file(commits[NEW] / "model.safetensors")
    safetensors.torch.save_file({k: v + 1 for k, v in weights.items()}, commits[NEW] / "model.safetensors")
    state = SimpleNamespace(main=OLD, requests=[], commits=commits)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if "/resolve/" in self.path:
                state.requests.append(self.path)
            revision, _, name = self.path.partition("/resolve/")[2].partition("/")
            commit = state.main if revision == "main" else revision
            path = commits.get(commit, tmp_path / "none") / name
            content = path.read_bytes() if path.is_file() else b""
            self.send_response(200 if content else 404)
            headers = {
                "X-Repo-Commit": commit,
                "ETag": hashlib.sha1(content).hexdigest(),
                "Content-Length": len(content),
            }
            for key, value in (headers if content else headers | {"X-Error-Code": "EntryNotFound"}).items():
                self.send_header(key, str(value))
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(content)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        state.address = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


def run(command, address, folder, cache="cache"):
    environment = os.environ | {
        "HF_ENDPOINT": address,
        "HF_HUB_CACHE": str(folder / cache),
        "HF_HUB_OFFLINE": "0",
    }
    write(folder / "text", ["zwei Hunde"])
    arguments = [sys.executable, "-m", "fairseq_qe", *command.split()]
    return subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)


def export(slim, hub, folder):
    done = run(
        f"export --model {slim.checkpoint} --backbone some/encoder --out m.safetensors", hub.address, folder
    )
    assert done.returncode == 0, done.stderr


SCORE = "score -m m.safetensors --src text --mt text"


def test_a_new_commit_on_the_hub_changes_nothing(slim, hub, tmp_path):
    export(slim, hub, tmp_path)
    expected = run(SCORE, hub.address, tmp_path).stdout
    hub.main = NEW
    assert run(SCORE, hub.address, tmp_path, cache="empty").stdout == expected != ""


@pytest.mark.parametrize("has_revision", [True, False])
def test_cached_weights_serve_after_the_cache_has_heard_of_a_new_commit(slim, hub, tmp_path, has_revision):
    export(slim, hub, tmp_path)
    if not has_revision:  # As 0.5.0 wrote it.
        with safetensors.safe_open(tmp_path / "m.safetensors", "pt") as file:
            state = json.loads(file.metadata()["fairseq_qe"])
        state["network"].pop("backbone_revision", None)
        weights = {k: v.clone() for k, v in safetensors.torch.load_file(tmp_path / "m.safetensors").items()}
        safetensors.torch.save_file(weights, tmp_path / "m.safetensors", {"fairseq_qe": json.dumps(state)})
    entry = tmp_path / "cache/models--some--encoder"
    (entry / "refs/main").write_text(NEW)
    write(entry / f"snapshots/{NEW}/config.json", [(hub.commits[NEW] / "config.json").read_text()])
    hub.main, hub.requests[:] = NEW, []
    assert run(SCORE, hub.address, tmp_path).returncode == 0 and hub.requests == []


def test_a_backbone_with_only_bin_weights_is_fetched_once(slim, hub, tmp_path):
    weights = hub.commits[OLD] / "model.safetensors"
    torch.save(
        {k: v.clone() for k, v in safetensors.torch.load_file(weights).items()},
        weights.with_name("pytorch_model.bin"),
    )
    weights.unlink()
    export(slim, hub, tmp_path)
    hub.requests.clear()
    assert run(SCORE, hub.address, tmp_path).returncode == 0 and hub.requests == []


def test_the_built_in_model_asks_for_its_own_revision(hub, tmp_path):
    run("score -l en-de --src text --mt text", hub.address, tmp_path)
    assert hub.requests and all("/e73636d4f797dec63c3081bb6ed5c7b0bb3f2089/" in path for path in hub.requests)


def test_a_hub_that_never_answers_is_asked_once_and_the_way_out_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        done = run(
            "score -l en-de --src text --mt text", f"http://127.0.0.1:{silent.getsockname()[1]}", tmp_path
        )
        silent.setblocking(False)
        requests = []
        with suppress(BlockingIOError):
            while True:
                with silent.accept()[0] as connection:
                    requests.append(connection.recv(1000))
    assert sum(b"/resolve/" in request for request in requests) == 1
    assert (done.returncode, done.stderr.count("\n")) == (1, 1) and "FAIRSEQ_QE_BACKBONE" in done.stderr
