"""A line's labels for each of its subwords, for a model that reads the line as written."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fairseq_qe.formats.findings import SEVERITIES
from fairseq_qe.formats.span_labels import KINDS, OMISSION, SPAN_COLUMNS, LabelledSpan
from fairseq_qe.formats.wmt_layout import LabelledLine
from fairseq_qe.outputs import GAPS, MT_ERRORS, MT_WORDS, OUTPUTS, SIDES, SOURCE_ERRORS, SOURCE_WORDS, Level
from fairseq_qe.text.segmenters import word_offsets
from fairseq_qe.tokens.text_codec import Offsets, Pieces

Labels = NDArray[np.float32]
# A soft label's kind of error means something only where an error is at least so likely.
_KIND_KNOWN_FROM = 0.2


def subword_labels(line: LabelledLine, pieces: Mapping[str, Pieces]) -> dict[str, Labels]:
    """Return the labels of each output that has a value for each subword or gap. NaN is an unknown label.

    Tags that the line lacks are told from its error spans, as far as those tell them.
    """
    labels = _from_soft_labels(line, pieces)
    if line.errors is not None:
        labels |= _from_errors(line.errors, pieces["src"], pieces["mt"])
    for name, tags in line.tags.items():
        output = OUTPUTS[name]
        side = pieces[output.side]
        words = word_offsets(side.text, line.words(output.side) or [])
        if output.level is Level.GAP:
            gaps = side.gaps_around(words)
            labels[name] = np.zeros(len(side.ids) + 1, np.float32)
            labels[name][gaps[(gaps >= 0) & np.array(tags)]] = 1
        else:
            labels[name] = _inside([word for word, is_bad in zip(words, tags, strict=True) if is_bad], side)
    return labels


def word_labels(line: LabelledLine) -> dict[str, ArrayLike]:
    """Return the labels of each word and gap, for a model that reads the words between whitespace."""
    if not line.soft:
        return dict(line.tags)
    words = {}
    for side, text in zip(SIDES, line.texts, strict=True):
        starts, ends = np.array(word_offsets(text or "", line.words(side) or []), np.int64).reshape(-1, 2).T
        words[str(side)] = Pieces(text or "", [0] * len(starts), starts, ends)
    return {**_from_soft_labels(line, words), **line.tags}


def _from_soft_labels(line: LabelledLine, pieces: Mapping[str, Pieces]) -> dict[str, Labels]:
    """Each subword gets the mean of the stretches that it overlaps, or NaN if it overlaps none."""
    labels = {}
    for name, rows in line.soft.stretches.items() if line.soft else ():
        level, side = OUTPUTS[name].level, pieces[OUTPUTS[name].side]
        if level is Level.GAP:
            labels[name] = np.zeros(len(side.ids) + 1, np.float32)
            for place, _, probability in rows:
                labels[name][np.searchsorted(side.ends, place, side="right")] = probability
            continue
        sums = np.zeros((len(side.ids), len(SPAN_COLUMNS) if level is Level.SPAN else 1), np.float32)
        counts = np.zeros((len(side.ids), 1), np.float32)
        for row, first, end in zip(
            rows, *side.covering([(int(row[0]), int(row[1])) for row in rows]), strict=True
        ):
            sums[first:end] += row[2:]
            counts[first:end] += 1
        means = np.divide(sums, counts, out=np.full_like(sums, np.nan), where=counts > 0)
        if level is Level.SPAN:
            means[means[:, 0] < _KIND_KNOWN_FROM, len(SEVERITIES) :] = np.nan
        labels[name] = means.reshape((-1, len(SPAN_COLUMNS)) if level is Level.SPAN else -1)
    return labels


def _from_errors(errors: Sequence[LabelledSpan], src: Pieces, mt: Pieces) -> dict[str, Labels]:
    in_mt = _span_columns([span for span in errors if span.side == "mt" and not span.is_gap], mt)
    return {
        MT_ERRORS.name: in_mt,
        SOURCE_ERRORS.name: _span_columns([span for span in errors if span.side == "src"], src),
        MT_WORDS.name: in_mt[:, 0],
        GAPS.name: _gap_tags(errors, mt),
        SOURCE_WORDS.name: _source_tags(errors, src),
    }


def _span_columns(spans: Sequence[LabelledSpan], side: Pieces) -> Labels:
    """For each subword, the share of raters who found it in an error of each severity or worse, and its kind.

    The kind is known only inside an error. If one error has no place, nothing is known outside the others.
    """
    severities = np.zeros((len(side.ids), len(SEVERITIES)), np.float32)
    kinds = np.zeros((len(side.ids), len(KINDS)), np.float32)
    placed = [span for span in spans if not span.is_unplaced]
    firsts, ends = side.covering([(span.start, span.end) for span in placed])
    for span, first, end in zip(placed, firsts, ends, strict=True):
        severities[first:end, : SEVERITIES.index(span.severity) + 1] += span.share
        if span.kind:
            kinds[first:end, KINDS.index(span.kind)] += span.share
    if len(placed) < len(spans):
        severities[severities[:, 0] == 0] = np.nan
    totals = kinds.sum(axis=1, keepdims=True)
    kind_shares = np.divide(kinds, totals, out=np.full_like(kinds, np.nan), where=totals > 0)
    return np.hstack([severities.clip(max=1), kind_shares]).reshape(-1, len(SPAN_COLUMNS))


def _gap_tags(errors: Sequence[LabelledSpan], mt: Pieces) -> Labels:
    gaps = [span for span in errors if span.is_gap]
    has_omission = any(span.side == "src" or span.kind == OMISSION for span in errors)
    tags = np.full(len(mt.ids) + 1, np.nan if has_omission and not gaps else 0, np.float32)
    for span in gaps:
        tags[np.searchsorted(mt.ends, span.start, side="right")] += span.share
    return tags.clip(max=1)


def _source_tags(errors: Sequence[LabelledSpan], src: Pieces) -> Labels:
    """The tags are known if each error that changes the meaning says which source words it is about."""
    stretches = []
    for span in errors:
        if span.side == "src" and not span.is_unplaced:
            stretches.append((span.start, span.end))
        elif span.source:
            stretches.append(span.source)
        elif not span.is_gap and span.kind not in ("addition", "grammar", "style"):
            return np.full(len(src.ids), np.nan, np.float32)
    return _inside(stretches, src)


def _inside(stretches: Sequence[Offsets], side: Pieces) -> Labels:
    """1 for each subword that is in one of the stretches, and 0 for the others."""
    labels = np.zeros(len(side.ids), np.float32)
    for first, end in zip(*side.covering(stretches), strict=True):
        labels[first:end] = 1
    return labels
