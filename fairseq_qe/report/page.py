"""One HTML file that holds its style, its script and its data, and can load nothing else."""

import base64
import hashlib
import html
import json
from importlib.resources import files
from string import Template
from typing import Any


def report_page(title: str, content: dict[str, Any]) -> str:
    page, style, script = (
        (files(__package__) / f"page.{end}").read_text("utf-8") for end in ("html", "css", "js")
    )
    # JSON has "<" only inside strings, where it can be escaped. So no text can end the element.
    data = json.dumps(content, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    text = Template(page).substitute(
        title=html.escape(title),
        style=style,
        script=script,
        data=data,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )
    return text.encode(errors="replace").decode()


def _hash(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
