"""Helpers for fairseq's two-stage option parsing."""

from argparse import ArgumentParser, Namespace
from typing import Any

from fairseq.registry import REGISTRIES


def set_defaults(args: Namespace, **defaults: Any) -> None:
    """Fill in an architecture's presets. fairseq leaves out of ``args`` any model option not given."""
    for name, value in defaults.items():
        if not hasattr(args, name):
            setattr(args, name, value)


def choose_by_default(parser: ArgumentParser, **choices: str) -> None:
    """Set a task's default ``criterion`` or ``optimizer``, and how its workers share their gradients.

    This adds their options too. fairseq adds only the options of whichever criterion and optimiser its first
    pass found, and that pass comes before the task is asked.
    """
    # torch's own wrapper fails when the loss does not reach a parameter, as with some --outputs.
    parser.set_defaults(ddp_backend="legacy_ddp", **choices)
    for registry, name in choices.items():
        REGISTRIES[registry]["registry"][name].add_args(parser)
