"""Turning parallel text into a labelled data set, a chunk at a time.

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
from fairseq_qe.pseudo.steps import Chunk, InputRow, Planner, RowReader, label_drafts, measure_real_lines
from fairseq_qe.pseudo.text import Draft
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.segmenters import Segmenter

_CHUNK_LINES = 256
# New words are drawn from the real set, and from at most this much of the start of the input.
_LEXICON_LINES = 20_000
_LEXICON_CHARS = 5_000_000

# A function that lets the generator finish a chunk's drafts.
Rewrite = Callable[[Sequence[Draft], Random], list[Draft]]


@dataclass
class PseudoOptions:
    """What to make a data set from, and how.

    Attributes:
        files: The sources, the post-edits and, to start from them, the translations.
        segmenters: The word segmenters of the source and the target.
        like: The prefix of a real set.
        argmax: Rewrite as the paper does. Otherwise imitate ``like``.
        severe_share: The share of lines that get an error of one of ``severe_kinds``.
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
    severe_share: float
    severe_kinds: Sequence[str]
    copies: int
    seed: int
    jobs: int
    shard: Shard


def write_pseudo(settings: PseudoOptions, prefix: str) -> dict[str, Profile]:
    """Write a data set. Return the profiles of the real set, of the new lines, and of the severe errors."""
    real_files = _real_files(settings.like)
    outputs = new_data_set(prefix)
    names = [display_name(path) for path in settings.files]
    reader = RowReader(names, settings.segmenters)
    profiles = {name: Profile() for name in ("real", "pseudo", "gross")}
    with open_outputs(outputs, [*settings.files, *real_files]) as files, Workers(settings.jobs) as workers:
        total_lines = None
        if can_reread(settings.files):
            total_lines = settings.copies * sum(1 for _ in _read_rows(settings, reader))
        shard_lines = settings.shard.lines(total_lines)
        rows = _read_rows(settings, reader)
        head = _take_head(rows)
        if not head:
            raise InputError(f"{names[0]}: is empty")

        word_counts: Counter[str] = Counter()
        if real_files:
            profiles["real"], word_counts = _measure_real_set(settings, real_files, workers)
        if not settings.argmax:
            for counts in workers.map(reader.count_words, in_chunks(head, _CHUNK_LINES)):
                word_counts.update(counts)
        rewrite = _load_rewriter(settings, word_counts, head)

        planner = Planner(reader, profiles["real"].shares(), settings.severe_share, settings.severe_kinds)
        plans = workers.map(planner, _chunks(settings, chain(head, rows), profiles["real"], shard_lines))
        # A shard may start in the middle of a chunk.
        first_chunk, skipped = divmod(shard_lines.start, _CHUNK_LINES)
        drafts = (
            rewrite(plan, Random(f"{settings.seed} words {number}"))
            for number, plan in enumerate(plans, first_chunk)
        )
        labelled = chain.from_iterable(workers.map(label_drafts, drafts))
        lines = islice(labelled, skipped, skipped + len(shard_lines))
        for line in tqdm(lines, total=len(shard_lines) if total_lines else None, unit=" lines", disable=None):
            write_row(files, line.cells)
            profiles["gross" if line.is_severe else "pseudo"].add(line.edits, line.pe_length)
    return profiles


def _real_files(prefix: str | None) -> list[str]:
    """Return the paths of a real set's translations and post-edits, or none if there is no such set."""
    if not prefix:
        return []
    paths = []
    for name in (f"{prefix}.mt", f"{prefix}.pe"):
        path = find_file(name)
        if not path:
            raise InputError(f"{name}: no such file; --like needs a set's translations and post-edits")
        paths.append(path)
    return paths


def _measure_real_set(
    settings: PseudoOptions, paths: Sequence[str], workers: Workers
) -> tuple[Profile, Counter[str]]:
    """Return a real set's error profile, and the counts of the words in its translations."""
    profile = Profile()
    word_counts: Counter[str] = Counter()
    pairs = PostEditFiles(paths, [settings.encodings.of()] * 2, settings.guards)
    for measured in workers.map(measure_real_lines, in_chunks(pairs, _CHUNK_LINES)):
        for edits, pe_length, mt_words in measured:
            if pe_length:
                profile.add(edits, pe_length)
            word_counts.update(mt_words)
    if not profile.lines:
        raise InputError(f"{paths[1]}: is empty")
    return profile, word_counts


def _read_rows(settings: PseudoOptions, reader: RowReader) -> Iterator[InputRow]:
    """Yield the input's numbered rows, after the guards have checked the first ones."""
    roles = ("src", "pe", "mt")[: len(settings.files)]
    rows = read_aligned(settings.files, [settings.encodings.of(role) for role in roles])
    first_rows = list(islice(rows, SAMPLE_LINES))
    tokenized = settings.segmenters[1].name == "whitespace"
    for column, name in enumerate(reader.names[1:], 1):
        guards = Guards(settings.langs, [reader.names[0], name], tokenized, enabled=settings.guards)
        guards.checked((row[0], row[column]) for row in first_rows)
    for row in enumerate(chain(first_rows, rows), 1):
        reader.check_lengths(row)
        yield row


def _take_head(rows: Iterator[InputRow]) -> list[InputRow]:
    """Take from the iterator the first rows, from which new words are drawn."""
    head = []
    characters = 0
    for number, texts in rows:
        head.append((number, texts))
        characters += sum(map(len, texts))
        if len(head) >= _LEXICON_LINES or characters >= _LEXICON_CHARS:
            break
    return head


def _load_rewriter(settings: PseudoOptions, word_counts: Counter[str], head: Sequence[InputRow]) -> Rewrite:
    """Load the generator, check that it can read the text, and return the function that rewrites with it."""
    from fairseq_qe.pseudo.argmax import ArgmaxRewriter  # These load torch, so the input is checked first.
    from fairseq_qe.pseudo.generator import Generator
    from fairseq_qe.pseudo.sampling import WordSampler

    generator = Generator(settings.generator, settings.device)
    names = [display_name(path) for path in settings.files[:2]]
    vocabulary: list[Callable[[str], bool]] = [lambda _: True, generator.codec.knows]  # It reads no source.
    guards = Guards(
        settings.langs, names, vocabularies=[vocabulary], enabled=settings.guards, any_language=True
    )
    guards.checked(texts[:2] for _, texts in head)
    if settings.argmax:
        return ArgmaxRewriter(generator)
    return WordSampler(generator, word_counts, settings.temperature)


def _chunks(
    settings: PseudoOptions, rows: Iterable[InputRow], real: Profile, shard_lines: range
) -> Iterator[Chunk]:
    """Yield the chunks that hold the shard's lines, each with real lines to imitate.

    Each chunk's real lines are spread evenly over the range of HTER, so that even few lines match it.
    """
    repeated = (row for row in rows for _ in range(settings.copies))
    for number, chunk, _ in chunks_with(shard_lines, in_chunks(repeated, _CHUNK_LINES)):
        random = Random(f"{settings.seed} models {number}")
        quantiles = [(rank + random.random()) / len(chunk) for rank in range(len(chunk))]
        real_lines = [] if settings.argmax else real.at_quantiles(quantiles)
        yield Chunk(f"{settings.seed} edits {number}", chunk, real_lines)
