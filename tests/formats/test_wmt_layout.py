import gzip

import pytest

from fairseq_qe.errors import InputError
from fairseq_qe.formats.wmt_layout import LabelledLine, format_tags, read_labelled, text_files

OK, BAD = False, True


@pytest.fixture
def read(tmp_path):
    def write_and_read(word_counts=(), **files):
        for suffix, text in files.items():
            (tmp_path / f"dev.{suffix}").write_bytes(f"{text}\n".encode())
        return list(read_labelled(str(tmp_path / "dev"), word_counts=word_counts))

    return write_and_read


def test_every_kind_of_label(read):
    lines = read(
        src="a", mt="x \xa0\u3000y", hter="0.5", da="-1.5", tags="OK BAD OK OK BAD", source_tags="BAD"
    )
    tags = {"mt": [BAD, OK], "gaps": [OK, OK, BAD], "src": [BAD]}
    assert lines == [LabelledLine(["a"], ["x", "y"], {"hter": 0.5, "da": -1.5}, tags)]


@pytest.mark.parametrize(
    "mt, tags, words, expected",
    [
        ("x y", "OK BAD", ["x", "y"], {"mt": [OK, BAD]}),
        ("x y", "ok\tBad ", ["x", "y"], {"mt": [OK, BAD]}),
        ("x y <EOS>", "OK BAD BAD", ["x", "y"], {"mt": [OK, BAD]}),
        ("<EOS>", "BAD", [], {"mt": []}),
        ("<EOS> y", "OK BAD", ["<EOS>", "y"], {"mt": [OK, BAD]}),
        ("", "BAD", [], {"mt": [], "gaps": [BAD]}),
        ("", "", [], {"mt": []}),
        ("@@ \u200b </s>", "OK BAD OK", ["@@", "\u200b", "</s>"], {"mt": [OK, BAD, OK]}),
    ],
)
def test_layouts_of_tags(read, mt, tags, words, expected):
    assert read(mt=mt, tags=tags) == [LabelledLine(mt=words, tags=expected)]


def test_source_tags_under_their_other_name_and_with_eos(read):
    (line,) = read(src="a <EOS>", src_tags="BAD OK")
    assert (line.src, line.tags, line.had_eos) == (["a"], {"src": [BAD]}, ("src",))


def test_word_counts_stand_in_for_the_mt_file(read):
    assert read([1], tags="OK BAD OK")[0].tags == {"mt": [BAD], "gaps": [OK, OK]}
    assert read([3], tags="OK BAD OK")[0].tags == {"mt": [OK, BAD, OK]}


def test_tags_may_be_longer_than_a_line_of_text(read):
    (line,) = read(mt=" ".join("a" * 50_000), tags=format_tags([BAD] * 50_000, [BAD] * 50_001))
    assert sum(line.tags["gaps"]) == 50_001


def test_packed_files(read, tmp_path):
    (tmp_path / "dev.hter.gz").write_bytes(gzip.compress(b"0.5\r\n"))
    assert read()[0].scores == {"hter": 0.5}


@pytest.mark.parametrize("text", ["0.25", "0,25", "2.5e-1", "2,5E-01", ".25", " +0.250\t"])
def test_spellings_of_a_number(read, text):
    assert read(hter=text)[0].scores == {"hter": 0.25}


def test_hter_above_one_is_capped_and_counted(read, caplog):
    assert [line.scores["hter"] for line in read(hter="0.2\n1.5\n0.4\n7\n1")] == [0.2, 1, 0.4, 1, 1]
    assert "capped HTER at 1 on 2 lines" in caplog.text


@pytest.mark.parametrize(
    "files, cause",
    [
        ({"hter": "0\n25\n12.5\n0.8"}, "dev.hter, line 2: .*0-100 scale"),
        ({"hter": "0\nnan"}, "dev.hter, line 2: expected a number, found 'nan'"),
        ({"hter": "hter\n0"}, "dev.hter, line 1: expected a number"),
        ({"hter": "0\n\n0"}, "dev.hter, line 2: expected a number"),
        ({"hter": "1e999"}, "dev.hter, line 1: expected a number"),
        ({"hter": "-0.1"}, "dev.hter, line 1: .*negative"),
        ({"da": "0.1\n73"}, "dev.da, line 2: 73 is not a z-score"),
        ({"mt": "x y", "tags": "OK OK OK"}, r"dev.tags, line 1: 3 tags for 2 words; expected 2 .* or 5 "),
        ({"mt": "x\ny", "tags": "OK OK OK\nOK"}, "dev.tags, line 2: .*expected 3 .* as on earlier lines"),
        ({"mt": "x y", "tags": "0 1"}, "dev.tags, line 1: .*whether 0 or 1 is BAD"),
        ({"mt": "x", "tags": "GOOD"}, "dev.tags, line 1: expected tags OK or BAD, found 'GOOD'"),
        ({"tags": "OK"}, "dev.tags, line 1: .*without the .mt file"),
        ({"src": "a b", "source_tags": "OK"}, "dev.source_tags, line 1: 1 tags .* expected 2"),
        ({"mt": "x\ny\nz", "hter": "0\n0"}, "dev.mt has 3 lines but .*dev.hter has 2"),
        ({"src": "a", "mt": "x"}, "found none of .*dev.quality, .hter"),
    ],
)
def test_wrong_labels_are_errors_with_their_place(read, files, cause):
    with pytest.raises(InputError, match=cause):
        read(**files)


def test_a_missing_side_is_named(tmp_path):
    (tmp_path / "dev.src").touch()
    with pytest.raises(InputError, match=r"dev\.mt: no such file"):
        text_files(str(tmp_path / "dev"))


def test_tags_are_written_gap_first():
    assert format_tags([BAD, OK], [OK, OK, BAD]) == "OK BAD OK OK BAD"
    assert format_tags([BAD, OK]) == "BAD OK"
