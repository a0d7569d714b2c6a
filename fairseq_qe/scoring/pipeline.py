"""The one way from a segment to its estimate, for every command, the hook and the Python API.

Segment --> guards on the file --> words --> backends --> rules on the line --> Estimate
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from typing import Any

from fairseq_qe.checks.guards import Guards
from fairseq_qe.checks.rules import BLANK, EMPTY, LANGUAGE, RULES, Glossary, RuleConfig, Rules
from fairseq_qe.errors import InputError
from fairseq_qe.formats.estimate import Estimate, OutputValue, Tags, WordPair, WordTags
from fairseq_qe.formats.findings import Finding
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.chunks import in_text_chunks
from fairseq_qe.outputs import (
    ERRORS,
    OUTPUTS,
    QUALITY,
    SIDES,
    VERDICT,
    Level,
    chosen_outputs,
    is_span,
)
from fairseq_qe.scoring.backend import Backend, SavedSteps, WordedLine
from fairseq_qe.scoring.ensemble import Ensemble, MemberPredictions
from fairseq_qe.scoring.error_spans import find_spans
from fairseq_qe.scoring.verdicts import USUAL_LIMITS, lowered_quality, verdict_of
from fairseq_qe.text.languages import CACHED_LANGUAGES, LanguagePair, base_language
from fairseq_qe.text.segmenters import choose_segmenters, word_offsets

logger = logging.getLogger(__name__)

# Filtering and reranking go by these rules, whatever the score.
_WHOLE_LINE_RULES = (EMPTY, BLANK, LANGUAGE)
_PAIRS_LISTED = 10


@dataclass(frozen=True)
class PipelineOptions:
    """How a user wants text to be read, whatever its languages.

    Attributes:
        segmenters: The names of the source's and the translation's, where they replace the model's.
        guards: Refuse a whole file that is the wrong kind of text.
        any_language: Do not check which language the text is in.
        glossary: The terms that a translation must use, or must not.
        config: Turns rules off, changes their severities, and silences single findings.
    """

    segmenters: Sequence[str | None] = (None, None)
    guards: bool = True
    any_language: bool = False
    glossary: Glossary | None = None
    config: RuleConfig = field(default_factory=RuleConfig)


class Pipeline:
    """Judges the segments of one language pair, which every model must know.

    Attributes:
        segmenters: The source's and the translation's. All models read the words of the first one's.
    """

    def __init__(
        self, ensemble: Ensemble, langs: str | LanguagePair | None, tokenized: bool, options: PipelineOptions
    ) -> None:
        self.ensemble, self.tokenized, self.options = ensemble, tokenized, options
        spec = ensemble.members[0].spec
        self.pair = _choose_pair(langs, ensemble.members)
        trained = spec.trained_pair(self.pair)
        stored = spec.segmenters[trained] if trained else None
        self.segmenters = choose_segmenters(
            self.pair, options.segmenters, tokenized, stored, spec.segmenter_models
        )
        self.thresholds = ensemble.thresholds_for(self.pair)
        self._verdict_limits = USUAL_LIMITS | ensemble.verdict_limits
        self._all_rules = Rules(options.config, options.glossary, options.any_language, tokenized)
        others_off = replace(options.config, off=options.config.off.union(RULES.keys() - _WHOLE_LINE_RULES))
        self._whole_line_rules = Rules(others_off, None, options.any_language, tokenized)

    def choose_outputs(self, wanted: Sequence[str] | None) -> list[str]:
        """The wanted outputs, or else all that the models have, in the usual order."""
        return chosen_outputs(self.ensemble.weights, wanted)

    def guards(self, names: Sequence[str]) -> Guards:
        """The guards for this pair and these models. ``names`` are what an error calls the two sides."""
        vocabularies = [
            [partial(member.knows, 0), partial(member.knows, 1)] for member in self.ensemble.members
        ]
        return Guards(
            self.pair,
            names,
            self.tokenized,
            vocabularies,
            enabled=self.options.guards,
            any_language=self.options.any_language,
        )

    def chunks(self, segments: Iterable[Segment]) -> Iterator[list[Segment]]:
        """The segments in the lists that :meth:`estimate` should be given."""
        return in_text_chunks(segments, lambda segment: segment.texts)

    def cut(self, segments: Iterable[Segment]) -> list[WordedLine]:
        """Each segment with its words. A text that comes several times is cut once."""
        cut_source, cut_translation = map(cache, self.segmenters)
        lines = []
        for segment in segments:
            words = WordPair(list(cut_source(segment.source)), list(cut_translation(segment.translation)))
            lines.append(WordedLine(segment.texts, words, self.tokenized))
        return lines

    def estimate(
        self,
        segments: Sequence[Segment],
        outputs: Sequence[str],
        rules: bool = False,
        saved: SavedSteps | None = None,
        found: Sequence[Sequence[Finding]] = (),
    ) -> list[Estimate]:
        """An estimate for each segment, with these outputs.

        Args:
            rules: Run the rules on empty lines and on the language, for the estimates' ``findings``. For
                quality and errors, all rules run in any case.
            saved: Where finished batches are kept, and looked for.
            found: For each segment, what was found by comparing it with others.
        """
        rule_set = self._rules_for(outputs, rules)
        lines = self.cut(segments)
        predictions = self.ensemble.predict(lines, outputs, saved)
        estimates = []
        for index, (segment, line, own) in enumerate(zip(segments, lines, predictions, strict=True)):
            findings = rule_set.find(segment, self.pair) if rule_set else []
            findings += found[index] if found else []
            values, spreads = self._combine(line, own)
            judgement = self._judge(segment, own, values.pop(QUALITY.name, None), findings)
            estimates.append(Estimate(judgement | values, line.words, spreads, findings))
        return estimates

    def _rules_for(self, outputs: Sequence[str], wanted: bool) -> Rules | None:
        """Only the rules whose findings will be read."""
        if QUALITY.name in outputs or any(map(is_span, outputs)):
            return self._all_rules
        if self.options.glossary:
            raise InputError(
                f"a glossary has a say in quality and errors, and none in {', '.join(outputs)}; "
                "use a model that has them, or check --rules-only"
            )
        return self._whole_line_rules if wanted else None

    def _judge(
        self, segment: Segment, predictions: MemberPredictions, quality: float | None, findings: list[Finding]
    ) -> dict[str, OutputValue]:
        """The line's quality, verdict and errors, as far as they are wanted. The rules have a say in each."""
        by_rules = [finding for finding in findings if finding.kind != BLANK]
        errors = list(by_rules)
        for name in filter(is_span, predictions):
            side, probabilities = OUTPUTS[name].side, self.ensemble.mean(name, predictions[name])
            spans = find_spans(side, segment.texts[SIDES.index(side)], probabilities, self.thresholds[name])
            spans = RuleConfig(ignore=self.options.config.ignore).apply(segment, spans)
            errors += [span for span in spans if not any(rule.covers(span) for rule in by_rules)]
        has_all_spans = all(name in predictions for name in self.ensemble.weights if is_span(name))
        judgement: dict[str, OutputValue] = {}
        if quality is not None:
            judgement[QUALITY.name] = quality = lowered_quality(quality, by_rules)
            if has_all_spans:
                judgement[VERDICT] = verdict_of(errors, quality, self._verdict_limits)
        if VERDICT in judgement or any(map(is_span, predictions)):
            judgement[ERRORS] = sorted(errors)
        return judgement

    def _combine(
        self, line: WordedLine, predictions: MemberPredictions
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The members' mean of each score and each kind of tag, and their spreads."""
        values: dict[str, float | Tags] = {}
        spreads = {}
        for name, members in predictions.items():
            if is_span(name):
                continue
            output = OUTPUTS[name]
            mean, spread = self.ensemble.combine(name, members)
            if spread is not None:
                spreads[name] = spread
            if output.level is Level.LINE:
                values[name] = mean
                continue
            tags = ["BAD" if p_bad >= self.thresholds[name] else "OK" for p_bad in mean]
            if output.level is Level.GAP:
                values[name] = Tags(tags, mean)
            else:
                side = SIDES.index(output.side)
                values[name] = WordTags(
                    tags, mean, line.words[side], word_offsets(line.texts[side], line.words[side])
                )
        return values, spreads


def _choose_pair(langs: str | LanguagePair | None, members: Sequence[Backend]) -> LanguagePair:
    """The pair that the user named, or else the first model's only one.

    Each model must be able to read it.
    """
    trained = list(members[0].spec.segmenters)
    if langs is None and len(trained) > 1:
        raise InputError(f"name the language pair: the model was trained on {_listed(trained)}")
    if langs is None:
        pair = LanguagePair.from_name(trained[0])
    elif isinstance(langs, LanguagePair):
        pair = langs
    elif isinstance(langs, str) and langs in trained:  # A model may have been trained with codes of its own.
        pair = LanguagePair.from_name(langs)
    else:
        pair = LanguagePair.parse(langs)
    for member in members:
        if not member.spec.trained_pair(pair):
            _check_untrained_pair(pair, member)
    return pair


def _check_untrained_pair(pair: LanguagePair, member: Backend) -> None:
    problem = f"{member.path}: was trained on {_listed(list(member.spec.segmenters))}, not {pair}"
    known = set(map(base_language, member.spec.other_languages))
    if not known:
        raise InputError(problem)
    if unknown := [language for language in pair.base() if language not in known]:
        raise InputError(
            f"{problem}, and cannot read {' or '.join(unknown)}; give a QE model that was trained on it"
        )
    _warn_once(f"{problem}. It knows both languages, but expect its scores to be less reliable")


def _listed(pairs: Sequence[str]) -> str:
    return ", ".join(pairs) if len(pairs) <= _PAIRS_LISTED else f"{len(pairs)} pairs"


@lru_cache(maxsize=CACHED_LANGUAGES)
def _warn_once(text: str) -> None:
    logger.warning(text)
