"""fairseq-qe clean."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe.cli.main import main
from fairseq_qe.text.normalisation import normaliser
from support import lines, write


def corpus(prefix, langs, pairs):
    for lang, side in zip(langs.split("-"), zip(*pairs, strict=True), strict=True):
        write(prefix.with_suffix(f".{lang}"), side)
    return prefix


def read(folder, name, langs):
    return list(zip(*(lines(folder / f"{name}.{lang}") for lang in langs.split("-")), strict=True))


@pytest.mark.parametrize(
    ("language", "options", "line", "expected"),
    [
        ("zh", {}, "\ufeff ＧＰＵ\u3000１２，這樣！\t", "GPU 12，這樣！"),
        ("zh_TW", {"simplified": True, "lowercase": True}, "ＧＰＵ這樣", "gpu这样"),
        ("ja", {"simplified": True}, "東京", "東京"),
        ("de", {}, "Ba\u0308u\xadme", "Bäume"),
        ("bo", {}, "སོ་༎ དང། པ༏ ཀ༌ཁ་་ག", "སོ། ། དང་། པ། ཀ་ཁ་ག"),
        ("bo", {}, "སོ། ། དང་། ངོ་།།", "སོ། ། དང་། ངོ་། །"),
    ],
)
def test_normalising(language, options, line, expected):
    assert normaliser(language, **options)(line) == expected


@given(st.text(st.sampled_from("ཀངོ་༌།༎༑ \tＡa\u2028\ufeff"), max_size=12))
def test_normalised_text_stays_as_it_is_and_keeps_its_letters(line):
    once = normaliser("bo")(line)
    assert normaliser("bo")(once) == once
    assert [c for c in once if c.isalpha()] == [c for c in line.replace("Ａ", "A") if c.isalpha()]


def test_each_rule_drops_its_pairs_and_says_how_many(tmp_path, capsys):
    good = [
        ("We like music.", "我们喜欢音乐。"),
        ("Use os.path", "使用 os.path"),
        ("We like music.", "我们爱音乐。"),
    ]
    bad = {
        "empty": [("", "好"), ("...", "好")],
        "length": [("word " * 31, "字" * 31)],
        "ratio": [("Yes", "字" * 10)],
        "language": [
            ("Good", "Good"),
            ("Wir haben gestern mit den Kindern über die Schule gesprochen.", "我们昨天谈过学校。"),
        ],
        "duplicate": [("We  like ｍusic.", "我們喜歡音樂。")],
        "overlap": [("good morning", "早"), ("Morning!", "早上好")],
    }
    train = corpus(
        tmp_path / "train", "en-zh", [good[0], *(pair for pairs in bad.values() for pair in pairs), *good[1:]]
    )
    valid = corpus(tmp_path / "dev", "en-zh", [("Good morning.", "早上好。"), ("", "這")])
    command = f"clean -l en-zh --train {train} --valid {valid} --simplified --max-length 30 -o {tmp_path}/out"
    assert main(command.split()) == 0
    assert read(tmp_path / "out", "train", "en-zh") == good
    assert read(tmp_path / "out", "valid", "en-zh") == [("Good morning.", "早上好。"), ("", "这")]
    counts = {line.split()[-2]: int(line.split()[-1]) for line in capsys.readouterr().out.splitlines()}
    assert counts == {"read": 12, "train": 3, "valid": 2} | {rule: len(pairs) for rule, pairs in bad.items()}


@given(
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 999)), min_size=30, max_size=60, unique=True),
    st.integers(0, 9),
)
def test_a_seeded_split_is_aligned_disjoint_and_repeatable(tmp_path_factory, numbers, seed):
    folder = tmp_path_factory.mktemp("split")
    pairs = [(f"ཀ་{a}", f"字{b}") for a, b in [*numbers, *((n, n) for n in range(1000, 1010))]]
    command = f"clean -l bo-zh --train {corpus(folder / 'all', 'bo-zh', pairs)} --valid-size 2 --test-size 3"
    runs = []
    for name, own in (("a", seed), ("b", seed), ("c", seed + 1)):
        assert main(f"{command} --seed {own} -o {folder}/{name}".split()) == 0
        runs.append([read(folder / name, part, "bo-zh") for part in ("train", "valid", "test")])
    train, valid, test = runs[0]
    assert runs[0] == runs[1] != runs[2]
    assert (len(valid), len(set(valid + test) & set(pairs)), len(list((folder / "a").iterdir()))) == (2, 5, 6)
    judged = {line for pair in valid + test for line in pair}
    assert train == [pair for pair in pairs if judged.isdisjoint(pair)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-l en-zh --valid-size 2", "cannot draw 2 pairs from the 2"),
        ("-l en-zh --max-length 1", "no training pair is left (length 2)"),
        ("-l en-zh --valid short", "short.en has 1 lines but short.zh has 2"),
        ("-l en-de --simplified", "is for Chinese"),
        ("-l en-zh --max-ratio 0.5", "at least 1"),
        ("-l en-de", "text.de: No such file"),
    ],
)
def test_mistakes_leave_nothing_behind(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    for name in ("text", "short"):
        corpus(tmp_path / name, "en-zh", [("Good day", "你好"), ("Thank you", "谢谢")])
    write(tmp_path / "short.en", ["Good day"])
    assert main(f"clean --train text -o out {options}".split()) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize(("size", "kept"), [(10, 10), (99, 37)])
def test_a_sample_is_in_order_and_disjoint_from_the_drawn_sets(tmp_path, capsys, size, kept):
    pairs = [(f"ཀ་{n}", f"字{n}") for n in range(40)]
    command = f"clean -l bo-zh --train {corpus(tmp_path / 'all', 'bo-zh', pairs)} --valid-size 3"
    assert main(f"{command} --train-size {size} -o {tmp_path}/out".split()) == 0
    train, valid = (read(tmp_path / "out", name, "bo-zh") for name in ("train", "valid"))
    assert train == [pair for pair in pairs if pair in train and pair not in valid]
    assert (len(train), len(list((tmp_path / "out").iterdir()))) == (kept, 4)
    assert f"surplus {37 - kept} " in " ".join(capsys.readouterr().out.split())


def test_segment_can_spell_as_clean_does(tmp_path, capsys):
    assert main(["segment", "--lang", "bo", "--normalise", str(write(tmp_path / "in", ["སོ་༎", ""]))]) == 0
    assert capsys.readouterr().out == "སོ ། །\n\n"
