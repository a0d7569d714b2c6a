"""The one way from a segment to its estimate, for every command, the hook and the Python API.

Segment --> guards on the file --> words --> backends --> rules on the line --> Estimate
"""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

from fairseq_qe.checks.guards import Guards
from fairseq_qe.checks.rules import LANGUAGE, RULES, find_faults
from fairseq_qe.errors import InputError, MissingOutputError
from fairseq_qe.formats.estimate import Estimate, Tags, WordPair, WordTags
from fairseq_qe.formats.segment import Segment
from fairseq_qe.io.chunks import in_text_chunks
from fairseq_qe.outputs import OUTPUTS, Level
from fairseq_qe.scoring.backend import Backend, SavedSteps
from fairseq_qe.scoring.ensemble import Ensemble, MemberPredictions
from fairseq_qe.text.languages import LanguagePair, base_language
from fairseq_qe.text.segmenters import choose_segmenters, word_offsets

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PipelineOptions:
    """How a user wants text to be read, whatever its languages.

    Attributes:
        segmenters: The names of the source's and the translation's, where they replace the model's.
        guards: Refuse a whole file that is the wrong kind of text.
        any_language: Do not check which language the text is in.
    """

    segmenters: Sequence[str | None] = (None, None)
    guards: bool = True
    any_language: bool = False


class Pipeline:
    """Judges the segments of one language pair, which every model must know.

    Attributes:
        segmenters: The source's and the translation's. All models read the words of the first one's.
    """

    def __init__(
        self, ensemble: Ensemble, langs: str | None, tokenized: bool, options: PipelineOptions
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
        self._rules = [kind for kind in RULES if not (kind == LANGUAGE and options.any_language)]

    def choose_outputs(self, wanted: Sequence[str] | None) -> list[str]:
        """The wanted outputs, or else all that the models have, in the usual order."""
        known = list(self.ensemble.weights)
        for name in wanted or ():
            if name not in known:
                raise MissingOutputError(f"the model has no output {name!r}, only {', '.join(known)}")
        return [name for name in known if not wanted or name in wanted]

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

    def words(self, segments: Iterable[Segment]) -> list[WordPair]:
        """Each segment's words. A text that comes several times, as a shared source does, is cut once."""
        cut_source, cut_translation = map(cache, self.segmenters)
        return [
            WordPair(list(cut_source(segment.source)), list(cut_translation(segment.translation)))
            for segment in segments
        ]

    def estimate(
        self,
        segments: Sequence[Segment],
        outputs: Sequence[str],
        rules: bool = False,
        saved: SavedSteps | None = None,
    ) -> list[Estimate]:
        """An estimate for each segment, with these outputs.

        Args:
            rules: Also run the rules, for the estimates' ``findings``.
            saved: Where finished batches are kept, and looked for.
        """
        words = self.words(segments)
        predictions = self.ensemble.predict(words, outputs, saved)
        estimates = list(map(self._combine, segments, words, predictions))
        if rules:
            for segment, estimate in zip(segments, estimates, strict=True):
                estimate.findings = find_faults(segment, self.pair, self._rules)
        return estimates

    def _combine(self, segment: Segment, words: WordPair, predictions: MemberPredictions) -> Estimate:
        values: dict[str, float | Tags] = {}
        spreads = {}
        for name, members in predictions.items():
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
                text = segment.source if output.side == "src" else segment.translation
                own = getattr(words, output.side)
                values[name] = WordTags(tags, mean, own, word_offsets(text, own))
        return Estimate(values, words, spreads)


def _choose_pair(langs: str | None, members: Sequence[Backend]) -> LanguagePair:
    """The pair that the user named, or else the first model's only one.

    Each model must be able to read it.
    """
    trained = list(members[0].spec.segmenters)
    if langs is None and len(trained) > 1:
        raise InputError(f"name the language pair: the model was trained on {', '.join(trained)}")
    if langs is None:
        pair = LanguagePair.from_name(trained[0])
    elif isinstance(langs, str) and langs in trained:  # A model may have been trained with codes of its own.
        pair = LanguagePair.from_name(langs)
    else:
        pair = LanguagePair.parse(langs)
    for member in members:
        if not member.spec.trained_pair(pair):
            _check_untrained_pair(pair, member)
    return pair


def _check_untrained_pair(pair: LanguagePair, member: Backend) -> None:
    problem = f"{member.path}: was trained on {', '.join(member.spec.segmenters)}, not {pair}"
    known = set(map(base_language, member.spec.other_languages))
    if not known:
        raise InputError(problem)
    if unknown := [language for language in pair.base() if language not in known]:
        raise InputError(
            f"{problem}, and cannot read {' or '.join(unknown)}; give a QE model that was trained on it"
        )
    _warn_once(f"{problem}. It knows both languages, but expect its scores to be less reliable")


@cache
def _warn_once(text: str) -> None:
    logger.warning(text)
