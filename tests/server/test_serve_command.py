"""The command in a process of its own, its page in a browser, and generated requests."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import sync_playwright

from fairseq_qe.server.access import TOKEN_VARIABLE
from live_server import ROOT, client_of, pairs, serve_command, serving, wait_until

pytestmark = pytest.mark.slow


def test_sigterm_finishes_what_was_accepted(judge):
    request = pairs(*(f"Geheimwort {number} " * 20 for number in range(300)))
    with (
        serve_command(f"-m {judge.path}", **{TOKEN_VARIABLE: "s3cret"}) as server,
        client_of(server.url) as caller,
        ThreadPoolExecutor(1) as pool,
    ):
        assert caller.post("/score", json=pairs("a")).status_code == 401
        reply = pool.submit(caller.post, "/score", json=request, headers={"Authorization": "Bearer s3cret"})
        wait_until(lambda: server.client.get("/health").json()["queued_lines"])
        server.process.send_signal(signal.SIGTERM)
        assert len(reply.result().json()["estimates"]) == 300
        assert server.process.wait(30) == 0
        assert server.process.stderr.read() == "stopping, after the 300 lines that were accepted\n"


def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(judge, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    with serving(judge.model) as server:
        options = (
            f"{server.url}/openapi.json --checks {checks} --phases examples,coverage,fuzzing --seed 1 -n 25"
        )
        result = subprocess.run(
            [sys.executable, "-m", "schemathesis.cli", "run", *options.split()],
            cwd=tmp_path,
            env=os.environ | {"no_proxy": "*"},
            capture_output=True,
            text=True,
        )
    assert result.returncode == 0 and "Tested: 4" in result.stdout, result.stdout + result.stderr


def test_the_page_works_in_a_browser_and_asks_no_other_host(judge):
    elsewhere = []
    with serving(judge.model) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium")
        )
        page = browser.new_page()
        page.route(
            lambda url: not url.startswith(f"{server.url}/"),
            lambda route: (elsewhere.append(route.request.url), route.abort()),
        )
        page.goto(f"{server.url}/docs")
        page.get_by_text("/score", exact=True).click()
        page.get_by_role("button", name="Try it out").click()
        with page.expect_response(f"{server.url}/score") as response:
            page.get_by_role("button", name="Execute").click()
        assert response.value.json()["estimates"][0]["verdict"] == "reject"
    assert elsewhere == []


def test_the_benchmark_compares_the_server_with_the_command_line(judge):
    files = f"--src {judge.data}/dev.src --mt {judge.data}/dev.mt"
    options = f"-m {judge.path} -l en-de {files} --lines 90 --minutes 0.02".split()
    printed = subprocess.check_output([sys.executable, "-m", "benchmarks.serve", *options], cwd=ROOT)
    figures = json.loads(printed)
    assert (
        figures["rate"]["largest_score_difference"] < 1e-3 and figures["rate"]["server_lines_per_second"] > 0
    )
    assert figures["memory"]["lines"] > 0 and min(figures["memory"]["megabytes"]) > 0
    overload = figures["overload"]
    assert overload["answered"] > 0 and overload["refused"] > 0 and overload["lost"] == 0
