"""Score, rerank and check over HTTP. The lines of all callers are judged in shared batches."""

import argparse
from contextlib import closing

from fairseq_qe.cli import models, options
from fairseq_qe.imports import require_module
from fairseq_qe.server.access import LOOPBACK, TOKEN_VARIABLE, Access, read_token
from fairseq_qe.server.batcher import Batcher
from fairseq_qe.server.limits import ServerLimits

_LIMITS = {
    "request_bytes": "the size of one request's body",
    "request_lines": "the translations in one request",
    "queue_bytes": "the size of all unanswered requests",
    "queue_lines": "the translations in all unanswered requests",
}
_HIGHEST_PORT = 65_535


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default=LOOPBACK, help="any address but loopback needs a token (default: %(default)s)")
    add("--port", type=_port, default=8000, metavar="N", help="0 takes a free one (default: %(default)s)")
    add("--token-file", metavar="FILE", help=f"has the token that callers send (default: ${TOKEN_VARIABLE})")
    for name, meaning in _LIMITS.items():
        add(
            f"--max-{name.replace('_', '-')}",
            dest=name,
            type=options.positive_int,
            default=getattr(ServerLimits, name),
            metavar="N",
            help=f"{meaning} (default: %(default)s)",
        )
    models.add_model(parser)
    models.add_rules(parser)


def run(args: argparse.Namespace) -> int:
    models.check_model_options(args)
    access = Access(args.host, read_token(args.token_file))
    limits = ServerLimits(**{name: getattr(args, name) for name in _LIMITS})
    for name in ("fastapi", "fastapi_offline", "uvicorn"):
        require_module(name, "this command", "pip install '.[serve]'")
    from fairseq_qe.server.listening import DrainingServer, bound_socket

    with bound_socket(args.host, args.port) as bound, closing(Batcher(limits)) as batcher:
        scorer = models.load_scorer(args, None, rules=True)
        # These need torch, which is loaded by now.
        from fairseq_qe.server.app import create_app
        from fairseq_qe.server.jobs import JobMaker

        app = create_app(JobMaker(scorer, args.langs, args.tokenized), batcher, access, limits)
        server = DrainingServer(app, batcher)
        server.run([bound])
    return 130 if server.force_exit else 0


def _port(text: str) -> int:
    if options.whole_number(text) > _HIGHEST_PORT:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port from 0 to {_HIGHEST_PORT}")
    return int(text)
