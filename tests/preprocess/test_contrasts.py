"""Made errors: each edit, the labels that it gives, and the scripts from corpora to data sets."""

import os
import subprocess
import sys
from pathlib import Path
from random import Random

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc
from toy_corpora import write_corpora, write_wordnet

import fairseq_qe
from fairseq_qe.formats.wmt_layout import read_labelled
from support import lines

sys.path.append(str(Path(__file__).parents[2] / "preprocess"))
import make_contrasts
import sample_rated
from contrasts.english import English
from contrasts.labels import LabelGroups
from contrasts.lines import Edit, RightPair, with_edited_source, with_edited_translation
from contrasts.wordnet import WordNet

# Each word with its lemma, tag, part of speech, relation and head.
PARSES = {
    "She reads an old book.": "She/she/PRP/PRON/nsubj/1 reads/read/VBZ/VERB/ROOT/1 an/an/DT/DET/det/4 "
    "old/old/JJ/ADJ/amod/4 book/book/NN/NOUN/dobj/1 ./././PUNCT/punct/1",
    "He did not see the young poem.": "He/he/PRP/PRON/nsubj/3 did/do/VBD/AUX/aux/3 not/not/RB/PART/neg/3 "
    "see/see/VB/VERB/ROOT/3 the/the/DT/DET/det/6 young/young/JJ/ADJ/amod/6 poem/poem/NN/NOUN/dobj/3 "
    "./././PUNCT/punct/3",
    "The dog bit Anna.": "The/the/DT/DET/det/1 dog/dog/NN/NOUN/nsubj/2 bit/bite/VBD/VERB/ROOT/2 "
    "Anna/Anna/NNP/PROPN/dobj/2 ./././PUNCT/punct/2",
}


def parse(sentence):
    words, lemmas, tags, parts, relations, heads = zip(
        *(w.split("/") for w in PARSES[sentence].split()), strict=True
    )
    spaces = [following != "." for following in (*words[1:], ".")]
    annotations = {"lemmas": lemmas, "tags": tags, "pos": parts, "deps": relations, "heads": map(int, heads)}
    return Doc(
        spacy.blank("en").vocab, words, spaces, **{key: list(value) for key, value in annotations.items()}
    )


@pytest.fixture(scope="module")
def wordnet(tmp_path_factory):
    return WordNet(write_wordnet(tmp_path_factory.mktemp("wordnet")))


def test_wordnet_tells_antonyms_sisters_and_synonyms_apart(wordnet):
    assert wordnet.antonyms("old", "ADJ") == wordnet.antonyms("aged", "ADJ") == ["young"]
    assert (wordnet.sisters("book", "NOUN"), wordnet.synonyms("book", "NOUN")) == (["poem"], ["volume"])
    assert wordnet.antonyms("book", "VERB") == []


@pytest.mark.parametrize(
    ("sentence", "change", "expected"),
    [
        (0, "negation added", {"She doesn't read an old book."}),
        (1, "negation added", set()),
        (1, "negation dropped", {"He saw the young poem."}),
        (0, "antonym", {"She reads a young book."}),
        (0, "near word", {"She reads an old poem."}),
        (0, "person", {"He reads an old book."}),
        (1, "modifier dropped", {"He did not see the poem."}),
        (0, "word dropped", {"Reads an old book.", "She an old book.", "She reads an old."}),
        (2, "roles swapped", {"Anna bit the dog."}),
        (0, "roles swapped", set()),
        (0, "agreement", {"She read an old book.", "She reads a old book."}),
    ],
)
def test_an_english_edit_changes_one_thing(wordnet, sentence, change, expected):
    docs = list(map(parse, PARSES))
    make, _ = English(docs * 2, wordnet, Random(1)).changes[change]
    assert {edit.apply(docs[sentence].text)[0] for edit in make(docs[sentence])} == expected


def test_an_edit_to_english_is_an_error_in_both_directions():
    pair, drop = RightPair("en", "de", "an old book", "ein altes Buch"), Edit(3, 6, "", "omission", "major")
    added = with_edited_source(pair, drop, (4, 9), "dropped")
    assert (added.src, added.mt, added.errors[0][:5]) == (
        "an book",
        pair.mt,
        ("mt", 4, 9, "major", "addition"),
    )
    missing = with_edited_translation(pair.reversed(), drop, (4, 9), "dropped")
    assert [span[:3] for span in missing.errors] == [("src", 4, 9), ("mt", 2, 2)]
    assert missing.mt == "an book" and missing.quality < 65


