"""fairseq-qe filter."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe.cli.main import main
from fairseq_qe.scoring.selection import best_share
from support import lines, write


@pytest.fixture
def run(trained, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a", corpus.src)
    write(tmp_path / "b", corpus.mt)
    return lambda options: main(f"filter -m {trained.path} {options}".split())


def pairs(prefix):
    return list(zip(lines(prefix.with_suffix(".en")), lines(prefix.with_suffix(".de")), strict=True))


@pytest.mark.parametrize(("by", "sign"), [("hter", 1), ("da", -1)])
def test_a_share_and_its_threshold_keep_the_same_lines_in_order(run, model, corpus, tmp_path, by, sign):
    rows = list(zip(corpus.src, corpus.mt, strict=True))
    faults = [sign * round(getattr(estimate, by), 6) for estimate in model.score(corpus.src, corpus.mt)]
    limit = sorted(faults)[35]
    assert run(f"--src a --mt b --by {by} --keep 80% -o best --rejected rest") == 0
    assert run(f"--src a --mt b --by {by} --threshold={sign * limit:.6f} -o past") == 0
    kept = [row for row, fault in zip(rows, faults, strict=True) if fault <= limit]
    assert pairs(tmp_path / "best") == pairs(tmp_path / "past") == kept
    assert pairs(tmp_path / "rest") == [row for row in rows if row not in kept]


@pytest.mark.parametrize("kind", ["tsv", "jsonl"])
def test_a_table_keeps_its_header_and_its_other_columns(run, tmp_path, kind):
    rows = [{"id": "1", "de": "", "en": "two dogs"}, {"id": "=2", "de": '"zwei Hunde', "en": "two dogs"}]
    header = ["\t".join(rows[0])] * (kind == "tsv")
    text = ["\t".join(row.values()) if header else json.dumps(row) for row in rows]
    write(tmp_path / f"in.{kind}", header + text)
    assert run(f"-i in.{kind} --src-column en --mt-column de --keep 0.5 -o best --rejected rest") == 0
    assert (lines(tmp_path / "best"), lines(tmp_path / "rest")) == ([*header, text[1]], [*header, text[0]])


@given(st.lists(st.integers(0, 3)), st.integers(0, 10))
def test_the_best_share_loses_no_line_and_keeps_no_worse_one(scored, tenths):
    kept = best_share([-hter for hter in scored], tenths / 10).tolist()
    assert len(kept) == len(scored)
    verdicts = [kept[i] for i in sorted(range(len(scored)), key=scored.__getitem__)]
    assert verdicts == sorted(verdicts, reverse=True)
    assert abs(sum(verdicts) - tenths / 10 * len(scored)) < 0.501


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--src a --keep 0.5 -o out", "either --src and --mt, or --input"),
        ("--src a --mt b --threshold 30 -o out", "hter runs from 0 to 1"),
        ("--src a --mt b --keep 0.5 -o out --rejected out", "named as two outputs"),
        ("--src a --mt in.de --keep 0.5 -o in", "is also an input"),
    ],
)
def test_mistakes_leave_nothing(run, corpus, tmp_path, capsys, options, message):
    write(tmp_path / "in.de", corpus.mt)
    assert run(options) == 1
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a", "b", "in.de"]
