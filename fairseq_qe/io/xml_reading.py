"""Reading XML an element at a time, in bounded memory. Nothing is fetched, and no entity is expanded."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from lxml import etree

from fairseq_qe.errors import InputError

type XmlElement = etree._Element
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# So much may be in memory at once. An XLIFF file's header can hold the whole original document.
MAX_STRETCH_BYTES = 50_000_000
_MAX_PROLOG_BYTES = 1_000_000
_PROLOG_STEP = 64


def local_name(element: XmlElement) -> str:
    """The name without its namespace. Comments and the like have none."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


class XmlStream:
    """An XML file, given as blocks of bytes.

    Attributes:
        root: The root element with its attributes, but not its content.
        namespace: The root's, in braces, or nothing.
    """

    def __init__(self, blocks: Iterable[bytes], name: str) -> None:
        self.name = name
        self._blocks = iter(blocks)
        self.root = self._read_root()
        self.namespace: str = self.root.tag.removesuffix(local_name(self.root))

    def elements(self, name: str) -> Iterator[XmlElement]:
        """Yield each element of this name in the root's namespace.

        Its ancestors have their attributes. It is dropped when the next is asked for, with all before it.
        """
        tag, held = self.namespace + name, 0
        parser = _parser(events=["end"], tag=tag, huge_tree=True)
        for block in chain(self._blocks, [b""]):
            self._feed(parser, block)
            held += len(block)
            for _, element in parser.read_events():
                if next(element.iterancestors(tag), None) is not None:
                    raise InputError(f"{self.name}, line {element.sourceline}: a <{name}> is inside another")
                yield element
                _drop_all_before(element)
                held = 0
            if held > MAX_STRETCH_BYTES:
                raise InputError(
                    f"{self.name}: has more than the limit of {MAX_STRETCH_BYTES // 10**6} MB "
                    f"in or before one <{name}>"
                )

    def _read_root(self) -> XmlElement:
        """Read in small steps, so that a file with entities is refused before any is used."""
        parser, start = _parser(events=["start"]), b""
        for block in self._blocks:
            start += block
            for offset in range(0, len(block), _PROLOG_STEP):
                self._feed(parser, block[offset : offset + _PROLOG_STEP])
                for _, root in parser.read_events():
                    self._refuse_entities(root)
                    self._blocks = chain([start], self._blocks)
                    return root
            if len(start) > _MAX_PROLOG_BYTES:
                break
        raise InputError(f"{self.name}, line 1: {'has no XML element at its start' if start else 'is empty'}")

    def _refuse_entities(self, root: XmlElement) -> None:
        declarations = root.getroottree().docinfo.internalDTD
        if declarations is not None and (entities := declarations.entities()):
            raise InputError(
                f"{self.name}, line {root.sourceline}: its DOCTYPE declares the entity {entities[0].name!r}, "
                "and entities are never expanded; write the text in their place"
            )

    def _feed(self, parser: etree.XMLPullParser, block: bytes) -> None:
        """An empty block is the end of the file."""
        try:
            if block:
                parser.feed(block)
            else:
                parser.close()
        except etree.XMLSyntaxError as error:
            if not parser.feed_error_log.filter_from_errors():
                raise InputError(f"{self.name}, line {error.lineno}: not well-formed XML") from None
        # The log also has errors that lxml does not raise, such as an unknown entity.
        for fault in parser.feed_error_log.filter_from_errors():
            # Some tools give a namespace a name that is no URI, which does no harm.
            if fault.type != etree.ErrorTypes.WAR_NS_URI:
                cause = " ".join(fault.message.split())
                raise InputError(f"{self.name}, line {fault.line}: not well-formed XML: {cause}")


def _parser(**options: Any) -> etree.XMLPullParser:
    return etree.XMLPullParser(
        resolve_entities=False, load_dtd=False, no_network=True, collect_ids=False, **options
    )


def _drop_all_before(element: XmlElement) -> None:
    element.clear(keep_tail=True)
    while (parent := element.getparent()) is not None:
        while element.getprevious() is not None:
            del parent[0]
        element = parent
