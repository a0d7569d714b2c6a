"""What the routes answer: the lines of the commands, or the cause of a refusal."""

import json
import re

import pytest

from fairseq_qe.server import bodies
from live_server import JSON_TYPE, ROOT, assert_same_json, pairs, serving
from toy_spans import CRITICAL

SOURCES = ["the dog sleeps.", "Take 3 tablets.", "the dog sleeps.", "a cat runs.", "", ""]
TRANSLATIONS = ["der Hund schläft.", "Nimm 8 Tabletten.", f"der {CRITICAL} Hund schläft.", "", "Hund", ""]
REQUEST = {"langs": "en-de", "sources": SOURCES, "translations": TRANSLATIONS}
ENGLISH = [
    f"The children are playing with their {toy} in the garden."
    for toy in ("ball", "dog", "cat", "car", "kite")
]
GERMAN = [
    f"Die Kinder spielen mit ihrem {toy} in dem Garten."
    for toy in ("Ball", "Hund", "Kater", "Auto", "Drachen")
]


@pytest.fixture(scope="module")
def client(judge):
    with serving(judge.model) as server:
        yield server.client


@pytest.mark.parametrize("outputs", [None, ["hter", "mt"]])
def test_each_estimate_is_a_line_of_score(client, judge, cli, outputs):
    option = f"--outputs {','.join(outputs)}" if outputs else ""
    printed = cli(f"score -m {judge.path} --src s --mt t {option}", s=SOURCES, t=TRANSLATIONS).lines
    reply = client.post("/score", json=REQUEST | {"outputs": outputs})
    assert reply.text == f'{{"estimates": [{", ".join(printed)}]}}'
    assert len(bodies.ScoreReply.model_validate_json(reply.text).estimates) == len(SOURCES)


def test_each_ranking_is_a_line_of_rerank(client, judge, cli):
    first, second = [TRANSLATIONS[2], ""], [TRANSLATIONS[0], TRANSLATIONS[1]]
    printed = cli(
        f"rerank -m {judge.path} --src s --candidates a b --qe-out - -o best",
        s=SOURCES[:2],
        a=first,
        b=second,
    )
    reply = client.post(
        "/rerank", json={"sources": SOURCES[:2], "candidates": list(zip(first, second, strict=True))}
    )
    assert_same_json(reply.json()["rankings"], list(map(json.loads, printed.lines)))
    rankings = bodies.RerankReply.model_validate_json(reply.text).rankings
    assert [ranking.candidates[0].text for ranking in rankings] == second


@pytest.mark.parametrize("rules_only", [False, True])
def test_each_segment_is_a_line_of_check(client, judge, cli, rules_only):
    rows = [json.dumps({"src": src, "mt": mt}) for src, mt in zip(SOURCES, TRANSLATIONS, strict=True)]
    model = "--rules-only" if rules_only else f"-m {judge.path}"
    command = f"check request --input-format jsonl -l en-de {model} --format jsonl --list-untranslated"
    expected = [*map(json.loads, cli(command, request=rows).lines), None]
    for _ in range(2):  # A request is not compared with an earlier one.
        reply = client.post("/check", json=REQUEST | {"rules_only": rules_only})
        assert_same_json(reply.json()["segments"], expected)
    segments = bodies.CheckReply.model_validate_json(reply.text).segments
    assert "number" in [error.kind for error in segments[1].errors]
    assert "inconsistent" in [error.kind for error in segments[2].errors]


def test_the_rules_check_a_pair_that_the_model_cannot_read(client):
    request = {"langs": "en-fi", "sources": ["3 dogs"], "translations": ["8 koiraa"], "rules_only": True}
    assert client.post("/check", json=request).json()["segments"][0]["verdict"] == "reject"


def test_a_model_without_quality_checks_by_the_rules_only(model):
    with serving(model) as server:
        refused = server.client.post("/check", json=pairs("der Hund"))
        assert refused.status_code == 422 and '"rules_only": true' in refused.json()["detail"]
        assert server.client.post("/check", json=pairs("der Hund", rules_only=True)).status_code == 200


