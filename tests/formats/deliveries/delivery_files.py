"""Reading and annotating the files that the tests write."""

from fairseq_qe.formats.deliveries.delivery import Delivery
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.formats.deliveries.options import DeliveryOptions
from fairseq_qe.formats.findings import Finding

WRONG = Annotation("reject", 41.54, [Finding("mt", 0, 2, "critical", "number", "rule", 'not "8" & <3>, 好')])


def saved(path, content, encoding="utf-8"):
    path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return path


def read(path, **options):
    return list(Delivery(path, DeliveryOptions(**options)))


def texts(path, **options):
    return [segment.texts for segment in read(path, **options)]


def annotated(path, annotations, **options):
    out = path.with_name(f"copy-{path.name}")
    Delivery(path, DeliveryOptions(**options)).annotate(out, annotations)
    return out


def xliff1(units, languages='source-language="en" target-language="de"'):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff" '
        'xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0">\n'
        f"<file {languages}><body>\n{units}\n</body></file></xliff>\n"
    )


def xliff2(units):
    return (
        '<xliff version="2.1" xmlns="urn:oasis:names:tc:xliff:document:2.0" srcLang="en" trgLang="de">\n'
        f'<file id="f">\n{units}\n</file></xliff>\n'
    )


def tmx(units, source="en"):
    return f'<tmx version="1.4"><header srclang="{source}"/>\n<body>\n{units}\n</body></tmx>\n'


def tuv(language, text):
    return f'<tuv xml:lang="{language}"><seg>{text}</seg></tuv>'
