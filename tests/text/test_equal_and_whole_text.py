"""Canonically equal text is equal everywhere, and every character of running text is read."""

import json
import unicodedata
from functools import partial

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fairseq_qe.text.normalisation import composed
from fairseq_qe.text.segmenters import Segmenter, default_segmenter
from sentences import ENGLISH, GERMAN, UNSPACED
from support import lines, numbers

nfc, nfd = (partial(unicodedata.normalize, form) for form in ("NFC", "NFD"))
ACCENTED = st.text(" .'aeüÄệẹ́한글がパक़ཀཱི\u0301\u0323\u0958\u0f43\u2000", max_size=12)


def test_decomposed_text_gets_the_same_estimate_with_its_own_offsets(system):
    source, line = "two café doctors.", "fünf große Ärzte, müde."
    expected, found = (system.model.score([form(source)], [form(line)])[0] for form in (nfc, nfd))
    assert numbers(found).tolist() == numbers(expected).tolist()
    assert [nfd(line)[start:end] for start, end in found.mt.offsets] == list(map(nfd, expected.mt.words))


@pytest.mark.parametrize("language", ["de", "fr", "vi", "ko", "ja", "zh", "hi", "bo", "dz"])
@given(line=ACCENTED)
@example(line="Die Tür ist geöffnet.")
def test_equal_textsare_cut_at_the_same_places(language, line):
    segment = Segmenter(default_segmenter(language), language)
    words = segment(line)
    assert "".join(words) == "".join(line.split())
    assert list(map(nfc, words)) == segment(nfc(line)) == list(map(nfc, segment(nfd(line))))


@given(st.lists(st.sampled_from("a\u0301\u0323\u0f73\u0f71\u0344"), min_size=30, max_size=90).map("".join))
def test_a_long_run_of_marks_is_composed_as_unicode_says(text):
    assert composed(text) == nfc(text)


def test_equal_texts_have_no_errors_between_them(cli, tmp_path):
    files = {"en": ENGLISH, "nfd": list(map(nfd, GERMAN)), "nfc": GERMAN}
    (system,) = json.loads(cli("compare -l en-de --mt nfd --ref nfc --json", **files).out)
    assert [system[name]["score"] for name in ("bleu", "chrf")] == pytest.approx([100, 100])
    for error in ("ter", "chrf"):
        options = f"--ref nfc --copies 0 --error {error} --jobs 1"
        cli(f"nbest -l en-de --src en --candidates nfd nfc {options} -o set")
        assert lines(tmp_path / "set.hter") == ["0.000000"] * len(GERMAN)


@pytest.mark.parametrize(
    ("language", "line"),
    [("fr", "l'imprimante qu'il a"), ("en", "it's the dogs' bone"), ("it", "dell'acqua")],
)
def test_a_curly_apostrophe_is_cut_as_the_ascii_one(cli, language, line):
    plain, curly = cli(f"segment --lang {language} text", text=[line, line.replace("'", "’")]).lines
    assert curly == plain.replace("'", "’")


def test_an_accent_without_a_composed_form_stays_in_its_word(cli):
    assert cli("segment --lang yo text", text=["ẹ́kọ́ rẹ"]).lines == ["ẹ́kọ́ rẹ"]


@pytest.mark.parametrize("language", UNSPACED)
def test_scripts_without_spaces_are_cut_into_words_and_label_needs_that(cli, language):
    raw = UNSPACED[language]
    cut = cli(f"segment --lang {language} raw", raw=raw).lines
    assert [line.replace(" ", "") for line in cut] == raw and all(
        5 <= len(line.split()) <= 20 for line in cut
    )
    for uncut in (raw, raw[:1]):
        refused = cli("label --mt raw --pe raw -o set", raw=uncut)
        assert refused.status == 1 and "not cut into words" in refused.err
    assert cli("label --mt cut --pe cut -o set", cut=cut).status == 0


def test_japanese_words(cli):
    assert cli("segment --lang ja raw", raw=UNSPACED["ja"][1:]).out.split()[:4] == ["今年", "の", "冬", "は"]


@pytest.mark.parametrize("tokenized", [False, True])
def test_the_middle_of_a_very_long_word_is_read_and_it_has_one_tag(system, tokenized):
    texts = [f"zwei {'hunde' * 100}{middle * 3}{'autos' * 100} heute" for middle in ("katzen", "blumen")]
    first, second = system.model.score(["two dogs today"] * 2, texts, tokenized=tokenized)
    assert (len(first.mt.tags), len(first.gaps.tags)) == (3, 4)
    assert first.mt.p_bad[1] != second.mt.p_bad[1]
    assert system.model.features(["two dogs today"], texts[:1])[0].shape[0] == 3


def test_a_line_with_a_long_word_is_the_same_in_any_batch(model):
    pairs = [("two dogs", "zwei Hunde"), ("x" * 300 + " cats", "drei " + "katzen" * 60), ("", "a" * 150)]
    together = model.score(*zip(*pairs, strict=True))
    for (source, translation), estimate in zip(pairs, together, strict=True):
        np.testing.assert_allclose(
            numbers(estimate), numbers(model.score([source], [translation])[0]), atol=1e-4
        )


def test_stacked_marks_are_never_sorted_in_quadratic_time(model, cli, monkeypatch):
    """Python sorts marks by insertion, so it must never be given a long run that is out of order."""
    plain = unicodedata.normalize

    def normalize(form, text):
        assert "\u0301\u0323" * 100 not in text
        return plain(form, text)

    monkeypatch.setattr(unicodedata, "normalize", normalize)
    stacked = "a" + "\u0301\u0323" * 2000
    assert len(model.score(["a"], [stacked])[0].mt.tags) == 1
    assert cli("segment --lang de --normalise text", text=[stacked]).status == 0
    assert cli("label --mt text --pe text -o set").status == 0


def test_a_tower_of_marks_costs_no_more_than_a_word(model):
    short, tall = model.score(["a", "a"], ["a" + "\u0323" * n + "b" for n in (200, 90_000)])
    assert short.hter == pytest.approx(tall.hter, abs=1e-6) and tall.mt.offsets == [(0, 90_002)]