@given(st.lists(st.sampled_from(["a", "Bc", " ", ",", ".", "狗"]), min_size=1).map("".join), st.data())
def test_an_edit_says_where_its_words_are(text, data):
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))
    new = data.draw(st.sampled_from(["", "x", " x y", "x "]))
    edited, (first, last) = Edit(start, end, new, "meaning", "major").apply(text)
    assert edited[first:last] == new.strip() and last <= len(edited)


def test_a_label_gets_its_opposite_and_never_its_own_plural(wordnet):
    translations = {
        "Show page": "Seite zeigen",
        "Hide page": "Seite verbergen",
        "Show pages": "Seiten zeigen",
    }
    maker = LabelGroups("de", translations, wordnet, Random(1))
    wrong = [line for _ in range(30) for line in maker.group("Show page", into_english=False)[1][1:]]
    assert {line.mt[line.errors[0].start : line.errors[0].end] for line in wrong} == {
        "verbergen",
        "Show page",
    }


def test_the_scripts_make_data_sets_that_hold_nothing_held_out(corpus, encoders, tmp_path, monkeypatch):
    data, out = write_corpora(tmp_path / "data", corpus), tmp_path / "out"
    held_out = Path(__file__).parents[2] / "examples/judge/held_out.txt"
    options = f"--aligner {encoders}/bert --aligner-layers 1 --parser blank:en --wordnet {data}/wordnet"
    for script, own in (
        (make_contrasts, f"{options} --groups 60 --labels 9 --without {held_out}"),
        (sample_rated, ""),
    ):
        monkeypatch.setattr(sys, "argv", ["script", str(data), str(out), *own.split()])
        script.main()
    sets = {
        path.relative_to(out).as_posix(): list(read_labelled(str(path)[:-4])) for path in out.glob("*/*.src")
    }
    assert sets.keys() == {"en-de/made.src", "de-en/made.src", "en-de/mqm.src", "en-de/mlqe.src"}
    right_texts = {}
    for line in sets["en-de/made.src"] + sets["de-en/made.src"]:
        if right_texts.setdefault(line.group, line.texts) == line.texts:
            assert line.errors == [] and line.scores["quality"] > 90
        else:
            assert line.errors and line.scores["quality"] < 90
    assert len(right_texts) > 50
    assert not {text for line in sets["en-de/made.src"] for text in line.texts} & {"Ja", "Nein", "Yes"}
    sources = {line.texts[0] for line in sets["en-de/mlqe.src"]}
    assert sources and sources.isdisjoint(lines(data / "wmt21-qe/en-de/dev.src"))


@pytest.mark.slow
def test_the_judges_recipe_trains_in_rounds(corpus, encoders, slim, tmp_path):
    data = write_corpora(tmp_path / "data", corpus)
    for pair in ("en-zh", "et-en", "ne-en", "ro-en", "ru-en", "si-en"):
        (data / "wmt21-qe" / pair).mkdir()
    made = f"--aligner {encoders}/bert --aligner-layers 1 --parser blank:en"
    network = f"--encoder-from {slim.path} --aligner {encoders}/camembert --aligner-layers 1 --hint-layer 1"
    options = f"base --rounds 2 --updates 15 --data {data} --wordnet {data}/wordnet --out run"
    recipe = Path(__file__).parents[2] / "examples/judge/run.sh"
    command = [recipe, *options.split(), "--made", made, "--", *network.split(), "--cpu"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert lines(tmp_path / "run/lines1/en-de/made.mt") != lines(tmp_path / "run/lines2/en-de/made.mt")
    model = fairseq_qe.load(tmp_path / "run/xlmr-matched2.safetensors")
    assert model.score(["a cat"], ["un chat"], "en-fr")[0].verdict in ("pass", "review", "reject")
    assert all(0.25 <= threshold <= 0.75 for threshold in model.thresholds.values())
    assert set(model.thresholds.values()) != {0.5}
