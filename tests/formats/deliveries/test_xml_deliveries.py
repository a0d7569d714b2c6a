"""XLIFF and TMX."""

import gzip

import pytest
from delivery_files import WRONG, annotated, read, saved, texts, tmx, tuv, xliff1, xliff2
from lxml import etree

from fairseq_qe import InputError
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.io import verbatim, xml_reading
from fairseq_qe.text.languages import LanguagePair

NOTE = """reject, quality 41.5. critical number at 'Ja': not "8" &amp; &lt;3&gt;, 好"""
UNIT = '<trans-unit id="a"><source>Yes</source><target>Ja</target></trans-unit>'


def mark(mid, text):
    return f'<mrk mtype="seg" mid="{mid}">{text}</mrk>'


def summary(path, **options):
    return [(segment.id, *segment.texts, segment.translatable) for segment in read(path, **options)]


def test_xliff_1_units(tmp_path):
    units = f"""{UNIT}
    <trans-unit id="b"><source>No</source><alt-trans><target>Nein</target></alt-trans></trans-unit>
    <group translate="no"><trans-unit id="c"><source>ACME</source><target> </target></trans-unit>
      <trans-unit id="d" translate="yes"><source>Up</source><target>Auf</target></trans-unit></group>
    <trans-unit id="e" mq:locked="locked"><source>On</source><target>An</target></trans-unit>
    <trans-unit id="f"><source/></trans-unit>"""
    path = saved(tmp_path / "a.xlf", xliff1(units))
    assert summary(path) == [
        ("a", "Yes", "Ja", True),
        ("b", "No", "", True),
        ("c", "ACME", "", False),
        ("d", "Up", "Auf", True),
        ("e", "On", "An", False),
    ]
    assert [(segment.line, str(segment.langs)) for segment in read(path)[:2]] == [(3, "en-de"), (4, "en-de")]


def test_trados_segments_are_matched_by_their_markers(tmp_path):
    changed = '<mrk mtype="x-sdl-deleted">Drei</mrk><mrk mtype="x-sdl-added">Zwei</mrk>'
    unit = f"""<trans-unit id="u"><source>One. Two. Six.</source>
    <seg-source><g id="1">{mark(1, "One.")} {mark("2_x0020_a", "Two.")}</g>{mark(3, "Six.")}</seg-source>
    <target><g id="1">{mark("2_x0020_a", changed)} {mark(1, "Eins.")}</g></target>
    <sdl:seg-defs><sdl:seg id="1" conf="Draft"/><sdl:seg id="2 a" locked="true"/></sdl:seg-defs>
    </trans-unit>"""
    path = saved(tmp_path / "a.sdlxliff", xliff1(unit))
    assert summary(path) == [
        ("u/1", "One.", "Eins.", True),
        ("u/2 a", "Two.", "Zwei", False),
        ("u/3", "Six.", "", True),
    ]
    assert read(path)[0].other_columns == (("state", "Draft"),)


@pytest.mark.parametrize("target", ["X Y", f"{mark(1, 'X')} Y", f"{mark(1, 'X')} {mark(9, 'Y')}"])
def test_a_unit_whose_markers_do_not_match_is_read_whole(tmp_path, target):
    segmented = f"<seg-source>{mark(1, 'A')} {mark(2, 'B')}</seg-source>"
    unit = f'<trans-unit id="u"><source>A B</source>{segmented}<target>{target}</target></trans-unit>'
    assert summary(saved(tmp_path / "a.xlf", xliff1(unit))) == [("u", "A B", "X Y", True)]


@pytest.mark.parametrize(
    ("xml", "text"),
    [
        ('a <g id="1" ctype="bold">b<x id="2" xid="9"/></g>', 'a <g id="1">b<x id="2"/></g>'),
        ('<bpt id="1">&lt;b></bpt>a<ept id="1">&lt;/b></ept>', '<bpt id="1"/>a<ept id="1"/>'),
        ('<ph id="1">&lt;img alt="<sub>A cat</sub>"></ph>', '<ph id="1"/>'),
        ('<x id="a-very-long-name"/><ph>{0}</ph><ph/>', '<x id="t1"/><ph id="t2"/><ph/>'),
        ('<x id="locked7" xid="lockTU_1"/>', '<x id="locked"/>'),
        ('<mrk mtype="term">a</mrk><!-- b --> &amp; <![CDATA[<c>]]>', "a & <c>"),
        ('a<mrk mtype="x-mq-tc" mq:tctype="del">b</mrk>', "a"),
    ],
)
def test_inline_tags_are_short(tmp_path, xml, text):
    unit = f"<trans-unit><source>{xml}</source><target>{xml}</target></trans-unit>"
    assert texts(saved(tmp_path / "a.xlf", xliff1(unit))) == [(text, text)]


