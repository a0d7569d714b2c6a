"""Rules judge a line without a model. Each is a function from a segment to what is wrong with it."""

from fairseq_qe.checks.glossary.entries import Glossary
from fairseq_qe.checks.glossary.files import read_glossary
from fairseq_qe.checks.rules.config import RuleConfig, finding_id, read_config
from fairseq_qe.checks.rules.consistency import Consistency
from fairseq_qe.checks.rules.rule_set import RULES, Rules, find_faults
from fairseq_qe.checks.rules.whole_line import BLANK, EMPTY, LANGUAGE, UNTRANSLATED

__all__ = [
    "BLANK",
    "EMPTY",
    "LANGUAGE",
    "RULES",
    "UNTRANSLATED",
    "Consistency",
    "Glossary",
    "RuleConfig",
    "Rules",
    "find_faults",
    "finding_id",
    "read_config",
    "read_glossary",
]
