"""The parts of pseudo data that need no generator."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics.lib_ter import translation_edit_rate

from fairseq_qe.io.workers import Workers
from fairseq_qe.labels.post_edits import count_edits
from fairseq_qe.labels.ter import Edits
from fairseq_qe.pseudo.edits import add_edits, keep_errors, split_into_stretches
from fairseq_qe.pseudo.imitation import imitate
from fairseq_qe.pseudo.profile import Profile, profile_table
from fairseq_qe.pseudo.severe import SEVERE_ERRORS, add_severe_error
from fairseq_qe.pseudo.text import Draft, SpacedLine

WORDS = st.lists(st.sampled_from("abcdefg"), max_size=12)
COUNTS = st.builds(Edits, *[st.integers(0, 4)] * 4)


def line(text):
    return SpacedLine.parse(text, text.split())


def measured(draft):
    return count_edits(["" if word.change else word.text for word in draft.mt.words], draft.pe.texts)


@pytest.mark.parametrize(
    ("mt", "expected"),
    [
        ("a b x c d", (1, 0, 0, 0)),
        ("a d", (0, 2, 0, 0)),
        ("A x c d", (0, 0, 1, 0)),
        ("c d a b", (0, 0, 0, 1)),
    ],
)
def test_edits_are_named_as_the_translations_faults(mt, expected):
    assert count_edits(mt.split(), list("abcd")) == expected


@given(WORDS, WORDS)
def test_edits_add_up_to_sacrebleus_ter(mt, pe):
    edits = count_edits(mt, pe)
    assert sum(edits) == translation_edit_rate(mt, pe)[0]
    assert edits.insertions - edits.deletions == len(mt) - len(pe)


@given(st.text("ab \t\u3000\u00a0\u2028好"))
def test_a_line_is_written_back_as_it_was(text):
    assert str(line(text)) == text


def test_only_a_missing_space_is_added():
    assert str(SpacedLine.parse(" a,\tb.  ", ["a", ",", "b", "."])) == " a ,\tb .  "


@given(WORDS, WORDS, COUNTS, st.randoms(use_true_random=False))
def test_kept_errors_stay_within_their_allowance(mt, pe, most, random):
    found = split_into_stretches(line(" ".join(mt)), line(" ".join(pe)))
    assert [word.text for stretch in found for word in stretch.mt] == mt
    kept = keep_errors(found, most, random)
    assert [word.text for stretch in kept for word in stretch.pe] == pe
    assert all(sum(stretch.edits[kind] for stretch in kept) <= most[kind] for kind in range(4))


@given(COUNTS, st.integers(0, 1000))
def test_edits_are_made_as_asked(edits, seed):
    pe = line(" ".join(map(str, range(14))))
    words = add_edits(split_into_stretches(pe, pe), edits, Random(seed))
    changes = [word.change for word in words]
    assert (changes.count("insert"), changes.count("replace")) == (edits.insertions, edits.substitutions)
    assert len(words) == 14 + edits.insertions - edits.deletions


@pytest.mark.parametrize("level", [1, 4])
@pytest.mark.parametrize(("shortest", "longest"), [(2, 8), (10, 25)])
@pytest.mark.parametrize("from_mt", [False, True])
def test_plans_match_a_real_profile_whatever_the_lines_lengths(level, shortest, longest, from_mt):
    random, real, made = Random(level), Profile(), Profile()
    for _ in range(300):
        surplus, size = random.randint(-level, level), random.randint(0, 2 * level)
        real.add(Edits(max(surplus, 0), max(-surplus, 0), size, random.random() < 0.2 * level), 16)
    drafts = []
    for _ in range(200):
        words = [str(random.randrange(60)) for _ in range(random.randint(shortest, longest))]
        pe, mt = line(" ".join(words)), line(" ".join(random.choice([w, w, "x", ""]) for w in words))
        drafts.append(Draft(pe, mt if from_mt else pe, pe))
    for draft in imitate(
        drafts, real.at_quantiles([(i + 0.5) / 200 for i in range(200)]), real.shares(), random
    ):
        assert draft.mt.words
        made.add(measured(draft), len(draft.pe.words))
    assert made.mean_hter() == pytest.approx(real.mean_hter(), abs=0.03)
    assert made.shares() == pytest.approx(real.shares(), abs=0.05)


@given(st.sampled_from(sorted(SEVERE_ERRORS.keys() - {"number", "name"})), st.integers(0, 1000))
def test_each_gross_error_is_what_its_name_says(kind, seed):
    pe, other = line("a b c d e f"), Draft(line("t"), line("x y"), line("x y"))
    draft = add_severe_error(Draft(line("s s"), pe, pe), [other], [kind], Random(seed))
    mt = draft.mt.texts
    assert draft.is_severe
    assert {
        "copy": mt == ["s", "s"],
        "unrelated": mt == ["x", "y"],
        "cut": mt == pe.texts[: len(mt)] and 0 < len(mt) < 5,
        "loop": max(map(mt.count, mt)) >= 3 and mt[0] == "a",
    }[kind]


@given(st.sampled_from(["1990", "7", "१२", "3,5%"]), st.integers(0, 1000))
def test_a_changed_number_differs_in_one_digit_of_its_script(number, seed):
    pe = line(f"a {number} b")
    first, changed, last = add_severe_error(Draft(line("s"), pe, pe), [], ["number"], Random(seed)).mt.texts
    ((old, new),) = [pair for pair in zip(number, changed, strict=True) if len(set(pair)) == 2]
    assert (first, last, ord(new) - int(new)) == ("a", "b", ord(old) - int(old))


@pytest.mark.parametrize(
    ("own", "other", "expected"),
    [
        (("Anna has a dog", "Den Hund hat Anna"), ("in Rome", "Der Ort Rome"), "Den Hund hat Rome"),
        (("в Москве", "He is in Moscow"), ("в Риме", "It was Rome"), "He is in Rome"),
        (("in Beijing", "他 在 北京"), ("in Paris", "喜欢 巴黎"), "他 在 巴黎"),
    ],
)
def test_a_name_becomes_that_of_another_line(own, other, expected):
    first, second = (Draft(line(src), line(mt), line(mt)) for src, mt in (own, other))
    assert str(add_severe_error(first, [first, second], ["name"], Random(1)).mt) == expected


def test_a_gross_error_that_would_be_no_error_is_not_made():
    draft = Draft(*[line("www.example.org")] * 3)
    assert add_severe_error(draft, [draft], ["copy", "unrelated", "cut"], Random(1)) == draft


def test_the_profile_table():
    profile = Profile()
    for edits in (Edits(0, 0, 0, 0), Edits(1, 0, 1, 0), Edits(0, 2, 3, 1)):
        profile.add(edits, 5)
    rows = [row.split() for row in profile_table({"real": profile, "gross": Profile()}).splitlines()]
    assert rows[1:] == [["real", "3", "0.467", "0.000", "0.400", "1.000", "12.5%", "25.0%", "50.0%", "12.5%"]]


def test_workers_keep_the_order_and_read_little_ahead():
    numbers = iter(range(0, -100, -1))
    with Workers(2) as workers:
        results = workers.map(abs, numbers)
        assert [next(results) for _ in range(5)] == [0, 1, 2, 3, 4]
    assert next(numbers) > -10
