"""The rules have a say in quality, errors and verdicts in every command, and cost other scores nothing."""

import csv
import io
import json
import re
import sys

import pytest

import fairseq_qe
from fairseq_qe.checks.rules import RULES, finding_id
from fairseq_qe.formats.segment import Segment
from support import lines, write
from toy_spans import CRITICAL

SOURCE, RIGHT, WRONG = (
    "two old dogs see 3 red cars.",
    "zwei alte Hunde sehen 3 rote Autos.",
    "zwei alte Hunde sehen 8 rote Autos.",
)
NO_NUMBERS = {"off.toml": ['off = ["number"]']}
TERMS = {"terms.csv": ["en,de", "cars,Wagen"]}


def by_rules(errors):
    return [error["kind"] for error in errors if error["by"] == "rule"]


def test_a_rule_lowers_the_quality_and_joins_the_errors_and_leaves_hter_alone(judge, tmp_path):
    lenient = fairseq_qe.load(judge.path, config=write(tmp_path / "off.toml", NO_NUMBERS["off.toml"]))
    (found,), (unseen,) = [model.score([SOURCE], [WRONG]) for model in (judge.model, lenient)]
    assert (by_rules(found.to_dict()["errors"]), by_rules(unseen.to_dict()["errors"])) == (["number"], [])
    assert (found.verdict, found.hter) == ("reject", unseen.hter) and found.quality < unseen.quality / 2


def test_an_id_silences_a_finding_of_the_model_too(judge, tmp_path):
    segment = Segment(SOURCE, RIGHT.replace("sehen", f"sehen {CRITICAL}"))
    first, *others = judge.model.score([SOURCE], [segment.translation])[0].errors
    config = write(tmp_path / "qe.toml", [f'ignore = ["{finding_id(segment, first)}"]'])
    assert first.by == "model"
    assert (
        fairseq_qe.load(judge.path, config=config).score([SOURCE], [segment.translation])[0].errors == others
    )


def test_only_the_rules_that_are_read_are_run(judge, model, monkeypatch):
    calls = []
    monkeypatch.setitem(RULES, "number", lambda *given: calls.append(given) or [])
    judge.model.score([SOURCE], [WRONG], outputs=["hter", "mt"])
    judge.model.rerank([SOURCE], [[WRONG, RIGHT]], by="hter")
    (ranking,) = model.rerank([SOURCE], [["", WRONG]])
    assert not calls and ranking.estimates[0].has_finding("empty")
    judge.model.score([SOURCE], [WRONG], outputs=["quality"])
    assert len(calls) == 1


def test_the_glossary_counts_in_score_filter_and_rerank(cli, judge, tmp_path):
    other = RIGHT.replace("Autos", "Wagen")
    shared = f"-m {judge.path} --glossary terms.csv"
    done = cli(f"score {shared} --src src --mt mt", src=[SOURCE] * 2, mt=[RIGHT, other], **TERMS)
    assert [by_rules(json.loads(line)["errors"]) for line in done.lines] == [["glossary"], []]
    cli(f"filter {shared} --src src --mt mt --keep 0.5 -o best")
    assert lines(tmp_path / "best.de") == [other]
    assert cli(f"rerank {shared} --src one --candidates a b", one=[SOURCE], a=[RIGHT], b=[other]).lines == [
        other
    ]
    assert "is also an input" in cli(f"score {shared} --src src --mt mt -o terms.csv").err


def test_a_glossary_that_nothing_would_read_is_refused(cli, trained):
    done = cli(f"score -m {trained.path} --glossary terms.csv --src a --mt b", a=[SOURCE], b=[RIGHT], **TERMS)
    assert (done.status, done.out) == (1, "") and "a glossary has a say in quality and errors" in done.err


def test_text_and_tables_show_errors_and_not_tags(cli, judge, monkeypatch):
    command = f"score -m {judge.path} --src src --mt mt"
    (estimate,) = judge.model.score([SOURCE], [WRONG])
    reasons = [error.describe((SOURCE, WRONG)) for error in estimate.errors]
    heading, src, mt, *rest = cli(f"{command} --format text", src=[SOURCE], mt=[WRONG]).lines
    assert heading.startswith(f"1  reject  quality {estimate.quality:.1f}  hter ")
    assert "[8]" in mt and (src + mt).count("[") == len(reasons) and "[_]" not in mt
    assert rest == [*(f"  {reason}" for reason in reasons), ""]
    (row,) = csv.DictReader(io.StringIO(cli(f"{command} --format tsv").out[1:]), dialect=csv.excel_tab)
    assert list(row) == [
        "line",
        "verdict",
        "quality",
        "hter",
        "da",
        "src",
        "mt",
        "src_marked",
        "mt_marked",
        "errors",
    ]
    assert (row["verdict"], row["errors"]) == ("reject", " | ".join(reasons)) and mt.endswith(
        row["mt_marked"]
    )
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "8" in re.findall("\x1b\\[[\\d;]+;203m(.*?)\x1b\\[0m", cli(f"{command} --format text").out)


def test_to_dict_is_the_line_of_score(cli, judge):
    (estimate,) = judge.model.score([SOURCE], [WRONG])
    (line,) = cli(f"score -m {judge.path} --src src --mt mt", src=[SOURCE], mt=[WRONG]).lines
    assert estimate.to_dict() == json.loads(line)
    assert estimate.to_dict()["quality"] == pytest.approx(estimate.quality, abs=1e-6)


def test_check_gives_what_score_gives_and_adds_inconsistencies(cli, judge, tmp_path):
    table = ["src,mt,langs", f"{SOURCE},{RIGHT},", f"{SOURCE},{WRONG},", "two dogs,,", "two dogs,两只,en-zh"]
    done = cli(
        f"check a.csv -m {judge.path} --format jsonl --annotate out --report a.html", **{"a.csv": table}
    )
    first, second, third = map(json.loads, done.lines)
    right, wrong = judge.model.score([SOURCE] * 2, [RIGHT, WRONG])
    assert (done.status, first["langs"], third["langs"]) == (1, "en-de", "en-zh")
    assert (first["quality"], first["verdict"]) == (pytest.approx(right.quality, abs=1e-3), right.verdict)
    assert (
        by_rules(second["errors"]) == ["inconsistent", "number"] and second["quality"] < wrong.quality - 0.1
    )
    assert lines(tmp_path / "out/a.csv")[3].startswith("two dogs,,,reject,0.0,")
    assert (
        done.err.splitlines()[0].endswith("Quality")
        and '"scores":{"quality":[' in (tmp_path / "a.html").read_text()
    )


def test_check_refuses_a_model_without_quality_and_a_language_that_it_cannot_read(cli, judge, trained):
    table = {"a.csv": ["src,mt,langs", "two dogs,zwei Hunde,en-de", "two dogs,dva psi,en-cs"]}
    for path, message in [(trained.path, "--rules-only"), (judge.path, "a.csv, line 3: .*cannot read cs")]:
        done = cli(f"check a.csv -m {path} --format jsonl", **table)
        assert (done.status, done.out, done.err.count("\n")) == (2, "", 1) and re.search(message, done.err)
