"""Commands judge the user's own lines, and say so when files do not belong together."""

import csv
import io
import json
import shutil
from statistics import fmean

import pytest

import fairseq_qe
from sentences import ENGLISH, GERMAN
from support import lines, on_encoders, train


def log(sources, translations=GERMAN):
    rows = enumerate(zip(sources, translations, strict=False))
    return [line for i, (source, text) in rows for line in (f"S-{i}\t{source}", f"H-{i}\t-1\t{text}")]


@pytest.mark.parametrize("options", ["--log first second", "--log joined", "--log first --src other"])
@pytest.mark.parametrize("other", [ENGLISH[::-1], [*ENGLISH[:5], "He has found the keys to his old car."]])
def test_different_sources_under_one_id_are_an_error(cli, trained, options, other):
    files = {"first": log(ENGLISH), "second": log(other), "joined": log(ENGLISH) + log(other), "other": other}
    done = cli(f"rerank -m {trained.path} {options}", **files)
    assert (done.status, done.out) == (1, "") and "must count the same sources" in done.err


@pytest.mark.parametrize(
    ("raw", "logged"),
    [
        ('He said "café", twice.', "he sa@@ id &qu@@ ot; cafe &quot; , twice ."),
        ("Bartholomew Featherstonehaugh left.", "<unk> <unk> left ."),
        ("Two dogs.", "__en__ ▁Two ▁do gs ."),
        ("他們說話。", "他们 说话 。"),
    ],
)
def test_a_source_as_a_translation_model_saw_it_is_the_same_source(cli, trained, raw, logged):
    assert (
        cli(f"rerank -m {trained.path} --log log --src raw", log=log([logged]), raw=[raw]).lines == GERMAN[:1]
    )


@pytest.mark.parametrize("placeholder", ["@@name@@", "##ID##"])
def test_placeholders_that_look_like_subwords_are_text(cli, trained, placeholder):
    files = {"en": [f"{placeholder} sees {placeholder} now {n}" for n in range(4)]}
    files["de"] = [f"{placeholder} sieht {placeholder} jetzt {n}" for n in range(4)]
    rerank = f"rerank -m {trained.path} --src en --candidates de"
    assert cli(rerank, **files).lines == cli(f"{rerank} --post-process subword_nmt").lines == files["de"]
    assert cli("nbest -l en-de --src en --candidates de --ref de --jobs 1 -o set").status == 0
    assert cli("compare -l en-de --mt de --ref de").status == 0


def test_compare_scores_what_score_scores(cli, trained, model):
    sources, translations = ["two &quot;dogs&quot;", "red cars"], ["zwei &quot;Hunde&quot;", "rote @-@ Autos"]
    (system,) = json.loads(
        cli(f"compare -m {trained.path} --src en --mt de --json", en=sources, de=translations).out
    )
    assert system["hter"]["score"] == pytest.approx(
        fmean(e.hter for e in model.score(sources, translations)), abs=1e-6
    )


@pytest.mark.parametrize(
    ("name", "rows", "expected"),
    [
        ("t.tsv", ["src\tmt", "a\tb", "\t", "", "c\td"], ["2", "5"]),
        ("t.tsv", ['"src"\tmt', '"a', 'b"\tc', "d\te"], ["2", "3"]),
        ("t.jsonl", ['{"src": "a", "mt": "b"}', "", '{"src": "c", "mt": "d"}'], ["1", "3"]),
    ],
)
def test_line_is_the_row_in_the_users_table(cli, trained, name, rows, expected):
    quoting = "--quoting spreadsheet" if '"src"\t' in rows[0] else ""
    out = cli(f"score -m {trained.path} -i {name} --format tsv {quoting}", **{name: rows}).out
    assert [row["line"] for row in csv.DictReader(io.StringIO(out[1:]), dialect=csv.excel_tab)] == expected


def test_a_huge_cell_in_an_unused_column_is_read(cli, trained):
    rows = ["src\tmt\tnotes", f'two dogs\tzwei Hunde\t"say ""{"x" * 200_000}"""']
    assert len(cli(f"score -m {trained.path} -i t.tsv", **{"t.tsv": rows}).lines) == 1


def test_blank_pairs_are_the_first_to_go(cli, trained, tmp_path):
    cli(
        f"filter -m {trained.path} --src s --mt t --keep 50% -o best",
        s=["", " ", *ENGLISH[:2]],
        t=["", "", *GERMAN[:2]],
    )
    assert lines(tmp_path / "best.de") == GERMAN[:2]


@pytest.mark.parametrize("command", ["evaluate", "report -o page.html"])
@pytest.mark.parametrize(
    ("labels", "words", "is_same"),
    [
        ("tags", ["drei", "Hunde"], False),
        ("tags", ["zweiHun", "de"], False),
        ("hter", ["drei", "Hunde"], False),
        ("hter", ["zweiHun", "de."], True),
        ("tags", ["Zwei", "Hunde"], True),
    ],
)
def test_predictions_must_be_about_the_golds_words(cli, command, labels, words, is_same):
    rows = [{"hter": 0.1, "mt": {"words": own, "tags": ["OK", "BAD"]}} for own in (["ein", "Auto"], words)]
    files = {
        "gold.mt": ["ein Auto", "zwei Hunde"],
        f"gold.{labels}": ["OK OK" if labels == "tags" else 0] * 2,
    }
    done = cli(f"{command} --pred pred --gold gold", pred=map(json.dumps, rows), **files)
    assert done.status == (0 if is_same else 1)
    assert is_same or 'pred, line 2: its "mt" words are not those of gold.mt' in done.err


def test_tuned_thresholds_serve_their_own_pair(cli, slim, corpus, tmp_path):
    shutil.copytree(corpus.qe, tmp_path / "qe")
    opposite = [
        " ".join("BAD" if tag == "OK" else "OK" for tag in row.split())
        for row in lines(corpus.qe / "dev.tags")
    ]
    assert (
        cli(f"tune -m {slim.checkpoint} --gold qe/dev -o tuned.json", **{"qe/dev.tags": opposite}).status == 0
    )
    plain, tuned = fairseq_qe.load(slim.checkpoint), fairseq_qe.load("tuned.json")
    assert tuned.thresholds_for("eng-ger") == tuned.thresholds_for("en-de") != plain.thresholds_for("en-de")
    assert tuned.thresholds_for("en-nl") == plain.thresholds_for("en-nl")


def test_a_model_carries_its_own_segmenter(cli, corpus, encoders, tmp_path):
    words = [" ".join(["ཀ་ཁ་ག་", "ང་", "ཅ་ཆ་", "ཀ་ཁ་ག་", "།"][n % 3 :]) for n in range(30)]
    assert cli("train-segmenter words -o own.json.gz", words=words).status == 0
    options = (
        f"{on_encoders('qe_cross_encoder', encoders)} --src-segmenter tibetan:own.json.gz --max-update 1"
    )
    train(corpus.qe, tmp_path / "model", options)
    (tmp_path / "own.json.gz").unlink()
    assert cli("export --model model/checkpoint_last.pt --out slim.safetensors").status == 0
    for path in ("model/checkpoint_last.pt", "slim.safetensors"):
        (estimate,) = fairseq_qe.load(path).score(["ང་ཅ་ཆ་ཀ་ཁ་ག་།"], ["zwei"])
        assert estimate.src.words == ["ང་", "ཅ་ཆ་", "ཀ་ཁ་ག་", "།"]
