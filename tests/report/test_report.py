"""fairseq-qe report, in headless Chromium."""

import csv
import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import sync_playwright

from fairseq_qe.cli.main import main
from fairseq_qe.formats.marked_text import bracketed, pieces
from fairseq_qe.report import content
from fairseq_qe.text.segmenters import word_offsets
from support import write

HOSTILE = "</script><script>document.title='x'</script> <img src=//localhost/a> <!-- $data &amp;"


def tags(p_bad):
    return {"tags": ["BAD" if p >= 0.5 else "OK" for p in p_bad], "p_bad": p_bad}


def side(text, words, p_bad=None):
    return {"words": words, "offsets": word_offsets(text, words), **tags(p_bad or [0.1] * len(words))}


def record(hter, src, mt):
    gaps = tags([0.0] * len(mt["words"]) + [hter])
    return json.dumps({"hter": hter, "da": hter, "src": src, "mt": mt, "gaps": gaps})


LINES = [
    record(0.2, side("རྟ་ཡོད།", ["རྟ་", "ཡོད", "།"]), side("有马。", ["有", "马", "。"])),
    record(0.9, side("A cat.", ["A", "cat", "."]), side("一只狗 OK", ["一只", "狗", "OK"], [0.5, 0.95, 0.1])),
    record(0.4, side(HOSTILE, HOSTILE.split()), side("", [])),
]


