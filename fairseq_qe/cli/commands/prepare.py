"""Cut raw parallel text into words and subwords, and binarise it with fairseq-preprocess.

The folder that results serves the translation and qe_predictor tasks.
"""

import argparse
import os
import re
import tempfile
from itertools import product

from fairseq_qe.cli import options
from fairseq_qe.cli.process import run_command
from fairseq_qe.corpus.prepared_folder import CorpusOptions, write_subword_corpus
from fairseq_qe.errors import InputError
from fairseq_qe.formats.wmt_layout import text_files
from fairseq_qe.io.output import new_folder
from fairseq_qe.text.languages import LanguagePair
from fairseq_qe.text.segmenters import choose_segmenters
from fairseq_qe.tokens.subwords import SENTENCEPIECE, SUBWORD_NMT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, count = parser.add_argument, options.positive_int
    add("-l", "--langs", required=True, metavar="SRC-TGT", help="language pair, such as en-zh")
    add("--train", required=True, nargs="+", metavar="PREFIX", help="reads PREFIX.SRC and PREFIX.TGT")
    add("--valid", required=True, nargs="+", metavar="PREFIX")
    add("--test", nargs="+", metavar="PREFIX")
    add(
        "--split",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "PREFIX"),
        help="another set, for --gen-subset NAME",
    )
    add("-o", "--out", required=True, metavar="FOLDER", help="a new folder")
    add("--qe-train", nargs="+", default=[], metavar="PREFIX", help="QE data that the vocabulary must cover")
    add("--subwords", choices=[SUBWORD_NMT, SENTENCEPIECE], default=SUBWORD_NMT, help="default: %(default)s")
    add("--src-merges", type=count, default=32000, metavar="N", help="BPE merges (default: %(default)s)")
    add("--mt-merges", type=count, default=32000, metavar="N", help="the same for the target language")
    add("--min-count", type=count, default=1, metavar="N", help="rarer subwords are unknown (default: 1)")
    add(
        "--max-words", type=count, default=250, metavar="N", help="drops longer training pairs (default: 250)"
    )
    options.add_segmenters(parser, "by language")
    options.add_encodings(parser, "src", "mt")
    options.add_guards(parser)


def run(args: argparse.Namespace) -> None:
    langs = LanguagePair.parse(args.langs).with_underscores()  # fairseq joins the codes with a hyphen.
    if langs.source == langs.target:
        raise InputError(f"-l {langs}: the two sides need different codes, as they name the files")
    corpus = CorpusOptions(
        langs=langs,
        segmenters=choose_segmenters(langs, (args.src_segmenter, args.mt_segmenter)),
        scheme=args.subwords,
        sizes=(args.src_merges, args.mt_merges),
        max_words=args.max_words,
        min_count=args.min_count,
        encodings=options.read_encodings(args),
        guards=args.guards,
        vocabulary_files=[text_files(prefix) for prefix in args.qe_train],
    )
    splits = {name: getattr(args, name) for name in ("train", "valid", "test") if getattr(args, name)}
    for name, prefix in args.split:
        if not re.fullmatch(r"(?!(train|valid|test|dict|subwords)\d*$)[\w-]+", name) or name in splits:
            raise InputError(f"--split {name}: expected a new name, of letters and digits")
        splits[name] = [prefix]
    with new_folder(args.out) as folder, tempfile.TemporaryDirectory(dir=folder) as text:
        write_subword_corpus(splits, corpus, text, folder)
        command = ["fairseq-preprocess", "-s", langs.source, "-t", langs.target, "--destdir", folder]
        command += ["--srcdict", os.path.join(folder, f"dict.{langs.source}.txt")]
        command += ["--tgtdict", os.path.join(folder, f"dict.{langs.target}.txt")]
        # It splits these options at commas, which a folder's name may have, so it runs beside the text.
        tests = list(splits)[2:]
        command += ["--trainpref", "train", "--validpref", "valid", "--testpref", ",".join(tests)]
        run_command([*command, "--workers", str(min(os.cpu_count() or 1, 16))], cwd=text)
        for (number, name), lang, end in product(enumerate(tests), langs, ("bin", "idx")):
            rest = f"{langs}.{lang}.{end}"
            os.rename(
                os.path.join(folder, f"test{number or ''}.{rest}"), os.path.join(folder, f"{name}.{rest}")
            )
