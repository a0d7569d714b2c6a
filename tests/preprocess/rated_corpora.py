"""Tiny made-up corpora in the published layouts, and a way to convert them."""

import csv
import io
import json
import subprocess
import sys

from mirrors import SCRIPTS, encoded, write

GOOGLE_HEADER = "system\tdoc\tdoc_id\tseg_id\trater\tsource\ttarget\tcategory\tseverity\n"
PEERS = ("CometKiwi", "CometKiwi-XXL", "MetricX-23-QE", "XCOMET-QE-Ensemble", "GEMBA-MQM")
WMT23 = "data/mt-metrics-eval-v2/wmt23"


def run_script(script, *arguments):
    return subprocess.run([sys.executable, SCRIPTS / script, *arguments], capture_output=True, text=True)


def convert(script, folder, files, *options):
    write(folder / "in", encoded(files))
    result = run_script(script, folder / "in", folder / "out", *options)
    assert result.returncode == 0, result.stderr
    return folder / "out"


def read_rows(folder, *splits):
    """The rows of these splits, each with a cell under every suffix."""
    rows = []
    for split in splits:
        columns = {p.suffix[1:]: p.read_bytes().decode().split("\n")[:-1] for p in folder.glob(f"{split}.*")}
        rows += [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return rows


def marked(row):
    """Each mark's side, text, severity and kind."""
    return [
        (
            error["side"],
            row[error["side"]][error["start"] : error["end"]],
            error["severity"],
            error.get("kind"),
        )
        for error in json.loads(row["errors"])
    ]


def google_row(source, target, category="no-error", severity="no-error", rater="r1", system="A", line=1):
    return f"{system}\tnews.1\t1\t{line}\t{rater}\t{source}\t{target}\t{category}\t{severity}\n"


def bio_error(term, start, category="Accuracy/Mistranslation", severity="Major"):
    category, _, subcategory = category.partition("/")
    place = {"term": term, "startIndex": start, "endIndex": start + len(term) - 1}
    return place | {"error_category": category, "error_subcategory": subcategory, "severity": severity}


def bio_record(source, target, errors=(), source_errors=(), document="doc1", rater="AB"):
    texts = {"source": source, "target": target, "source_errors": source_errors, "target_errors": errors}
    return texts | {"DOC_ID": document, "Annotator_ID": rater}


def bio_file(pair, records):
    return {f"data/v2/target/main_phase/round_two/{pair}/run1.json": json.dumps(records)}


def under(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def _blocks(values):
    return "".join(f"{system}\t{value}\n" for system, block in values.items() for value in block)


def wmt23_files():
    """Five sources, of which the last is unrated. System B has two errors in the first."""

    def error(start, end, category, score, in_source):
        place = {"start": start, "end": end, "is_source_error": in_source}
        return place | {"category": category, "severity": "major", "score": score}

    errors = [
        error(0, 4, "accuracy/mistranslation", 5, False),
        error(0, 1, "accuracy/omission", 5, True),
        error(1, 2, "source issue", 0, True),
    ]
    clean = ['{"errors": []}'] * 4 + ["None"]
    files = {
        "sources/zh-en.txt": "红猫\n狗\n雨\n雪\n风\n",
        "documents/zh-en.docs": "news\tn1\nnews\tn2\nmanuals\tm1\nmanuals\tm2\nmanuals\tm3\n",
        "system-outputs/zh-en/A.txt": "red cat\ndog\nrain\nsnow\nwind\n",
        "system-outputs/zh-en/refA.txt": "a red cat\na dog\nrain\nsnow\nwind\n",
        "system-outputs/zh-en/B.txt": "rat here\ndog\nrain\nsnow\nwind\n",
        "human-scores/zh-en.mqm.seg.score": _blocks(
            {"refA": [0] * 5, "A": [0, 0, 0, 0, None], "B": [-10.0, 0, 0, 0, None]}
        ),
        "human-scores/zh-en.mqm.rater1.seg.rating": _blocks({"A": clean, "B": ["None"] * 5}),
        "human-scores/zh-en.mqm.rater2.seg.rating": _blocks(
            {"B": [json.dumps({"errors": errors}), *clean[1:]], "A": ["None"] * 5}
        ),
    }
    for peer in PEERS:
        files[f"metric-scores/zh-en/{peer}-src.seg.score"] = _blocks({"B": [0.25] * 5, "A": [0.75] * 5})
    return under(WMT23, files)


def wmt24_files():
    table, files = io.StringIO(), {}

    def rate(language, line, score, spans=(), system="A", role="TGT", document="d"):
        errors = [{"start_i": start, "end_i": end, "severity": "major"} for start, end in spans]
        cells = [
            "rater",
            system,
            line,
            role,
            "eng",
            language,
            score,
            document,
            False,
            json.dumps(errors),
            0,
            1,
        ]
        csv.writer(table).writerow(cells)

    for pair, language in (("en-zh", "zho"), ("en-cs", "ces")):
        files[f"txt/sources/{pair}.txt"] = "canary\nOne\nTwo\n"
        files[f"txt/documents/{pair}.docs"] = "canary\tcanary\nnews\td1\nnews\td2\n"
        files[f"txt/system-outputs/{pair}/A.txt"] = "canary\nJedna věc\nDvě\n"
        files[f"txt/references/{pair}.refA.txt"] = "canary\nJedna\nDva\n"
        rate(language, 1, 40, [(6, 8)])
        rate(language, 1, 60, [("missing", "missing")])
        rate(language, 2, 95, system="refA")
        rate(language, 1, 0, role="BAD")
        rate(language, 1, 0, document="d#dup")
        rate(language, 1, 0, system="ende-tutorial1")
    return files | {"humeval/esa_wave2.csv": table.getvalue()}


def demetr_files():
    records = [
        {"src_sent": source, "mt_sent": "It is", "pert_sent": "It is not", "pert_name": "critical_negation"}
        | {"lang_tag": language, "pert_check": checked}
        for source, language, checked in [
            ("Es ist so.", "german", True),
            ("Es ist wahr.", "german", True),
            ("Es ist bekannt.", "german", True),
            ("Ungeprüft", "german", False),
            ("C'est", "french", True),
        ]
    ]
    return {"dataset/critical_negation.json": json.dumps(records)}
