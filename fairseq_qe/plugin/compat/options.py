"""Helpers for fairseq's two-stage option parsing."""

from argparse import ArgumentParser, Namespace
from typing import Any

from fairseq.registry import REGISTRIES


def set_defaults(args: Namespace, **defaults: Any) -> None:
    """An architecture's presets: fairseq leaves out of ``args`` the model options that were not given."""
    for name, value in defaults.items():
        if not hasattr(args, name):
            setattr(args, name, value)


def choose_by_default(parser: ArgumentParser, **choices: str) -> None:
    """A task's defaults: its ``criterion`` or ``optimizer``, and how workers share their gradients.

    fairseq adds the options of whichever one its first pass found, which is before the task is asked.
    """
    # torch's own wrapper fails when the loss does not reach a parameter, as with some --outputs.
    parser.set_defaults(ddp_backend="legacy_ddp", **choices)
    for registry, name in choices.items():
        REGISTRIES[registry]["registry"][name].add_args(parser)