def test_long_ids_of_tags_keep_their_difference(tmp_path):
    first, second = '<x id="first_name"/>', '<x id="family_name"/>'
    unit = f"<trans-unit><source>{first}{second}</source><target>{second}</target></trans-unit>"
    assert texts(saved(tmp_path / "a.xlf", xliff1(unit))) == [('<x id="t1"/><x id="t2"/>', '<x id="t2"/>')]


def test_xliff_2_segments(tmp_path):
    units = """<unit id="u"><segment id="s"><source><pc id="1">A<cp hex="7"/></pc></source>
    <target><sc id="2"/><sm id="m"/>B<em startRef="m"/><ec startRef="2"/></target></segment>
    <ignorable><source> </source></ignorable><segment><source>C</source></segment></unit>
    <group translate="no"><unit id="v"><segment><source>D</source></segment></unit></group>"""
    assert summary(saved(tmp_path / "a.xlf", xliff2(units))) == [
        ("u/s", '<pc id="1">A\a</pc>', '<sc id="2"/>B<ec id="2"/>', True),
        ("u/2", "C", "", True),
        ("v", "D", "", False),
    ]


@pytest.mark.parametrize(
    ("stated", "given", "expected"),
    [
        ('source-language="en-US" target-language="ko-KO"', None, ("en-US", "ko")),
        ('source-language="en" target-language=""', None, None),
        ('source-language="en" xmlns:odd="not a URI"', LanguagePair("fr", "de"), ("en", "de")),
    ],
)
def test_the_users_languages_stand_in_for_missing_ones(tmp_path, stated, given, expected):
    (segment,) = read(saved(tmp_path / "a.xlf", xliff1(UNIT, stated)), langs=given)
    assert segment.langs == expected


def test_tmx_gives_a_segment_for_each_other_language(tmp_path):
    bold = '<bpt i="{0}" x="1">&lt;b></bpt>{1}<ept i="{0}">&lt;/b></ept>'.format
    units = f"""<tu tuid="a">{tuv("de", bold(5, "Ja"))}{tuv("EN-US", bold(2, "Yes"))}{tuv("fr", "Oui")}</tu>
    <tu srclang="de">{tuv("en", "No")}{tuv("de", "Nein")}</tu>
    <tu>{tuv("en", "Up")}</tu><tu>{tuv("de", "An")}</tu>"""
    segments = read(saved(tmp_path / "a.tmx.gz", gzip.compress(tmx(units).encode())))
    yes = '<bpt id="1"/>Yes<ept id="1"/>'
    assert [(segment.id, segment.langs, *segment.texts) for segment in segments] == [
        ("a", ("EN-US", "de"), yes, '<bpt id="1"/>Ja<ept id="1"/>'),
        ("a", ("EN-US", "fr"), yes, "Oui"),
        ("2", ("de", "en"), "Nein", "No"),
        ("3", None, "Up", ""),
        ("4", ("en", "de"), "", "An"),
    ]


def test_the_user_chooses_the_source_of_a_tmx_that_names_none(tmp_path):
    path = saved(tmp_path / "a.tmx", tmx(f"<tu>{tuv('de', 'Ja')}{tuv('en', 'Yes')}</tu>", "*all*"))
    assert texts(path) == [("Ja", "Yes")]
    assert texts(path, langs=LanguagePair("en", "de")) == [("Yes", "Ja")]


SEGMENT = "<segment><source>Yes</source><target>Ja</target></segment>"


@pytest.mark.parametrize(
    ("template", "note"),
    [
        (
            xliff1(UNIT.replace("</target>", "</target>@<note>Mine</note>")),
            f'<note from="fairseq-qe">fairseq-qe: {NOTE}</note>',
        ),
        (
            xliff2(f'<unit id="u"><x:notes xmlns:x="urn:x"/>@<originalData/>{SEGMENT}</unit>'),
            f'<notes><note category="fairseq-qe">fairseq-qe: {NOTE}</note></notes>',
        ),
        (
            xliff2(f'<unit id="u"><notes><note>Mine</note>@</notes>{SEGMENT}</unit>'),
            f'<note category="fairseq-qe">fairseq-qe: {NOTE}</note>',
        ),
        (
            tmx(f"<!-- <tu> --><tu/><tu a='>'>@{tuv('en', 'Yes')}{tuv('de', 'Ja')}</tu >"),
            f"<note>fairseq-qe: {NOTE}</note>",
        ),
        (
            '<x:xliff xmlns:x="urn:x" version="1.2"><x:trans-unit><x:source>Yes</x:source>'
            "<x:target>Ja</x:target>@</x:trans-unit></x:xliff>",
            f'<x:note from="fairseq-qe">fairseq-qe: {NOTE}</x:note>',
        ),
    ],
    ids=range(5),
)
def test_a_note_lies_where_the_format_has_its_notes(tmp_path, template, note):
    path = saved(tmp_path / "a.xml", template.replace("@", ""))
    copy = annotated(path, [WRONG])
    assert copy.read_text() == template.replace("@", note)
    assert annotated(copy, [Annotation("pass", 90)]).read_bytes() == path.read_bytes()


