"""The options that name candidate translations, and reading them."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from sacrebleu.metrics import BLEU

from fairseq_qe.checks.guards import Guards
from fairseq_qe.cli import options
from fairseq_qe.errors import InputError
from fairseq_qe.formats.candidates import Candidates
from fairseq_qe.formats.generate_logs import read_logs
from fairseq_qe.io.encodings import Encodings
from fairseq_qe.io.lines import count_aligned, display_name, read_aligned
from fairseq_qe.text.detokenising import without_subwords


class CandidateFiles(NamedTuple):
    """The candidates that a command was given.

    Attributes:
        total: The number of sources, or ``None`` from a pipe.
        names: What an error calls the sources and the candidates.
        systems: The names of the files of candidates, if each has one translation of every source.
        files: All the files that are read.
    """

    groups: Iterable[Candidates]
    total: int | None
    names: list[str]
    systems: list[str]
    files: list[str]

    def checked(self, guards: Guards) -> Iterator[Candidates]:
        """Check the first sources now, and return all of them."""
        return guards.checked_candidates(self.groups, self.systems)


def add_candidates(parser: argparse.ArgumentParser, references: str) -> None:
    add = partial(parser.add_argument, nargs="+", action="extend", default=[], metavar="FILE")
    parser.add_argument("--src", metavar="FILE", help="sources, one a line (default: a log's S- lines)")
    add("--candidates", help="their translations: a file for each system or checkpoint")
    add("--log", help="or the output of fairseq-generate or fairseq-interactive; several are pooled")
    add("--ref", help=references)
    parser.add_argument(
        "--post-process",
        choices=["subword_nmt", "sentencepiece"],
        help="undoes subwords in the candidates or the log",
    )
    options.add_encodings(parser, "src", "mt", "ref")


def add_bleu_tokenizer(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bleu-tokenizer",
        choices=list(BLEU.TOKENIZERS),
        metavar="NAME",
        help="sacreBLEU's (default: one that suits the language)",
    )


def read_candidates(args: argparse.Namespace) -> CandidateFiles:
    if bool(args.candidates) == bool(args.log):
        raise InputError("give either --candidates or --log")
    if args.candidates and not args.src:
        raise InputError("--candidates needs their sources, as --src")
    encodings = options.read_encodings(args)
    if args.log:
        groups = read_logs(args.log, args.src, args.ref, encodings, args.guards)
        logs = ", ".join(map(display_name, args.log))
        names = [display_name(args.src) if args.src else f"the sources in {logs}", logs]
        given = CandidateFiles(
            groups, len(groups), names, [], list(filter(None, [args.src, *args.log, *args.ref]))
        )
    else:
        given = read_systems(args.src, args.candidates, args.ref, encodings)
    if args.post_process:
        return given._replace(groups=map(partial(_without_subwords, args), given.groups))
    return given


def read_systems(
    source: str | None, systems: Sequence[str], references: Sequence[str], encodings: Encodings
) -> CandidateFiles:
    """Aligned files: the sources, if there are any, each system's translations, and the references."""
    by_role = {"src": [source] if source else [], "mt": systems, "ref": references}
    paths = [path for files in by_role.values() for path in files]
    of_paths = [
        encoding for role, files in by_role.items() for encoding in encodings.of_each(role, len(files))
    ]
    rows = (row if source else ("", *row) for row in read_aligned(paths, of_paths))
    groups = (Candidates(line, rest[: len(systems)], None, rest[len(systems) :]) for line, *rest in rows)
    names = list(map(display_name, systems))
    return CandidateFiles(
        groups, count_aligned(paths, of_paths), [display_name(source or ""), ", ".join(names)], names, paths
    )


def _without_subwords(args: argparse.Namespace, group: Candidates) -> Candidates:
    texts = [without_subwords(text, args.post_process) for text in group.texts]
    source = group.source if args.src else without_subwords(group.source, args.post_process)
    return group._replace(source=source, texts=texts)
