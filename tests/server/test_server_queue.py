"""Shared batches, the limits, and what one caller can do to another."""

import gc
import json
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import langcodes
import pytest

from fairseq_qe.checks.glossary.entries import Glossary
from fairseq_qe.scoring.pipeline import Pipeline
from fairseq_qe.server import listening
from fairseq_qe.server.batcher import Batcher, Job, Work
from fairseq_qe.server.bodies import ScoreRequest
from fairseq_qe.server.jobs import JobMaker
from fairseq_qe.server.limits import RefusedRequest, ServerLimits
from fairseq_qe.text.languages import CACHED_LANGUAGES, LanguagePair
from fairseq_qe.text.segmenters import Segmenter, _load
from live_server import JSON_TYPE, HeldPipeline, assert_same_json, pairs, serving, start_post, wait_until

SECRET = "Geheimwort"


@pytest.fixture
def pool():
    with ThreadPoolExecutor(12) as pool:
        yield pool


def complaints(caplog):
    return [record for record in caplog.records if record.levelno > logging.INFO]


def queue_up(server, pool, requests, route="/score"):
    """Send the requests in order, each once the one before is in the queue."""
    replies = []
    for request in requests:
        before = server.batcher.queued_lines
        replies.append(pool.submit(server.client.post, route, json=request))
        wait_until(lambda before=before: server.batcher.queued_lines > before)
    return replies


@pytest.mark.parametrize("route", ["/score", "/check", "/rerank"])
def test_waiting_callers_share_a_batch_for_each_pair_and_get_their_own_results(
    judge, monkeypatch, pool, route
):
    texts = {"der Hund": "en-de", "le chien": "en-fr", "die Katze schläft.": "en-de", "un chat": "en-fr"}
    requests = [pairs(text, langs=langs) for text, langs in texts.items()]
    if route == "/rerank":
        for request in requests:
            request["candidates"] = [request.pop("translations")]
    with serving(judge.model) as server:
        alone = [server.client.post(route, json=request).json() for request in requests]
        held = HeldPipeline(monkeypatch)
        held.occupy(server, pool)
        replies = queue_up(server, pool, requests, route)
        held.released.set()
        assert_same_json([reply.result().json() for reply in replies], alone)
    assert held.batches[1:] == [["der Hund", "die Katze schläft."], ["le chien", "un chat"]]


def test_a_failing_line_harms_no_other_and_no_text_is_logged(judge, monkeypatch, pool, caplog, capfd):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.WARNING, "httpx2")  # The client's own log.
    held = HeldPipeline(monkeypatch, failing=SECRET)
    with serving(judge.model) as server:
        held.occupy(server, pool)
        replies = queue_up(server, pool, [pairs("a"), pairs(SECRET), pairs("b", langs="en-fi"), pairs("c")])
        held.released.set()
        assert [reply.result().status_code for reply in replies] == [200, 500, 422, 200]
        assert server.client.post("/score", json={"sources": SECRET}).status_code == 422
        assert server.client.get(f"/{SECRET}?{SECRET}").status_code == 404
    assert held.batches[1] == ["a", SECRET, "c"]
    assert "KeyError" in caplog.text and "batcher.py" in caplog.text
    assert SECRET not in caplog.text + "".join(capfd.readouterr())


def test_a_caller_who_leaves_costs_nothing_more(judge, monkeypatch, pool, caplog):
    held = HeldPipeline(monkeypatch)
    with serving(judge.model) as server:
        begun = start_post(server.port, pairs(*(f"Hund {number}" for number in range(900))))
        wait_until(lambda: held.batches)
        waiting = start_post(server.port, pairs("wartet"))
        uploading = start_post(server.port, pairs("sendet"), missing_bytes=5)
        wait_until(lambda: server.batcher.queued_lines == 901)
        for connection in (begun, waiting, uploading):
            connection.close()
        wait_until(lambda: server.batcher.queued_lines == 0)
        held.released.set()
        assert server.client.post("/score", json=pairs("bleibt")).status_code == 200
    assert len(held.batches[0]) < 100 and held.batches[1:] == [["bleibt"]]
    assert complaints(caplog) == []


def test_a_small_request_does_not_wait_for_a_large_one(judge, monkeypatch, pool):
    held, large = HeldPipeline(monkeypatch), [f"Hund {number}" for number in range(200)]
    with serving(judge.model) as server:
        first = pool.submit(server.client.post, "/score", json=pairs(*large, outputs=["mt"]))
        wait_until(lambda: held.batches)
        (small,) = queue_up(server, pool, [pairs("klein", outputs=["mt"])])
        held.released.set()
        estimates = first.result().json()["estimates"]
        assert [" ".join(estimate["mt"]["words"]) for estimate in estimates] == large
        assert small.result().json()["estimates"][0]["mt"]["words"] == ["klein"]
    assert "klein" in held.batches[1] and large[-1] not in held.batches[0] + held.batches[1]


