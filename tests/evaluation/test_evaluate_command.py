import gzip
import json
import sys
from pathlib import Path
from unittest.mock import ANY

import pytest

from fairseq_qe.cli.main import main

GOLD = {
    "src": "a b\nc\nd\n",
    "mt": "猫 狗\n\n鱼\n",
    "hter": "0\n1\n0.5\n",
    "da": "1\n-1\n0\n",
    "tags": "OK OK OK BAD OK\nBAD\nOK BAD OK\n",
    "source_tags": "OK BAD\nBAD\nOK\n",
}


def prediction(hter, da, **tags):
    return {"hter": hter, "da": da} | {output: {"tags": text.split()} for output, text in tags.items()}


PREDICTIONS = [
    prediction(0.25, -1, mt="OK BAD", gaps="OK OK OK", src="BAD OK"),
    prediction(0.75, 1, mt="", gaps="BAD", src="OK"),
    prediction(0.5, 0, mt="OK", gaps="OK OK", src="BAD"),
]
EXPECTED = {
    "hter": {"pearson": 1, "spearman": 1, "mae": 1 / 6, "rmse": (1 / 24) ** 0.5},
    "da": {"pearson": -1, "spearman": -1, "mae": 4 / 3, "rmse": (8 / 3) ** 0.5},
    "mt": {"mcc": 1 / 2, "f1_ok": 2 / 3, "f1_bad": 2 / 3, "f1_mult": 4 / 9},
    "gaps": {"mcc": 1, "f1_ok": 1, "f1_bad": 1, "f1_mult": 1},
    "mt_and_gaps": {"mcc": 12 / 252**0.5, "f1_ok": 12 / 13, "f1_bad": 4 / 5, "f1_mult": 48 / 65},
    "src": {"mcc": -1, "f1_ok": 0, "f1_bad": 0, "f1_mult": 0},
}


def expected(*outputs):
    return {
        output: {"interval": ANY} | {name: pytest.approx(value) for name, value in EXPECTED[output].items()}
        for output in outputs or EXPECTED
    }


def json_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def only(*outputs):
    return json_lines({output: record[output] for output in outputs} for record in PREDICTIONS)


