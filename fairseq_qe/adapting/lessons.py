"""The training set for adapting: what the post-edits teach, and what the model must not forget."""

import math
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from fairseq_qe.formats.segment import Segment
from fairseq_qe.formats.soft_labels import SoftLabels
from fairseq_qe.labels.post_edits import EditTags, check_words, edit_tags, hter
from fairseq_qe.outputs import GAPS, HTER, MT_WORDS, QUALITY
from fairseq_qe.scoring.pipeline import Pipeline
from fairseq_qe.scoring.teaching import predict_soft_labels, tag_stretches

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.2, 500
# For each so many post-edits, the model is reminded of its own view of one, and of a damaged copy of it.
_LINES_PER_REMINDER = 5
_DIGIT = re.compile("[0-9]")


class PostEdit(NamedTuple):
    """A segment, its translation after a person has corrected it, and the labels that follow from that."""

    segment: Segment
    corrected: str
    hter: float
    tags: EditTags


def label_post_edits(
    pipeline: Pipeline, segments: Sequence[Segment], corrected: Sequence[str], names: Sequence[str]
) -> list[PostEdit]:
    """Label each distinct line that has all three texts. ``names`` are the MT's and post-edits' files."""
    cut = pipeline.segmenters[1]
    post_edits = {}
    for segment, text in zip(segments, corrected, strict=True):
        if all(map(str.strip, (*segment.texts, text))) and (*segment.texts, text) not in post_edits:
            words = [list(cut(segment.translation)), list(cut(text))]
            for name, own in zip(names, words, strict=True):
                check_words(own, name, segment.line)
            post_edits[(*segment.texts, text)] = PostEdit(segment, text, hter(*words), edit_tags(*words))
    return list(post_edits.values())


def hold_out(post_edits: Sequence[PostEdit]) -> tuple[list[PostEdit], list[PostEdit]]:
    """Return the lines to learn from, and those to judge the result by. No source is in both."""
    sources = sorted({line.segment.source for line in post_edits})
    count = min(math.ceil(_HELD_OUT_SHARE * len(sources)), _MOST_HELD_OUT)
    held = set(random.Random(1).sample(sources, count))
    training = [line for line in post_edits if line.segment.source not in held]
    return training, [line for line in post_edits if line.segment.source in held]


def lessons(pipeline: Pipeline, post_edits: Sequence[PostEdit]) -> Iterator[tuple[Segment, SoftLabels]]:
    """Yield the training lines. What a post-edit does not tell, the model's own predictions do."""
    if pipeline.ensemble.members[0].spec.model != "qe_judge":  # The others are trained on tokenised text.
        post_edits = [_as_words(pipeline, line) for line in post_edits]
        options = replace(pipeline.options, segmenters=(None, None))
        pipeline = Pipeline(pipeline.ensemble, pipeline.pair, True, options)
    segments = [line.segment for line in post_edits]
    predictions = predict_soft_labels(pipeline, segments)
    for post_edit, line, labels in zip(post_edits, pipeline.cut(segments), predictions, strict=True):
        labels.scores[HTER.name] = post_edit.hter
        labels.stretches[MT_WORDS.name] = tag_stretches(MT_WORDS.name, line, post_edit.tags.words)
        labels.stretches[GAPS.name] = tag_stretches(GAPS.name, line, post_edit.tags.gaps)
        if QUALITY.name in labels.scores:
            # Halfway to the share of words that were kept. Not all the way: one edit can be critical.
            kept = QUALITY.top * (1 - post_edit.hter)
            labels.scores[QUALITY.name] = math.sqrt(labels.scores[QUALITY.name] * kept)
        yield post_edit.segment, labels
    reminders = list(_reminders(post_edits))
    for segment, labels in zip(reminders, predict_soft_labels(pipeline, reminders), strict=True):
        # These follow the new post-editors' habits now, so the model's earlier view would contradict them.
        labels.scores.pop(HTER.name, None)
        for output in (MT_WORDS, GAPS):
            labels.stretches.pop(output.name, None)
        yield segment, labels


def _as_words(pipeline: Pipeline, line: PostEdit) -> PostEdit:
    cut_source, cut = pipeline.segmenters
    segment = Segment(" ".join(cut_source(line.segment.source)), " ".join(cut(line.segment.translation)))
    return line._replace(segment=segment, corrected=" ".join(cut(line.corrected)))


def _reminders(post_edits: Sequence[PostEdit]) -> Iterator[Segment]:
    """Yield right lines, each with a broken one. Post-edited data has few of either."""
    for index in range(0, len(post_edits), _LINES_PER_REMINDER):
        source, right = post_edits[index].segment.source, post_edits[index].corrected
        broken = [right[: len(right) // 2 + 1], post_edits[index - 1].corrected, source]
        other_number = _DIGIT.sub(lambda digit: str(int(digit[0]) % 9 + 1), right, count=1)
        yield Segment(source, right)
        yield Segment(source, other_number if other_number != right else broken[index % len(broken)])