def test_the_guides_requests_are_served_and_get_the_answers_that_it_shows(client):
    example = r"curl \S+:8000(\S+) --json '(.*?)'\n```\n(?:\n```json\n(.*?)```)?"
    examples = re.findall(example, (ROOT / "docs/guides/serve.md").read_text(encoding="utf-8"), re.DOTALL)
    assert {route for route, _, _ in examples} == {"/score", "/rerank", "/check"}
    for route, request, shown in examples:
        reply = client.post(route, json=json.loads(request))
        assert reply.json() == json.loads(shown) if shown else reply.status_code == 200


def test_no_lines_get_no_estimates(client):
    assert client.post("/score", json=pairs()).json() == {"estimates": []}


def test_health_names_the_outputs(client, judge):
    health = client.get("/health").json()
    assert (health["outputs"], health["queued_lines"]) == (list(judge.model.outputs), 0)


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("score", pairs("a", langs="en-fi"), 422, "cannot read fi"),
        ("check", pairs("a", langs="english"), 422, "not a language pair"),
        ("score", pairs("a", langs="\ud800"), 422, "langs"),
        ("score", pairs("a", "b\ud800"), 422, "translations, line 2: has bytes that were not decoded"),
        ("score", pairs("a" * 100_001), 422, "translations, line 1: longer than the limit of 100,000"),
        ("check", {"sources": ["a", "b"], "translations": ["a"]}, 422, "sources has 2.*translations has 1"),
        ("score", pairs("a", 7), 422, r"translations\[1\]: .* string"),
        ("score", {"sources": []}, 422, "translations: Field required"),
        ("score", pairs("a", lang="en-de"), 422, "lang: Extra"),
        ("score", pairs("a", **{"\ud800": 1}), 422, "string"),
        ("score", pairs("a", outputs=["bleu"]), 422, "no output 'bleu'"),
        ("score", {"sources": GERMAN, "translations": ENGLISH}, 422, "swapped"),
        ("check", {"sources": GERMAN, "translations": ENGLISH}, 422, "swapped"),
        ("rerank", {"sources": ["a"], "candidates": [[]]}, 422, r"candidates\[0\]: is empty"),
        ("rerank", {"sources": ["a"], "candidates": [["b"]], "by": "mt"}, 422, "no score 'mt'"),
        ("rerank", {"sources": ["a"], "candidates": [["b"]], "model_scores": [[1e999]]}, 422, "finite"),
        ("rerank", {"sources": ["a" * 90_000], "candidates": [["b"] * 3]}, 413, "200,000 characters"),
        ("score", [], 422, "the body: "),
        ("score", b"", 422, "the body: "),
        ("score", b'{"sources": [', 400, "not JSON: .* at character 13"),
        ("score", b"[" * 100_000, 400, "nested too deeply"),
        ("score", b'{"sources": ["\xe9"]}', 400, "not UTF-8"),
        ("score", b"1" * 5_000, 400, "too many digits"),
        ("translate", {}, 404, "Not Found"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_is_told_its_cause(client, route, body, status, cause):
    content = body if isinstance(body, bytes) else json.dumps(body)
    reply = client.post(f"/{route}", content=content, headers=JSON_TYPE)
    assert reply.status_code == status
    assert re.search(cause, reply.json()["detail"]), reply.text


def test_the_page_names_only_files_of_this_server(client):
    addresses = re.findall(r"""(?:src=|href=|url: )["']([^"']+)""", client.get("/docs").text)
    assert len(addresses) >= 3 and all(re.match("/[a-z]", address) for address in addresses)
    assert {client.get(address).status_code for address in addresses} == {200}
    assert set(client.get("/openapi.json").json()["paths"]) == {"/score", "/rerank", "/check", "/health"}