def write(name, text, encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for suffix, text in GOLD.items():
        write(f"dev.{suffix}", text)
    write("a.jsonl", json_lines(PREDICTIONS))


@pytest.fixture
def result(capsys):
    def run(arguments="--pred a.jsonl"):
        assert main(["evaluate", "--gold", "dev", "--json", *arguments.split()]) == 0
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def error(capsys):
    def run(arguments="--pred a.jsonl"):
        assert main(["evaluate", "--gold", "dev", *arguments.split()]) == 1
        out, err = capsys.readouterr()
        assert out == "" and err.count("\n") == 1
        return err

    return run


def test_every_output(result):
    assert result() == expected()


def test_the_table(capsys):
    write("a.jsonl", only("hter", "mt"))
    main(["evaluate", "--pred", "a.jsonl", "--gold", "dev"])
    assert capsys.readouterr().out.splitlines() == [
        "Sentences  Pearson  Spearman     MAE    RMSE  Pearson's 95% interval",
        "hter        1.0000    1.0000  0.1667  0.2041  [0.0000, 1.0000]",
        "",
        "Tags     MCC   F1-OK  F1-BAD  F1-mult  MCC's 95% interval",
        "mt    0.5000  0.6667  0.6667   0.4444  [0.0000, 1.0000]",
    ]


@pytest.mark.parametrize("outputs", [["hter"], ["da", "src"], ["mt"], ["gaps"]])
@pytest.mark.parametrize("absent", [[], ["dev.src", "dev.mt"]])
def test_what_is_predicted_is_scored_with_or_without_the_text(result, outputs, absent):
    write("a.jsonl", only(*outputs))
    for name in absent:
        Path(name).unlink()
    assert result() == expected(*outputs)


def test_what_has_gold_labels_is_scored(result):
    Path("dev.da").unlink()
    write("dev.tags", "OK BAD\n\nBAD\n")
    assert result() == expected("hter", "mt", "src")


@pytest.mark.parametrize("last", [[], ["BAD"]])
def test_a_final_eos_is_left_out_whether_it_was_scored_or_not(result, last):
    write("dev.mt", GOLD["mt"].replace("\n", " <EOS>\n"))
    write("dev.tags", "OK BAD OK\nBAD\nBAD OK\n")
    write("a.jsonl", json_lines({"mt": {"tags": record["mt"]["tags"] + last}} for record in PREDICTIONS))
    assert result() == expected("mt")


def test_other_keys_nulls_and_very_long_lines(result):
    more = {"id": "\u2028" * 200_000, "da": None, "mt": {"words": ["猫"]}}
    write("a.jsonl", json_lines({"hter": record["hter"], **more} for record in PREDICTIONS))
    assert result() == expected("hter")


def test_ways_of_saving_predictions(result, monkeypatch):
    text = "\ufeff" + json_lines(PREDICTIONS).lower().replace("\n", "\r\n") + "\r\n"
    Path("a.gz").write_bytes(gzip.compress(text.encode()))
    assert result("--pred a.gz") == expected()
    with open("a.jsonl") as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert result("--pred -") == expected()


def test_encodings(result, error):
    write("a.jsonl", json_lines(PREDICTIONS), "utf-16")
    assert "a.jsonl, line 1: not utf-8 text; name its encoding with --pred-encoding" in error()
    assert result("--pred a.jsonl --pred-encoding utf-16") == expected()
    for suffix, text in GOLD.items():
        write(f"dev.{suffix}", text, "utf-16")
    assert result("--pred a.jsonl --encoding utf-16") == expected()


def test_later_files_are_compared_with_the_first(result):
    write("a.jsonl", only("hter", "mt"))
    write("b.jsonl", json_lines({**record, "hter": 1 - record["hter"]} for record in PREDICTIONS))
    first, second = results = result("--pred a.jsonl b.jsonl")
    assert results == result("--pred a.jsonl --pred b.jsonl")
    assert first == {"pred": "a.jsonl", **expected("hter", "mt")}
    assert second["hter"]["difference"]["value"] == pytest.approx(-2)
    assert second["mt"]["difference"] == {"metric": "mcc", "value": 0, "interval": [0, 0], "p": 1}
    assert second["src"] == expected("src")["src"]


def test_the_table_of_a_comparison_can_go_to_a_file():
    write("a.jsonl", only("mt"))
    assert main(["evaluate", "--pred", "a.jsonl", "a.jsonl", "--gold", "dev", "--out", "table"]) == 0
    assert Path("table").read_text().splitlines() == [
        "Tags     MCC   F1-OK  F1-BAD  F1-mult  MCC's 95% interval  MCC - first [95% interval]  p      File",
        f"mt    0.5000  0.6667  0.6667   0.4444  [0.0000, 1.0000]{' ' * 39}a.jsonl",
        "mt    0.5000  0.6667  0.6667   0.4444  [0.0000, 1.0000]    "
        "+0.0000 [+0.0000, +0.0000]  1.000  a.jsonl",
    ]


@pytest.mark.parametrize(
    "line, cause",
    [
        ('{"hter": 0.5', "not one JSON object"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        ("0.5", "expected a JSON object"),
        ("", "is blank"),
        ('{"mt": {"tags": []}}', 'has no "hter", unlike line 1'),
        ('{"hter": 0.5, "mt": {"p_bad": []}}', 'has no "mt" tags, unlike line 1'),
        ('{"hter": NaN}', "must be a finite number, found NaN"),
        ('{"hter": 1e200}', "must be a finite number"),
        ('{"hter": "0.5"}', "must be a finite number"),
        ('{"hter": true}', "must be a finite number"),
        ('{"mt": ["OK"]}', 'must be an object with "tags"'),
        ('{"mt": {"tags": "OK"}}', "must be a list"),
        ('{"mt": {"tags": ["OK BAD"]}}', "must be a list"),
        ('{"mt": {"tags": [0, 1]}}', "whether 0 or 1 is BAD"),
        ('{"hter": 0.5, "mt": {"tags": ["OK"]}}', '1 "mt" tags, but dev has 0; score the data'),
    ],
)
def test_a_wrong_line_is_named(error, line, cause):
    first, _, third = only("hter", "mt").splitlines()
    write("a.jsonl", f"{first}\n{line}\n{third}\n")
    message = error()
    assert "a.jsonl, line 2: " in message and cause in message


def test_a_key_that_the_first_line_lacks(error):
    write("a.jsonl", '{"da": 0}\n{"da": 0, "hter": 0}\n')
    assert 'a.jsonl, line 1: has no "hter", unlike line 2' in error()


@pytest.mark.parametrize("text", [True, False])
class TestWithAndWithoutTheMtFile:
    @pytest.fixture(autouse=True)
    def mt_file(self, files, text):
        if not text:
            Path("dev.mt").unlink()

    def test_other_words_than_the_golds_suggest_tokenized(self, error):
        write("a.jsonl", only("mt").replace('["OK"]', '["OK", "OK"]'))
        message = error()
        assert ", line 3: " in message and "--tokenized" in message

    @pytest.mark.parametrize("count", [2, 4])
    def test_unequal_line_counts(self, error, count):
        write("a.jsonl", json_lines({"mt": record["mt"]} for record in (2 * PREDICTIONS)[:count]))
        assert f"a.jsonl has {count} lines but dev.tags has 3" in error()


def test_nothing_in_common(error):
    Path("dev.da").unlink()
    write("dev.tags", "OK BAD\n\nBAD\n")
    for text, predicted in [
        (only("da"), "da"),
        (only("gaps"), "gaps"),
        ('{"score": 1}\n' * 3, "none of quality, hter"),
    ]:
        write("b.jsonl", text)
        message = error("--pred a.jsonl b.jsonl")
        assert f"b.jsonl predicts {predicted}" in message and "nothing in common with dev.hter" in message


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("--pred absent", "absent: No such file"),
        ("--pred empty", "empty: is empty"),
        ("--pred - -", "only one input can be standard input"),
        ("--pred a.jsonl --gold test", "found none of test.quality, .hter"),
        ("--pred a.jsonl --out a.jsonl", "a.jsonl: is also an input"),
        ("--pred a.jsonl --out dev.hter", "dev.hter: is also an input"),
    ],
)
def test_wrong_files(error, arguments, cause):
    write("empty", "")
    assert cause in error(arguments)
