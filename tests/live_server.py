"""A server on a free port of 127.0.0.1: in a thread of this process, or as the real command."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Event, Thread
from types import SimpleNamespace

import httpx2
import pytest

from fairseq_qe.scoring.pipeline import Pipeline
from fairseq_qe.server.access import LOOPBACK, Access
from fairseq_qe.server.app import create_app
from fairseq_qe.server.batcher import Batcher
from fairseq_qe.server.jobs import JobMaker
from fairseq_qe.server.limits import ServerLimits
from fairseq_qe.server.listening import DrainingServer, bound_socket

ROOT = Path(__file__).parents[1]
JSON_TYPE = {"Content-Type": "application/json"}


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def client_of(url):
    return httpx2.Client(base_url=url, trust_env=False, timeout=60)


def pairs(*translations, **more):
    """A request with these translations, each of the same source."""
    return {"sources": ["the dog sleeps."] * len(translations), "translations": translations, **more}


def assert_same_json(found, expected):
    """Equal, but for what a line's neighbours may change in fp32."""
    if isinstance(expected, dict):
        assert list(found) == list(expected)
        assert_same_json(list(found.values()), list(expected.values()))
    elif isinstance(expected, list):
        for one, other in zip(found, expected, strict=True):
            assert_same_json(one, other)
    else:
        assert found == (pytest.approx(expected, abs=1e-4) if isinstance(expected, float) else expected)


@contextmanager
def serving(model, token=None, **changes):
    limits = ServerLimits(**changes)
    with bound_socket(LOOPBACK, 0) as bound, closing(Batcher(limits)) as batcher:
        port = bound.getsockname()[1]
        server = DrainingServer(create_app(JobMaker(model), batcher, Access(token=token), limits), batcher)
        thread = Thread(target=server.run, args=[[bound]], daemon=True)
        thread.start()
        wait_until(lambda: server.started)
        url = f"http://{LOOPBACK}:{port}"
        try:
            with client_of(url) as client:
                yield SimpleNamespace(
                    client=client, batcher=batcher, url=url, port=port, uvicorn=server, thread=thread
                )
        finally:
            server.should_exit = True
            thread.join(30)


@contextmanager
def serve_command(options, python=(sys.executable,), path=str(ROOT), **variables):
    command = [*python, "-m", "fairseq_qe", "serve", "--port", "0", *options.split()]
    environment = os.environ | {"PYTHONPATH": path} | variables
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            first = process.stderr.readline()
            assert first.startswith(f"listening on http://{LOOPBACK}:"), first
            url = first.split()[-1]
            with client_of(url) as client:
                yield SimpleNamespace(client=client, url=url, process=process)
        finally:
            process.kill()


def start_post(port, request, missing_bytes=0):
    """Send a request to /score, and return the connection without reading the answer."""
    body = json.dumps(request).encode()
    head = f"POST /score HTTP/1.1\r\nHost: {LOOPBACK}\r\nContent-Type: application/json\r\n"
    connection = socket.create_connection((LOOPBACK, port), timeout=30)
    connection.sendall(f"{head}Content-Length: {len(body) + missing_bytes}\r\n\r\n".encode() + body)
    return connection


class HeldPipeline:
    """Notes the translations of each batch, and keeps the model busy until it is released."""

    def __init__(self, monkeypatch, failing=None):
        self.batches, self.released = [], Event()
        estimate = Pipeline.estimate

        def held(pipeline, segments, *args, **kwargs):
            self.batches.append([segment.translation for segment in segments])
            assert self.released.wait(30)
            if failing in self.batches[-1]:
                raise KeyError(failing)
            return estimate(pipeline, segments, *args, **kwargs)

        monkeypatch.setattr(Pipeline, "estimate", held)

    def occupy(self, server, pool):
        """Give the worker a first request, so that later ones wait."""
        first = pool.submit(server.client.post, "/score", json=pairs("zuerst"))
        wait_until(lambda: self.batches)
        return first
