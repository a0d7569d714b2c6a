"""Reading a glossary, and holding a translation to it."""

import pytest
from openpyxl import Workbook

from fairseq_qe import InputError
from fairseq_qe.checks.rules import Rules, read_glossary
from fairseq_qe.formats.segment import Segment
from fairseq_qe.text.languages import LanguagePair

ROWS = [
    ["en", "de", "status"],
    ["invoice", "Rechnung", ""],
    ["invoice", "Faktura", "forbidden"],
    ["Smart Sync", "", "do-not-translate"],
]
CSV = "".join(",".join(row) + "\n" for row in ROWS)
TBX_2 = """<!DOCTYPE martif SYSTEM "TBXcoreStructV02.dtd"><martif><text><body>
<termEntry><langSet xml:lang="en-US"><tig><term>invoice</term></tig></langSet>
<langSet xml:lang="de"><tig><term>Rechnung</term></tig><ntig><termGrp><term>Faktura</term>
<termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></termGrp></ntig>
</langSet></termEntry>
<termEntry><descrip type="translatable">no</descrip>
<langSet xml:lang="en-US"><tig><term>Smart Sync</term></tig></langSet></termEntry></body></text></martif>"""
TBX_3 = """<tbx xmlns="urn:iso:std:iso:30042:ed-2" xmlns:min="http://www.tbxinfo.net/ns/min"><text><body>
<conceptEntry><langSec xml:lang="en"><termSec><term>invoice</term></termSec></langSec>
<langSec xml:lang="de"><termSec><term>Rechnung</term></termSec><termSec><term>Faktura</term>
<min:administrativeStatus>supersededTerm-admn-sts</min:administrativeStatus></termSec>
</langSec></conceptEntry>
<conceptEntry><langSec xml:lang="en"><termSec><term>Smart Sync</term></termSec></langSec>
<langSec xml:lang="de"><termSec><term>Smart Sync</term></termSec></langSec></conceptEntry>
</body></text></tbx>"""


def glossary(tmp_path, content, name="terms.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_glossary(tmp_path / name)


def messages(terms, source, translation, langs="en-de"):
    found = Rules(glossary=terms, any_language=True).find(
        Segment(source, translation), LanguagePair.parse(langs)
    )
    return [one.message for one in found]


def assert_is_the_sample(terms):
    source = "Smart Sync sends invoices."
    assert messages(terms, source, "Smart Sync sendet Rechnungen.") == []
    assert messages(terms, source, "Smart Sync sendet Briefe.") == [
        'the glossary translates "invoice" as "Rechnung"'
    ]
    assert messages(terms, source, "Der Abgleich sendet Fakturen.") == [
        'the glossary forbids "Fakturen"; for "invoice" it has "Rechnung"',
        '"Smart Sync" must not be translated',
    ]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("terms.csv", CSV),
        ("terms.csv", "\ufeffOur terms;;\r\n;;\r\n" + CSV.replace(",", ";").replace("\n", "\r\n")),
        ("terms.txt", CSV.replace(",", "\t").encode("utf-16")),
        ("terms.csv", CSV.replace("en,de,status", "English,German,Status")),
        ("terms.csv", CSV.replace("en,de", "source,target")),
        ("terms.csv", "id,en-US,de-DE,forbidden,dnt\n1,invoice,Rechnung,Faktura,\n2,Smart Sync,,,yes\n"),
        ("terms.csv", "".join(",".join(reversed(row)) + "\n" for row in [*ROWS, ROWS[0]])),
        ("terms.tbx", TBX_2),
        ("terms.tbx", TBX_3),
    ],
    ids=range(9),
)
def test_every_form_of_a_glossary_reads_alike(tmp_path, name, content):
    assert_is_the_sample(glossary(tmp_path, content, name))


def test_a_workbook_reads_like_a_csv(tmp_path):
    book = Workbook()
    book.active.append(["About these terms"])
    sheet = book.create_sheet()
    for row in [["Our terms"], [], *ROWS]:
        sheet.append(row)
    book.save(tmp_path / "terms.xlsx")
    assert_is_the_sample(read_glossary(tmp_path / "terms.xlsx"))


