"""Check translators' files: a summary by file and language, and the worst segments with their reasons.

The exit status is 0 if the gate holds, 1 if it does not, and 2 on a mistake.
"""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO

from tqdm import tqdm

from fairseq_qe.checks.language import start_loading_identifier
from fairseq_qe.checks.rules import Rules, read_config, read_glossary
from fairseq_qe.cli import models, options
from fairseq_qe.cli.deliveries import Survey, add_delivery_options, read_delivery_options
from fairseq_qe.errors import InputError
from fairseq_qe.formats.deliveries.delivery import Delivery
from fairseq_qe.formats.deliveries.notes import Annotation
from fairseq_qe.gate.checked import CheckedSegment, json_line, review_content
from fairseq_qe.gate.checker import Checker, needs_judge
from fairseq_qe.gate.judges import ModelAndRules, RulesAlone, SegmentJudge
from fairseq_qe.gate.summary import GATES, Summary
from fairseq_qe.io.lines import can_reread, check_standard_input
from fairseq_qe.io.output import check_outputs, drop_output, open_outputs
from fairseq_qe.report.content import MAX_LINES
from fairseq_qe.report.page import report_page
from fairseq_qe.scoring.mixed_pairs import Pipelines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help="XLIFF, TMX, PO, CSV, TSV, XLSX or JSON Lines")
    add("--rules-only", action="store_true", help="load no model")
    add("--fail-on", choices=list(GATES), default="reject", help="the gate (default: %(default)s)")
    add("--format", choices=["text", "jsonl"], default="text", help="jsonl has each translated segment")
    add("--list-untranslated", action="store_true", help="let jsonl have the untranslated segments too")
    add("--worst", type=options.whole_number, default=10, metavar="N", help="show so many (default: 10)")
    add("--report", metavar="FILE", help="write an HTML page for the reviewer")
    add("--annotate", metavar="FOLDER", help="write a copy of each file, with the findings as notes")
    options.add_out(parser)
    models.add_rules(parser)
    add_delivery_options(parser)
    options.add_encodings(parser)
    models.add_model(parser)
    parser.set_defaults(mistake_status=2)


def run(args: argparse.Namespace) -> int:
    models.check_model_options(args)
    if args.rules_only and args.model:
        raise InputError("--rules-only loads no model: leave out either it or --model")
    check_standard_input(args.files)
    if not args.any_language:
        start_loading_identifier()
    deliveries = [Delivery(path, read_delivery_options(args)) for path in dict.fromkeys(args.files)]
    copies = _copy_paths(args.annotate, deliveries) if args.annotate else {}
    files = {
        delivery: Survey.of(delivery, needs_judge) for delivery in deliveries if can_reread([delivery.path])
    }
    total = sum(survey.total for survey in files.values())
    _check_report_size(args, total)

    judge, model_files = _load_judge(args, total)
    checker = Checker(judge, args.guards, args.any_language)
    for delivery, survey in files.items():
        for segment in survey.first_of_pair.values():
            judge.pair_of(segment, delivery.name)
        checker.guarded(delivery)

    paths = [args.out, args.report] if args.report else [args.out]
    inputs = [*args.files, *models.rule_files(args), *model_files]
    for copy in copies.values():
        os.makedirs(os.path.dirname(copy), exist_ok=True)
    check_outputs([*paths, *copies.values()], inputs)
    is_quiet = args.quiet or (args.format == "jsonl" and args.out == "-" and sys.stdout.isatty())
    with open_outputs(paths, inputs) as (out, *report):
        results = _Results(args, out, Summary(args.fail_on, args.worst))
        with tqdm(total=total or None, unit=" segments", disable=is_quiet or None, leave=False) as bar:
            for delivery in deliveries:
                segments = delivery if delivery in files else checker.guarded(delivery)
                judgements = results.noted(delivery.name, checker.check(delivery.name, segments), bar)
                if delivery in copies:
                    delivery.annotate(copies[delivery], judgements)
                for _ in judgements:  # Annotating leaves the last step to be taken.
                    pass
        if report:
            title = deliveries[0].name if len(deliveries) == 1 else f"{len(deliveries)} files"
            report[0].write(report_page(f"Check of {title}", review_content(results.for_report)))
        results.print_summary()
    return 1 if results.summary.failures else 0


def _load_judge(
    args: argparse.Namespace, total: int
) -> tuple[SegmentJudge, Sequence[str | os.PathLike[str]]]:
    """The judge, and the files of its models."""
    config = read_config(args.config) if args.config else None
    if args.rules_only:
        glossary = read_glossary(args.glossary) if args.glossary else None
        return RulesAlone(Rules(config, glossary, args.any_language, args.tokenized)), []
    pipelines = Pipelines(models.load_scorer(args, total, rules=True), args.langs, args.tokenized)
    return ModelAndRules(Rules(config), pipelines), pipelines.ensemble.files


def _copy_paths(folder: str, deliveries: Sequence[Delivery]) -> dict[Delivery, str]:
    """Each file goes under its own name. If two have one name, all keep the folders that tell them apart."""
    for delivery in deliveries:
        delivery.check_annotatable()
    paths = [os.path.abspath(delivery.path) for delivery in deliveries]
    names = list(map(os.path.basename, paths))
    if len(set(names)) < len(names):
        common = os.path.commonpath(list(map(os.path.dirname, paths)))
        names = [os.path.relpath(path, common) for path in paths]
    return {delivery: os.path.join(folder, name) for delivery, name in zip(deliveries, names, strict=True)}


def _check_report_size(args: argparse.Namespace, segments: int) -> None:
    if args.report and segments > MAX_LINES:
        raise InputError(
            f"{args.report}: a report takes {MAX_LINES:,} segments at most; check fewer at a time"
        )


@dataclass
class _Results:
    """Takes each checked segment to the summary, the JSON lines and the report."""

    args: argparse.Namespace
    out: IO[str]
    summary: Summary
    for_report: list[CheckedSegment] = field(default_factory=list)
    has_reader: bool = True

    def noted(self, file: str, segments: Iterable[CheckedSegment], bar: tqdm) -> Iterator[Annotation | None]:
        """Yield each segment's judgement, once it is noted."""
        checked = None
        for checked in segments:
            self.summary.add(checked)
            is_listed = checked.is_translated or self.args.list_untranslated
            if self.args.format == "jsonl" and checked.judgement and is_listed:
                self._print(json_line(checked, checked.judgement))
            if self.args.report:
                self.for_report.append(checked)
                _check_report_size(self.args, len(self.for_report))
            bar.update()
            yield checked.judgement
        if checked is None:
            self.summary.add_empty_file(file)

    def print_summary(self) -> None:
        if self.args.format == "text":
            self._print(self.summary.text(options.wants_colour(self.args.out)), flush=True)
            return
        self._print("", flush=True)
        if self.has_reader and not self.args.quiet:
            sys.stderr.write(self.summary.text(colour=False, with_worst=False))

    def _print(self, text: str, flush: bool = False) -> None:
        """If the reader has gone, as ``head`` does, the check goes on, so that its exit status is true."""
        try:
            print(text, end="", file=self.out, flush=flush)
        except BrokenPipeError:
            self.has_reader = False
            drop_output(self.out)
