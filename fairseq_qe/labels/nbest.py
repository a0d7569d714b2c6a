"""Candidate translations and their references to a data set for a reranker."""

from collections.abc import Iterable, Sequence
from functools import partial

from fairseq_qe.labels.layout import format_tags
from fairseq_qe.labels.post_edits import MAX_WORDS, edit_tags, hter
from fairseq_qe.text.candidates import Candidates
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.markers import untokenized
from fairseq_qe.text.segmenters import load_segmenter
from fairseq_qe.text.workers import Workers, in_chunks

SUFFIXES = ("src", "mt", "pe", "hter", "tags")
_SOURCES_AT_ONCE = 50

# One source's lines, each with a cell for each of SUFFIXES.
Lines = list[tuple[str, ...]]


def label_candidates(
    groups: Iterable[Candidates],
    langs: LanguagePair,
    segmenters: Sequence[str],
    copies: float,
    workers: Workers,
) -> Iterable[Lines]:
    """Each distinct candidate, labelled against the nearest reference.

    An evenly spaced share ``copies`` of the sources also get themselves as a candidate. A source has no lines
    if it or its references are empty, and text that is too long for TER is left out.
    """
    with_copies = (
        group._replace(texts=[*group.texts, group.source])
        if int((i + 1) * copies) > int(i * copies)
        else group
        for i, group in enumerate(groups)
    )
    chunks = workers.map(partial(_label_chunk, langs, segmenters), in_chunks(with_copies, _SOURCES_AT_ONCE))
    return (lines for chunk in chunks for lines in chunk)


def _label_chunk(langs: LanguagePair, segmenters: Sequence[str], groups: Sequence[Candidates]) -> list[Lines]:
    def cut(side: int, text: str) -> tuple[str, ...]:
        return tuple(load_segmenter(segmenters[side], langs[side])(untokenized(text, segmenters[side])))

    results = []
    for group in groups:
        source, lines = " ".join(cut(0, group.source)), Lines()
        references = [words for text in group.references if 0 < len(words := cut(1, text)) <= MAX_WORDS]
        for words in dict.fromkeys(cut(1, text) for text in group.texts) if source and references else ():
            if len(words) <= MAX_WORDS:
                score, nearest = min((hter(words, reference), reference) for reference in references)
                tags = format_tags(*edit_tags(words, nearest))
                lines.append((source, " ".join(words), " ".join(nearest), f"{score:.6f}", tags))
        results.append(lines)
    return results