def test_quick_work_of_one_kind_does_not_lengthen_the_rounds_of_another():
    sizes = {"rules": [], "model": []}

    def work(kind):
        def judge(items):
            sizes[kind].append(len(items))
            return items

        return Work(kind, judge, ["line"] * 1000, [200] * 1000)

    with closing(Batcher(ServerLimits())) as batcher:
        for kind in sizes:
            batcher.submit(Job(1000, partial(work, kind))).result(10)
    assert sizes["model"][0] == sizes["rules"][0] < max(sizes["rules"]) / 10


@pytest.mark.parametrize("limit", [{"queue_lines": 4}, {"queue_bytes": 300}])
def test_past_a_limit_the_answer_comes_at_once_and_nothing_accepted_is_lost(judge, monkeypatch, pool, limit):
    held = HeldPipeline(monkeypatch)
    with serving(judge.model, request_lines=3, request_bytes=200, **limit) as server:
        accepted = [held.occupy(server, pool), *queue_up(server, pool, [pairs("a", "b", "c")])]
        full = server.client.post("/score", json=pairs("d" * 140))
        assert (full.status_code, full.headers["Retry-After"]) == (503, "1")
        assert server.client.get("/health").json()["queued_lines"] == 4

        body = json.dumps(pairs("e" * 200)).encode()
        refused = [
            server.client.post("/score", content=body, headers=JSON_TYPE),
            server.client.post("/score", content=iter([body]), headers=JSON_TYPE),
            server.client.post("/rerank", json={"sources": ["a"], "candidates": [["b"] * 4]}),
        ]
        assert refused[1].request.headers["Transfer-Encoding"] == "chunked"
        assert [reply.status_code for reply in refused] == [413] * 3
        assert "200 bytes" in refused[1].text and "4 lines" in refused[2].text
        held.released.set()
        assert [reply.result().status_code for reply in accepted] == [200, 200]
        for _ in range(3):
            assert server.client.post("/score", json=pairs("d" * 140)).status_code == 200


@pytest.mark.parametrize(("missing_bytes", "status"), [(5, b"408"), (2_000_000, b"413")])
def test_a_body_that_is_late_or_too_large_is_not_waited_for(judge, missing_bytes, status):
    with (
        serving(judge.model, body_seconds=0.1) as server,
        start_post(server.port, pairs("a"), missing_bytes) as stalled,
    ):
        assert stalled.recv(100).split()[1] == status


def test_stopping_finishes_what_was_accepted_and_does_not_wait_for_a_stalled_caller(
    judge, monkeypatch, pool, caplog
):
    monkeypatch.setattr(listening, "_READING_SECONDS", 0.3)
    held = HeldPipeline(monkeypatch)
    with serving(judge.model) as server, start_post(server.port, pairs("a"), missing_bytes=5):
        accepted = [held.occupy(server, pool), *queue_up(server, pool, [pairs("a"), pairs("b")])]
        server.uvicorn.should_exit = True
        server.thread.join(0.8)
        assert server.thread.is_alive()
        with pytest.raises(RefusedRequest, match="stopping"):
            server.batcher.submit(Job(1, pytest.fail))
        held.released.set()
        assert [reply.result().status_code for reply in accepted] == [200] * 3
        server.thread.join(10)
        assert not server.thread.is_alive()
    assert complaints(caplog) == []


def test_the_worker_outlives_a_panic():
    def panic(_):
        raise BaseException

    with closing(Batcher(ServerLimits())) as batcher:
        assert batcher.submit(Job(1, lambda: Work(0, panic, ["a"], [1]))).exception(10)
        assert batcher.submit(Job(1, lambda: Work(1, list, ["a"], [1]))).result(10) == ["a"]


def test_what_is_kept_for_each_spelling_of_a_pair_is_bounded(judge):
    def pipelines():
        gc.collect()
        return sum(type(one) is Pipeline for one in gc.get_objects())

    jobs, glossary, before = JobMaker(judge.model), Glossary([]), pipelines()
    for number in range(5 * CACHED_LANGUAGES):
        langs = f"en_a{number}-de_b{number}"
        jobs.score(ScoreRequest(langs=langs, sources=[], translations=[])).prepare()
        glossary.for_pair(LanguagePair.parse(langs))
    assert pipelines() - before <= CACHED_LANGUAGES >= len(glossary._pairs)
    assert len(langcodes.Language._PARSE_CACHE) < 5 * CACHED_LANGUAGES > len(langcodes.Language._INSTANCES)
    assert _load(Segmenter("moses", "de_b1")) is _load(Segmenter("moses", "de_b2"))
