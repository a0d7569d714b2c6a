"""The config file, which turns rules off, changes their severities and silences single findings."""

import re
import tomllib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b

from fairseq_qe.errors import InputError
from fairseq_qe.formats.findings import SEVERITIES, Finding, Severity
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.lines import FilePath, display_name, read_lines

KINDS = (
    *("empty", "untranslated", "language", "number", "unit"),
    *("placeholder", "markup", "url", "glossary", "inconsistent"),
)
_KEYS = ("off", "ignore", "severity")
_FINDING_ID = re.compile(r"\S+-[0-9a-f]{10}")


def finding_id(segment: Segment, found: Finding) -> str:
    """A name such as ``number-1f0c93ab52``. It lasts while the two texts do, wherever the segment moves."""
    facts = "\0".join([*segment.texts, found.side, str(found.start), str(found.end)])
    return f"{found.kind}-{blake2b(facts.encode(errors='replace'), digest_size=5).hexdigest()}"


@dataclass(frozen=True)
class RuleConfig:
    """A user's changes to the rules.

    Attributes:
        off: The kinds that are not checked.
        ignore: The ids of findings that are not reported.
        severity: By kind, the severity of all its findings.
    """

    off: frozenset[str] = frozenset()
    ignore: frozenset[str] = frozenset()
    severity: Mapping[str, Severity] = field(default_factory=dict)

    def apply(self, segment: Segment, findings: Iterable[Finding]) -> list[Finding]:
        """The findings that are not silenced, with the severities that the user chose."""
        return [
            found._replace(severity=self.severity.get(found.kind, found.severity))
            for found in findings
            if found.kind not in self.off and not (self.ignore and finding_id(segment, found) in self.ignore)
        ]


def read_config(path: FilePath) -> RuleConfig:
    name = display_name(path)
    try:
        settings = tomllib.loads("\n".join(read_lines(path)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{name}: is not TOML: {error}") from None
    _check_names(settings, _KEYS, f"{name}: there is no setting")
    off, ignore = (_strings(settings.get(key, []), name, key) for key in ("off", "ignore"))
    _check_names(off, KINDS, f"{name}, off: there is no rule")
    for text in ignore:
        if not _FINDING_ID.fullmatch(text):
            raise InputError(f"{name}, ignore: {text!r} is not a finding's id, such as number-1f0c93ab52")
    severity = settings.get("severity", {})
    if not isinstance(severity, dict):
        raise InputError(f'{name}, severity: expected a table: [severity], and under it url = "minor"')
    if misplaced := [key for key in severity if key in _KEYS]:
        raise InputError(f"{name}: move {misplaced[0]} above the line [severity]")
    _check_names(severity, KINDS, f"{name}, severity: there is no rule")
    for kind, value in severity.items():
        _check_names([value], SEVERITIES, f"{name}, severity.{kind}: there is no severity")
    return RuleConfig(frozenset(off), frozenset(ignore), severity)


def _strings(value: object, name: str, key: str) -> list[str]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise InputError(f'{name}, {key}: expected a list of strings, as in {key} = ["..."]')
    return value


def _check_names(given: Iterable[object], known: Collection[str], problem: str) -> None:
    for item in given:
        if item not in known:
            raise InputError(f"{problem} {item!r}; choose from {', '.join(known)}")
