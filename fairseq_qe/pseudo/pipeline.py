"""From parallel text to a labelled data set, a chunk at a time.

Workers plan and label; this process runs the generator. Each chunk has a seed of its own, so the result
does not depend on the number of workers or shards.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from random import Random

from tqdm import tqdm

from fairseq_qe.checks.guards import SAMPLE_LINES, Guards
from fairseq_qe.errors import InputError
from fairseq_qe.io.chunks import in_chunks
from fairseq_qe.io.encodings import Encodings
from fairseq_qe.io.lines import can_reread, display_name, find_file, read_aligned
from fairseq_qe.io.output import open_outputs, write_row
from fairseq_qe.io.shards import Shard, chunks_with
from fairseq_qe.io.workers import Workers
from fairseq_qe.labels.writer import PostEditFiles, new_data_set
from fairseq_qe.pseudo.profile import Profile
from fairseq_qe.pseudo.steps import Chunk, InputRow, Planner, RowReader, label, measure
from fairseq_qe.pseudo.text import Draft
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.segmenters import Segmenter

_CHUNK_LINES = 256
# New words are drawn from the start of the input, and from the real set.
_LEXICON_LINES, _LEXICON_CHARS = 20_000, 5_000_000

Rewrite = Callable[[Sequence[Draft], Random], list[Draft]]


@dataclass
class PseudoOptions:
    """What to make a data set from, and how.

    Attributes:
        files: The sources, the post-edits and, to start from them, the translations.
        segmenters: Of the source and the target.
        like: The prefix of a real set.
        argmax: Rewrite as the paper does. Otherwise imitate ``like``.
        gross: The share of lines that get one of ``gross_kinds``.
    """

    langs: LanguagePair
    files: Sequence[str]
    segmenters: Sequence[Segmenter]
    encodings: Encodings
    guards: bool
    generator: str
    device: str
    like: str | None
    argmax: bool
    temperature: float
    gross: float
    gross_kinds: Sequence[str]
    copies: int
    seed: int
    jobs: int
    shard: Shard


def write_pseudo(settings: PseudoOptions, prefix: str) -> dict[str, Profile]:
    """Write a data set. Return the profiles of the real set, of the new lines, and of the gross errors."""
    real_files, outputs = _real_files(settings.like), new_data_set(prefix)
    names = [display_name(path) for path in settings.files]
    reader = RowReader(names, settings.segmenters)
    profiles = {name: Profile() for name in ("real", "pseudo", "gross")}
    with open_outputs(outputs, [*settings.files, *real_files]) as files, Workers(settings.jobs) as workers:
        total = sum(1 for _ in _rows(settings, reader)) if can_reread(settings.files) else None
        wanted = settings.shard.lines(total and total * settings.copies)
        rows, words = _rows(settings, reader), Counter[str]()
        head = _head(rows)
        if not head:
            raise InputError(f"{names[0]}: is empty")
        if real_files:
            pairs = in_chunks(
                PostEditFiles(real_files, [settings.encodings.of()] * 2, settings.guards), _CHUNK_LINES
            )
            for edits, length, mt in chain.from_iterable(workers.map(measure, pairs)):
                if length:
                    profiles["real"].add(edits, length)
                words.update(mt)
            if not profiles["real"].lines:
                raise InputError(f"{real_files[1]}: is empty")
        if not settings.argmax:
            for counts in workers.map(reader.count_words, in_chunks(head, _CHUNK_LINES)):
                words.update(counts)
        rewrite = _rewriter(settings, words, head)
        planner = Planner(reader, profiles["real"].shares(), settings.gross, settings.gross_kinds)
        plans = workers.map(planner, _chunks(settings, chain(head, rows), profiles["real"], wanted))
        first, skipped = divmod(wanted.start, _CHUNK_LINES)
        drafts = (rewrite(plan, Random(f"{settings.seed} words {n}")) for n, plan in enumerate(plans, first))
        lines = islice(chain.from_iterable(workers.map(label, drafts)), skipped, skipped + len(wanted))
        for line in tqdm(lines, total=total and len(wanted), unit=" lines", disable=None):
            write_row(files, line.cells)
            profiles["gross" if line.gross else "pseudo"].add(line.edits, line.words)
    return profiles


def _real_files(prefix: str | None) -> list[str]:
    paths = [f"{prefix}.{suffix}" for suffix in ("mt", "pe") if prefix]
    for path in paths:
        if not find_file(path):
            raise InputError(f"{path}: no such file; --like needs a set's translations and post-edits")
    return [find_file(path) or path for path in paths]


def _rows(settings: PseudoOptions, reader: RowReader) -> Iterator[InputRow]:
    roles = ("src", "pe", "mt")[: len(settings.files)]
    rows = read_aligned(settings.files, list(map(settings.encodings.of, roles)))
    first = list(islice(rows, SAMPLE_LINES))
    for column, name in enumerate(reader.names[1:], 1):
        tokenized = settings.segmenters[1].name == "whitespace"
        guards = Guards(settings.langs, [reader.names[0], name], tokenized, enabled=settings.guards)
        guards.checked((row[0], row[column]) for row in first)
    for row in enumerate(chain(first, rows), 1):
        reader.check(row)
        yield row


def _head(rows: Iterator[InputRow]) -> list[InputRow]:
    head, size = [], 0
    for row in rows:
        head.append(row)
        size += sum(map(len, row[1]))
        if len(head) >= _LEXICON_LINES or size >= _LEXICON_CHARS:
            break
    return head


def _rewriter(settings: PseudoOptions, words: Counter[str], head: Sequence[InputRow]) -> Rewrite:
    from fairseq_qe.pseudo.argmax import Rewriter  # These load torch, so the input is checked first.
    from fairseq_qe.pseudo.generator import Generator
    from fairseq_qe.pseudo.sampling import Sampler

    generator = Generator(settings.generator, settings.device)
    names = [display_name(path) for path in settings.files[:2]]
    vocabulary: list[Callable[[str], bool]] = [lambda _: True, generator.codec.knows]  # It reads no source.
    guards = Guards(
        settings.langs, names, vocabularies=[vocabulary], enabled=settings.guards, any_language=True
    )
    guards.checked(row[:2] for _, row in head)
    return Rewriter(generator) if settings.argmax else Sampler(generator, words, settings.temperature)


def _chunks(
    settings: PseudoOptions, rows: Iterable[InputRow], real: Profile, wanted: range
) -> Iterator[Chunk]:
    """Each chunk's real lines are spread evenly over the range of HTER, so that few lines match it too."""
    repeated = (row for row in rows for _ in range(settings.copies))
    for number, chunk, _ in chunks_with(wanted, in_chunks(repeated, _CHUNK_LINES)):
        random = Random(f"{settings.seed} models {number}")
        quantiles = [(rank + random.random()) / len(chunk) for rank in range(len(chunk))]
        models = [] if settings.argmax else real.at_quantiles(quantiles)
        yield Chunk(f"{settings.seed} edits {number}", chunk, models)