def test_notes_say_which_segment_of_a_unit_they_mean(tmp_path):
    path = saved(tmp_path / "a.tmx", tmx(f"<tu>{tuv('en', 'Yes')}{tuv('fr', 'Oui')}{tuv('de', 'Ja')}</tu>"))
    notes = etree.parse(annotated(path, [None, Annotation("review")])).iter("note")
    assert [note.text for note in notes] == ["fairseq-qe: [de] review."]


def test_too_few_annotations_leave_no_copy(tmp_path):
    path = saved(tmp_path / "a.xlf", xliff1(UNIT * 2))
    with pytest.raises(InputError, match="line 3: has more segments than were judged"):
        annotated(path, [WRONG])
    assert list(tmp_path.iterdir()) == [path]


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: is empty"),
        ("src,mt\n", "line 1: not well-formed XML"),
        (xliff1(UNIT)[:-10], "line 4: not well-formed XML"),
        (xliff1(UNIT) + "<more/>", "line 5: not well-formed XML"),
        (xliff1(UNIT.replace("Ja", "J & a")), "line [34]: not well-formed XML"),
        (xliff1(UNIT.replace("Ja", "&nbsp;")), "line 3: not well-formed XML: Entity 'nbsp'"),
        ('<!DOCTYPE xliff SYSTEM "a.dtd">' + xliff1(UNIT.replace("Ja", "&own;")), "line 3: .*&own;"),
        ('<!DOCTYPE xliff [<!ENTITY a SYSTEM "a.dtd">]>' + xliff1(UNIT.replace("Ja", "&a;")), "entity 'a'"),
        (f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{LAUGHS}]><tmx>&e12;</tmx>', "line 1: .*entit"),
        (f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{LAUGHS}]><tmx a="&e12;"/>', "line 1: .*entit"),
        ("\n<martif/>", "line 2: is a TBX glossary"),
        ("<html/>", "root element is <html>"),
        (xliff1("<trans-unit/>"), "line 3: a segment has no <source>"),
        (xliff1(UNIT.replace("<target>", "<target/><target>")), "line 3: a second <target>"),
        (xliff1(f"<trans-unit>{UNIT}</trans-unit>"), "line 3: a <trans-unit> is inside another"),
        (xliff1(UNIT.replace("Ja", "a" * 100_001)), "line 3: longer than the limit"),
        (xliff1(UNIT.replace("Ja", "<g>" * 200 + "</g>" * 200)), "line 3: tags are nested deeper"),
        (xliff1(UNIT.replace("Ja", '<cp hex="zz"/>')), "line 3: .* is not a character"),
    ],
    ids=range(18),
)
def test_mistakes_in_xml(tmp_path, monkeypatch, text, message):
    monkeypatch.chdir(tmp_path)
    saved(tmp_path / "a.dtd", '<!ENTITY own "never read">')
    with pytest.raises(InputError, match=rf"^\S*a\.xlf, .*{message}") as error:
        read(saved(tmp_path / "a.xlf", text))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("name", ["a.tmx", "a.po"])
def test_a_file_past_the_size_limit_is_not_read(tmp_path, name):
    with open(tmp_path / name, "wb") as file:
        file.truncate(verbatim.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit of 2,000 MB"):
        read(tmp_path / name)


def test_only_what_is_held_at_once_counts_against_the_memory_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(xml_reading, "MAX_STRETCH_BYTES", 100_000)
    assert len(read(saved(tmp_path / "a.xlf", xliff1(UNIT * 4000)))) == 4000
    with pytest.raises(InputError, match="in or before one <trans-unit>"):
        read(saved(tmp_path / "a.xlf", xliff1("<group/>" * 40_000 + UNIT)))


def test_units_that_were_read_are_dropped():
    stream = xml_reading.XmlStream([xliff1(f"<group>{UNIT}</group>" * 50).encode()], "a")
    before = [len(unit.xpath("preceding::*")) for unit in stream.elements("trans-unit")]
    assert len(before) == 50 and max(before) <= 2
