"""Each file can have its own encoding and compression."""

import bz2
import gzip
import lzma

import pytest

SOURCES, TRANSLATIONS = ["two dogs’ cars", "three cats"], ["zwei Hunde 的 Autos", "drei müde Katzen"]


@pytest.fixture
def mixed(cli, tmp_path):
    for name, rows, encoding in [
        ("en", SOURCES, "utf-8"),
        ("de", TRANSLATIONS, "utf-8"),
        ("gbk", TRANSLATIONS, "gbk"),
    ]:
        (tmp_path / name).write_text("\n".join(rows), encoding)


@pytest.mark.parametrize(
    "command",
    [
        "score -m MODEL --src en --mt {}",
        "rerank -m MODEL --src en --candidates {}",
        "compare -m MODEL --src en --mt {} --ref de --json",
    ],
)
def test_the_advised_option_reads_only_its_own_file(cli, mixed, trained, command):
    command = command.replace("MODEL", str(trained.path))
    refused = cli(command.format("gbk"))
    assert (
        refused.status == 1
        and "gbk, line 1: not utf-8 text; name its encoding with --mt-encoding" in refused.err
    )
    assert (
        cli(command.format("gbk") + " --mt-encoding gbk").out.replace("gbk", "de")
        == cli(command.format("de")).out
    )


@pytest.mark.parametrize("encoding", ["gbk", "cp1252"])
def test_a_shared_encoding_does_not_garble_a_utf8_file(cli, mixed, trained, tmp_path, encoding):
    (tmp_path / "other").write_text("zwei Hunde\ndrei müde Katzen", encoding)
    command = f"score -m {trained.path} --src en --mt other --encoding {encoding}"
    (tmp_path / "en").write_text("two dogs\nit’s three cats", "utf-8")
    refused = cli(command)
    assert (
        (refused.status, refused.out) == (1, "")
        and "en, line 2" in refused.err
        and "--src-encoding" in refused.err
    )
    assert "’" in cli(f"{command} --src-encoding utf-8").out


def test_several_files_of_one_role_may_differ(cli, mixed, trained):
    command = f"rerank -m {trained.path} --src en --candidates gbk de --mt-encoding"
    assert cli(f"{command} gbk,utf-8").lines == TRANSLATIONS
    assert "one for each of the 2 files" in cli(f"{command} gbk,gbk,gbk").err


@pytest.mark.parametrize(("suffix", "module"), [("GZ", gzip), ("xz", lzma), ("Bz2", bz2)])
def test_compressed_tables_are_read_and_written(cli, trained, tmp_path, suffix, module):
    table = ["src\tmt", "two dogs\tzwei Hunde"]
    (tmp_path / f"t.TSV.{suffix}").write_bytes(module.compress("\n".join(table).encode()))
    expected = cli(f"score -m {trained.path} -i plain.tsv", **{"plain.tsv": table}).out
    assert cli(f"score -m {trained.path} -i t.TSV.{suffix} -o out.{suffix}").status == 0
    assert module.decompress((tmp_path / f"out.{suffix}").read_bytes()).decode() == expected


@pytest.mark.parametrize(
    ("name", "cause"), [("a.xz", "a.xz: "), ("a.zip", "unpack it"), ("a.tar.gz", "unpack it")]
)
def test_what_cannot_be_unpacked_gets_no_advice_on_encodings(cli, tmp_path, name, cause):
    (tmp_path / name).write_bytes(b"PK\3\4\0\xff")
    done = cli(f"segment --lang en {name}")
    assert done.status == 1 and cause in done.err and "encoding" not in done.err
