"""One HTML file that holds its style, its script and its data, and can load nothing else."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template
from typing import Any


def report_page(title: str, content: dict[str, Any]) -> str:
    """Return the whole HTML page for the data from ``report_content`` or ``review_content``."""
    style = _read_asset("page.css")
    script = _read_asset("page.review.js") + _read_asset("page.js")
    # JSON has "<" only inside strings, where it can be escaped. So no text can end the element.
    data = json.dumps(content, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    text = Template(_read_asset("page.html")).substitute(
        title=html.escape(title),
        style=style,
        script=script,
        data=data,
        style_hash=_policy_hash(style),
        script_hash=_policy_hash(script),
    )
    return text.encode(errors="replace").decode()  # UTF-8 cannot hold a lone surrogate.


def _read_asset(name: str) -> str:
    return (files(__package__) / name).read_text("utf-8")


def _policy_hash(text: str) -> str:
    """Return the hash by which the page's content security policy allows an inline style or script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