@pytest.fixture(scope="module")
def browser():
    if not (program := os.environ.get("CHROMIUM") or shutil.which("chromium")):
        pytest.skip("no chromium on the PATH, and CHROMIUM names none")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report, which must load nothing else and raise no error."""
    page, faults, path = browser.new_page(), [], tmp_path / "report.html"
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def show(lines, *options, checked=()):
        command = ["report", "--pred", write(tmp_path / "a.jsonl", lines), "-o", path, *options]
        if checked:
            command = ["check", *checked, "--fail-on", "never", "--report", path, *options]
        assert main(list(map(str, command))) == 0
        page.goto(path.as_uri())
        return page

    yield show
    page.close()
    assert not faults


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def numbers(page):
    return list(map(int, texts(page, "#lines td:first-child")))


def test_the_worst_come_first_with_their_text_whole_and_shaded(show):
    page = show(LINES, "--title", HOSTILE)
    assert page.title() == HOSTILE and texts(page, "h1") == [HOSTILE]
    assert numbers(page) == [2, 3, 1]
    assert texts(page, "td.src") == ["A cat.", HOSTILE, "རྟ་ཡོད།"]
    assert texts(page, "td.mt") == ["一只狗 OK", "", "有马。"]
    assert texts(page, "td .bad") == ["一只", "狗", ""]
    shades = page.eval_on_selector_all("td .bad", "all => all.map(e => getComputedStyle(e).backgroundColor)")
    paler, darker = (float(shade.split(",")[3][:-1]) for shade in shades[:2])
    assert 0 < paler < darker
    assert page.is_hidden("#scatter") and not texts(page, "#metrics td")


def test_the_threshold_the_score_the_order_and_the_search(show):
    page = show(LINES)
    page.fill("#threshold", "0.4")
    assert (numbers(page), texts(page, "#count")) == ([2, 3], ["2 of 3 lines"])
    drawn = [texts(page, f"#histogram .{part} title").count("1 lines") for part in ("out", "in")]
    assert drawn == [3, 2]
    page.select_option("#by", "da")
    assert numbers(page) == [1, 3, 2]
    page.fill("#slider", "0.5")
    page.select_option("#order", "best first")
    assert numbers(page) == [3, 1]
    page.fill("#search", "有马")
    assert numbers(page) == [1]


def test_gold_labels_add_metrics_a_scatter_plot_and_underlines(show, tmp_path):
    write(tmp_path / "gold.hter", [0.1, 0.8, 0.3])
    write(tmp_path / "gold.tags", ["OK OK OK BAD OK OK OK", "OK OK OK BAD OK OK OK", "OK"])
    page = show(LINES, "--gold", tmp_path / "gold")
    assert texts(page, "#metrics td")[0].startswith("1.000 [") and "0.100" in texts(page, "#metrics td")
    assert page.get_attribute("#scatter .dots", "d").count("M") == 3
    assert texts(page, "td .gold") == ["狗", "马"]


def test_ten_thousand_lines_are_drawn_as_they_are_reached(show):
    page = show([record(n / 10_000, side("a", ["a"]), side("b", ["b"])) for n in range(10_000)])
    assert numbers(page) == list(range(10_000, 9_900, -1))
    page.locator("#more").scroll_into_view_if_needed()
    page.wait_for_selector("#lines tbody tr:nth-child(200)")
    assert numbers(page)[:200] == list(range(10_000, 9_800, -1))


def test_scores_alone_take_their_text_from_files_and_tags_alone_are_ordered_by_their_share(show, tmp_path):
    page = show(['{"da": -1}', '{"da": -2}'], "--mt", write(tmp_path / "mt", ["a  b", "c"]))
    assert texts(page, "td.text") == ["c", "a  b"]
    page = show([json.dumps({"mt": {"tags": t}}) for t in (["OK", "BAD"], ["BAD"])], "--mt", tmp_path / "mt")
    assert (numbers(page), texts(page, "td .bad")) == ([2, 1], ["c", "b"])


def error(side, start, end, severity, kind="meaning"):
    fields = {"side": side, "start": start, "end": end, "severity": severity, "kind": kind}
    return fields | {"by": "model", "message": f"why <b>{kind}</b>"}


def judged(id, quality, verdict, text, *errors):
    tagged = {
        "src": side("A cat.", ["A", "cat", "."]),
        "mt": side(text, text.split(), [0.9] * len(text.split())),
    }
    return json.dumps({"id": id, "quality": quality, "verdict": verdict, "errors": errors, **tagged})


JUDGED = [
    judged("a", 95.0, "pass", "eine Katze"),
    judged("b", 30.0, "review", "x", error("src", 2, 5, "major", "omission")),
    judged(
        "c", 40.0, "reject", " 😀𠮷  ein Hund", error("mt", 5, 13, "minor"), error("mt", 9, 13, "critical")
    ),
]


def exported(page):
    with page.expect_download() as download:
        page.click("#export")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_errors_are_marked_in_code_points_by_severity_and_tags_are_another_view(show):
    page = show(JUDGED)
    assert (texts(page, "td .id"), texts(page, "td .verdict")) == (list("cba"), ["reject", "review", "pass"])
    assert (texts(page, ".mt .minor"), texts(page, ".mt .critical")) == (["ein "], ["Hund"])
    assert texts(page, ".src .major") == ["cat"] and not texts(page, ".bad")
    assert texts(page, ".reasons li")[2].startswith(
        "major omission in the source at cat: why <b>omission</b>"
    )
    page.select_option("#marks", "tags")
    assert texts(page, "td .bad")[:3] == ["😀𠮷", "ein", "Hund"] and not texts(page, ".text mark")


def test_the_axis_and_the_slider_of_quality_run_to_100(show):
    page = show(JUDGED)
    assert [page.get_attribute("#slider", name) for name in ("min", "max", "step")] == ["0", "100", "1"]
    assert texts(page, "#histogram text")[:3] == ["0", "100", "50"]
    page.fill("#slider", "35")
    assert texts(page, "td .id") == ["b"]


def test_a_check_is_filtered_and_what_is_shown_is_exported_as_text(show, tmp_path):
    rows = [
        {"id": "=1+1", "src": "-3 cats", "mt": '=HYPERLINK("a") 8\nKatzen', "langs": "en-de"},
        {"id": HOSTILE, "src": "Hello %s", "mt": "مرحبا", "langs": "en-ar"},
        {"id": "7", "src": "Yes", "mt": "Ja", "langs": "en-de"},
    ]
    first = write(tmp_path / "first.jsonl", map(json.dumps, rows))
    second = write(tmp_path / "second.csv", ["id,src,mt,langs", "x,4 cats,5 Katzen,en-de"])
    page = show([], "--rules-only", checked=[first, second])
    assert page.is_hidden("#slider") and page.is_hidden("#histogram") and page.is_hidden("#marks")
    assert texts(page, "td .id")[-1] == "7" and page.get_attribute("td.mt:text('مرحبا')", "dir") == "rtl"
    for name, value, ids in [
        ("verdict", "reject or review", {"=1+1", HOSTILE, "x"}),
        ("langs", "en-de", {"=1+1", "x"}),
        ("file", str(first), {"=1+1"}),
        ("kind", "placeholder", set()),
        ("kind", "number", {"=1+1"}),
    ]:
        page.select_option(f"#{name}", value=value)
        assert set(texts(page, "td .id")) == ids
    (row,) = exported(page)
    assert row.pop("errors").startswith("critical number at '8': the source has")
    guarded = {name: f"'{rows[0][name]}" for name in ("id", "src", "mt")}
    assert row == {"file": str(first), "langs": "en-de", "verdict": "reject", **guarded}


def test_a_check_of_nothing_is_an_empty_page(show, tmp_path):
    page = show([], "--rules-only", checked=[write(tmp_path / "empty.csv", ["src,mt"])])
    assert texts(page, "#count") == ["0 of 0 segments"]


@given(
    st.lists(
        st.tuples(st.sampled_from(["", " ", "  "]), st.text("a好ི", min_size=1, max_size=3), st.booleans())
    )
)
def test_marking_keeps_the_text_and_marks_the_bad_words(parts):
    text = "".join(space + word for space, word, _ in parts)
    words = side(text, [word for _, word, _ in parts], [float(bad) for *_, bad in parts])
    expected = "".join(space + (f"[{word}]" if bad else word) for space, word, bad in parts)
    assert bracketed(pieces(text, words, tags([0.0] * len(parts) + [1.0]))) == expected + "[_]"


@pytest.mark.parametrize(
    ("lines", "options", "message"),
    [
        ([], "", "is empty"),
        (['{"hter": 0.1}'], "", "line 1: has no words; give the text with --src and --mt"),
        (['{"id": 1}'], "--mt mt", "not the output of score"),
        (LINES[:1], "--mt mt", 'its "mt" words are not those of the text'),
        (LINES[:2], "--mt mt", "has 2 lines but mt has 1"),
        (['{"mt": {"words": ["a"], "tags": ["OK"], "p_bad": [NaN]}}'], "", "needs a probability"),
        (['{"mt": {"words": ["a"], "tags": ["OK"]}, "gaps": {"tags": ["OK"]}}'], "", "one gap more"),
        ([judged("a", 1, "pass", "x", error("mt", 0, 9, "minor"))], "", "line 1: an error ends at 9"),
        ([judged("a", 1, "fine", "x")], "", '"verdict" must be one of'),
        (LINES, "", "has over 2 lines"),
    ],
)
def test_mistakes_leave_no_page(tmp_path, monkeypatch, capsys, lines, options, message):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(content, "MAX_LINES", 2)
    write(tmp_path / "mt", ["有马。" if len(lines) > 1 else "x"])
    assert main(["report", "--pred", str(write(tmp_path / "a", lines)), "-o", "out", *options.split()]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
