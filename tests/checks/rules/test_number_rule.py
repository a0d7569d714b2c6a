"""Numbers and units are compared by value."""

from decimal import Decimal

import pytest
from babel.numbers import format_compact_decimal, format_decimal
from hypothesis import given
from hypothesis import strategies as st

from fairseq_qe.checks.quantities.locales import plain
from fairseq_qe.checks.quantities.reader import read_mentions
from fairseq_qe.checks.rules import Rules
from fairseq_qe.formats.segment import Segment
from fairseq_qe.text.languages import LanguagePair

LOCALES = st.sampled_from(["en", "de", "fr", "ru", "hi", "zh", "ja", "ko", "es", "tr", "fa", "ar_EG"])


def findings(langs, source, translation, tokenized=False):
    rules = Rules(any_language=True, tokenized=tokenized)
    return rules.find(Segment(source, translation), LanguagePair.parse(langs))


@pytest.mark.parametrize(
    ("langs", "source", "translation"),
    [
        ("en-fa", "25 days", "۲۵ روز"),
        ("en-bo", "25 days", "ཉིན་༢༥"),
        ("en-de", "It costs $1,234.50.", "Es kostet 1.234,50 $."),
        ("en-fr", "It costs $1,234.50.", "Cela coûte 1\u202f234,50 $ US."),
        ("en-de-CH", "1,234.50 francs", "1’234.50 Franken"),
        ("en-zh", "1.5 million users", "150万用户"),
        ("en-ja", "150 million yen", "1億5000万円"),
        ("en-ko", "35 million won", "3천5백만 원"),
        ("en-hi", "1.5 million people", "15 लाख लोग"),
        ("en-hi", "1,500,000 people", "15,00,000 लोग"),
        ("en-es", "$2.5 billion", "2500 millones de dólares"),
        ("en-es", "$2.5bn", "2,5 mil millones de dólares"),
        ("en-sw", "5 million people", "watu milioni 5"),
        ("en-zh", "5 to 10 million", "500万至1000万"),
        ("en-zh", "25,000 people", "两万五千人"),
        ("en-de", "250 people", "zweihundertfünfzig Leute"),
        ("en-de", "two hundred fifty thousand people", "250.000 Leute"),
        ("en-ru", "Take 2 tablets every 8 hours.", "Принимайте по две таблетки каждые 8 часов."),
        ("en-de", "a 3-month trial for 2 users", "eine dreimonatige Testphase für zwei Nutzer"),
        ("en-de", "At 5:30 p.m. on March 4, 2024.", "Am 04.03.2024 um 17:30 Uhr."),
        ("en-zh", "At 5:30 p.m. on March 4, 2024.", "2024年3月4日下午5点半。"),
        ("en-fr", "Open 9:00 AM–6:30 PM", "Ouvert de 9h00 à 18h30"),
        ("en-ja", "at 8 PM on 12/31/24", "2024年12月31日20時に"),
        ("de-en", "Am 3. Mai um 14.30 Uhr", "On 3 May at 2:30 pm"),
        ("en-zh", "in the 1980s", "20世纪80年代"),
        ("en-fr", "in the 19th century", "au XIXe siècle"),
        ("en-th", "in 2018", "ในปี พ.ศ. 2561"),
        ("en-zh", "20% off", "八折优惠"),
        ("en-zh", "up 15%", "增长百分之十五"),
        ("en-tr", "up 5%", "%5 arttı"),
        ("en-de", "100% cotton", "100%ige Baumwolle"),
        ("en-fr", "Call 0123456789.", "Appelez le 01 23 45 67 89."),
        ("en-de", "Take 500 milligrams.", "Nehmen Sie 500 Milligramm."),
        ("en-zh", "It weighs 5 kg.", "重5千克。"),
        ("en-fr", "It needs 16 GB.", "Il faut 16 Go."),
        ("en-de", "Bake at 350°F.", "Bei 175 °C backen."),
        ("en-de", "2 to 4 inches of rain", "5 bis 10 Zentimeter Regen"),
        ("en-de", "It is 45 miles away.", "Es ist 45 Meilen (72 km) entfernt."),
        ("en-fr", "within two weeks", "sous 15 jours"),
        ("en-de", "at -20 °C", "bei minus 20 °C"),
        ("en-de", "Version 3.10.2", "Version 3.10.2"),
        ("en-de", '<g id="1">Save</g> %1$s', '%1$s <g id="1">speichern</g>'),
    ],
)
def test_a_right_translation_passes(langs, source, translation):
    assert findings(langs, source, translation) == []


