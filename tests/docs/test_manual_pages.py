"""The manual's links lead somewhere, and its reference has every option."""

import re
from argparse import ArgumentParser
from dataclasses import fields
from importlib import import_module

import pytest
from manual_pages import ROOT, all_pages, page_name

from fairseq_qe.cli.main import COMMANDS

_CODE_BLOCK = re.compile(r"^```.*?^```$", re.MULTILINE | re.DOTALL)
_LINK_TARGET = re.compile(r"\]\(([^)\s]+)\)")
_HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)
_OPTION = re.compile(r"--[a-z][a-z0-9-]*")


def prose(page):
    return _CODE_BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchor that GitHub gives each heading."""
    return {
        re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in _HEADING.findall(prose(page))
    }


def relative_links(page):
    """Yield the file and the anchor of each link."""
    for target in _LINK_TARGET.findall(prose(page)):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def documented_options(title):
    """The options that one section of the reference names."""
    sections = prose(ROOT / "docs/reference/commands.md").split("\n## ")
    (section,) = (text for text in sections if text.startswith(f"{title}\n"))
    return set(_OPTION.findall(section))


@pytest.mark.parametrize("page", all_pages(), ids=page_name)
def test_every_link_leads_somewhere(page):
    for path, anchor in relative_links(page):
        assert path.exists()
        if anchor:
            assert anchor in anchors(path), path


def test_the_readme_links_to_every_page_of_the_manual():
    linked = {path for path, _ in relative_links(ROOT / "README.md")}
    assert {page.resolve() for page in (ROOT / "docs").rglob("*.md")} <= linked


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_has_every_option_of_a_command(command):
    parser = ArgumentParser(add_help=False)
    import_module(f"fairseq_qe.cli.commands.{command.replace('-', '_')}").add_arguments(parser)
    options = {name for action in parser._actions for name in action.option_strings if name.startswith("--")}
    own = documented_options(f"`{command}`")
    assert options - own - documented_options("Shared options") == set()


def test_the_reference_has_every_option_of_the_hook():
    from fairseq_qe.plugin.rerank_task import RerankConfig

    # The fields without help only copy fairseq's own options.
    names = [field.name for field in fields(RerankConfig) if "help" in field.metadata]
    options = {f"--{name.replace('_', '-')}" for name in names if name.startswith("qe_")}
    assert options and options <= documented_options("The hook")