@pytest.mark.parametrize(
    ("langs", "entry", "source", "right", "wrong"),
    [
        ("en-de", "account,Konto", "Your accounts", "Ihre Benutzerkonten", "Ihre Zugänge"),
        ("en-de", "book,Buch", "Your books", "Ihre Bücher", "Ihre Hefte"),
        ("en-de", "sign in,anmelden", "Sign in", "Melden Sie sich an", "Einloggen"),
        ("en-ru", "user account,учётная запись", "No user account", "Нет учетной записи", "Нет аккаунта"),
        ("en-pl", "folder,folder|katalog", "In the folder", "W katalogu", "W teczce"),
        ("en-fr", "policy,règle", "All policies", "Toutes les règles", "Toutes les lois"),
        ("en-zh", "invoice,发票", "Send the invoice", "发送发票", "发送账单"),
        ("en-ja", "save,保存する", "Save it", "保存してください", "セーブして"),
        ("en-ko", "file,파일", "Open the file", "파일을 여세요", "문서를 여세요"),
        ("en-ar", "file,الملف", "Your files", "ملفاتك", "مستنداتك"),
        ("zh-en", "发票,invoice", "发送发票", "Send invoices", "Send bills"),
        ("ru-en", "папка,folder", "В папках", "In folders", "In directories"),
    ],
)
def test_a_term_may_be_inflected(tmp_path, langs, entry, source, right, wrong):
    terms = glossary(tmp_path, f"source,target\n{entry}\n")
    assert (len(messages(terms, source, right, langs)), len(messages(terms, source, wrong, langs))) == (0, 1)


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("A card", "Eine Karte"),
        ("Do it", "Mach es"),
        ("The car park", "Der Parkplatz"),
        ("Hi {car}", "Hallo {car}"),
    ],
)
def test_a_term_is_not_found_in_other_words(tmp_path, source, translation):
    terms = glossary(tmp_path, "en,de\ncar,Auto\ncar park,Parkplatz\nIT,EDV\n")
    assert messages(terms, source, translation) == []


def test_a_term_without_a_source_is_always_forbidden(tmp_path):
    terms = glossary(tmp_path, "en,de,status\n,Handy,forbidden\n")
    assert messages(terms, "Call me", "Ruf mein Handy an") == ['the glossary forbids "Handy"']


def test_a_glossary_of_other_languages_is_named_once(tmp_path, caplog):
    terms = glossary(tmp_path, "en,de\ninvoice,Rechnung\n")
    assert [messages(terms, "The invoice", "La facture", "en-fr") for _ in range(2)] == [[], []]
    assert caplog.text.count("has no terms for en-fr, only in de, en") == 1


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("terms.csv", "invoice,Rechnung\n", "has no header"),
        ("terms.csv", "en,de\n", "has no terms"),
        ("terms.csv", "en,de,status\na,b,maybe\n", "row 2: there is no status 'maybe'"),
        ("terms.csv", "en,de\na,b,c\n", "row 2: has more cells than the header"),
        ("terms.csv", 'en,de\na,"b\nc,d\n', "line 3: unexpected end of data"),
        ("terms.csv", "en,de\nsize,Größe\n".encode("cp1252"), "line 2: not utf-8 text; save it as UTF-8"),
        ("terms.xlsx", CSV, "is not an XLSX workbook"),
        ("terms.tbx", TBX_2[:200], "is not well-formed XML"),
        ("terms.doc", CSV, "must end in one of"),
    ],
    ids=range(9),
)
def test_a_mistake_is_one_line(tmp_path, name, content, problem):
    with pytest.raises(InputError, match=rf"^\S+{name}.*{problem}.*$"):
        glossary(tmp_path, content, name)


def test_an_entity_is_not_read_from_another_file(tmp_path):
    (tmp_path / "other").write_text("secret")
    doctype = f'<!DOCTYPE martif [<!ENTITY e SYSTEM "{tmp_path}/other">]>'
    terms = glossary(
        tmp_path, doctype + TBX_2.split(">", 1)[1].replace("Rechnung", "Rechnung&e;"), "terms.tbx"
    )
    assert "Rechnung" in str(terms.entries) and "secret" not in str(terms.entries)