@pytest.mark.parametrize(
    ("langs", "source", "translation", "expected"),
    [
        ("en-de", "Take 8 tablets.", "Nimm 3 Tabletten.", "critical number mt 3"),
        ("en-fa", "25 days", "۳۵ روز", "critical number mt ۳۵"),
        ("en-de", "Take three tablets.", "Nimm vier Tabletten.", "major number mt vier"),
        ("en-zh", "Wait three days.", "等五天。", "major number mt 五"),
        ("en-de", "2 billion", "2 Billionen", "critical number mt 2 Billionen"),
        ("en-zh", "1.5 million users", "15万用户", "critical number mt 15万"),
        ("en-de", "1.5 million users", "1,5 Nutzer", "critical number mt 1,5"),
        ("en-de", "Take 1,500 mg", "Nimm 1,500 mg", "major number mt 1,500"),
        ("en-es", "Take 1,500 mg", "Tome 1,500 mg", "minor number mt 1,500"),
        ("en-de", "5 of 5 done", "5 von 6 fertig", "critical number mt 6"),
        ("en-de", "at 5 a.m.", "um 17:00 Uhr", "critical number mt 17:00"),
        ("en-de", "on March 4", "am 4. Mai", "major number mt Mai"),
        ("en-de", "on October 1", "am 10. Oktober", "critical number mt 10"),
        ("en-zh", "on Sunday", "在周六", "major number mt 周六"),
        ("en-de", "on 2024-03-04", "am 03.04.2024", "major number mt 03.04.2024"),
        ("en-de", "on 03/04/2024", "am 03.04.2024", "minor number mt 03.04.2024"),
        ("en-de", "at -20 °C", "bei 20 °C", "major number mt 20"),
        ("en-de", "Wait 30 seconds.", "Bitte warten.", "major number src 30"),
        ("en-de", "I am 100% sure.", "Ich bin ganz sicher.", "minor number src 100"),
        ("en-de", "Wait.", "Warte 30 Sekunden.", "minor number mt 30"),
        ("en-de", "for £50", "für 57 €", "minor number mt 57"),
        ("en-de", "Take 5 mg", "Nimm 5 g", "critical unit mt 5 g"),
        ("en-ru", "Take 5 mg", "Примите 5 граммов", "critical unit mt 5 граммов"),
        ("en-zh", "Take 5 mg", "服用5克", "critical unit mt 5克"),
        ("en-es", "within 30 days", "en 30 meses", "critical unit mt 30 meses"),
        ("en-fr", "It costs $50", "Cela coûte 50 €", "critical unit mt 50 €"),
        ("en-de", "Bake at 180°C", "Bei 180 °F backen", "critical unit mt 180 °F"),
        ("en-de", "about 30 yards", "etwa 30 Meter", "minor unit mt 30 Meter"),
    ],
)
def test_a_wrong_translation_has_one_finding_at_the_place(langs, source, translation, expected):
    (found,) = findings(langs, source, translation)
    text = translation if found.side == "mt" else source
    assert f"{found.severity} {found.kind} {found.side} {text[found.start : found.end]}" == expected


def test_a_message_quotes_both_sides():
    (found,) = findings("en-de", "Take 8 tablets.", "Nimm 3 Tabletten.")
    assert (found.by, found.message) == ("rule", "the source has 8, and the translation 3")


@pytest.mark.parametrize(
    ("source", "translation", "kinds"),
    [
        ("about 18,000 times", "大约 18 ,   000 次", []),
        ("In 2005 , 300 came .", "2005 年 来 了 300 人 。", []),
        ("at 10 : 30 p.m.", "在 22 : 30", []),
        ("about 18,000 times", "大约 19 , 000 次", ["number"]),
    ],
)
def test_a_tokenised_number_is_one_number_or_two(source, translation, kinds):
    assert [found.kind for found in findings("en-zh", source, translation, tokenized=True)] == kinds


@given(st.decimals(0, 10**12, places=3), LOCALES)
def test_a_number_as_its_locale_writes_it_is_read_back(value, locale):
    text = plain(format_decimal(value, locale=locale, numbering_system="default"))
    (mention,) = read_mentions(text, locale)
    assert value in mention.values and (mention.start, mention.end) == (0, len(text))


@given(st.integers(11, 99), st.integers(4, 10), LOCALES)
def test_a_number_with_its_locales_scale_is_read_back(digits, exponent, locale):
    value = Decimal(digits * 10**exponent)
    text = format_compact_decimal(value, format_type="long", locale=locale, fraction_digits=2)
    (mention,) = read_mentions(plain(text), locale)
    assert value in mention.values


@given(st.integers(25, 10**9), st.integers(1, 99), LOCALES)
def test_another_value_is_found_in_every_locale(value, more, locale):
    source, translation = (
        f"x {format_decimal(n, locale=name)} x" for n, name in ((value, "en"), (value + more, locale))
    )
    assert [found.severity for found in findings(f"en-{locale}", source, translation)] == ["critical"]
