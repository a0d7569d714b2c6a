"""The report's results, as a page of the manual."""

from collections.abc import Mapping
from typing import Any

_PAGE = """\
# On a GPU

`make gpu-report` wrote this page, on {device} with torch {torch}.{toy}

{tests}## Scoring

The judge has BERT base's size and random weights, and reads Tibetan-Chinese. Each time is that of
one whole process.

| Command | Seconds |
|---|--:|
| `score`, one line | {scoring[one]:.1f} |
| `score`, {scoring[lines]:,} lines | {scoring[all]:.1f} |
| The same with `--outputs quality` | {scoring[quality]:.1f} |
| All outputs, with `--jobs` for up to eight cores | {scoring[jobs]:.1f} |
| `fairseq-generate --beam 10`, on the dev set | {hook[plain]:.1f} |
| The same with the hook | {hook[reranked]:.1f} |

## Half precision for DLCL

These are the target tokens a second while both predictors train, in the second half of a short run.

| `--max-tokens` | fp32 | `--fp16` | Speed-up |
|--:|--:|--:|--:|
{dlcl}

## Tibetan-Chinese

The recipe's `medium` size on the dev set, without and with ALBERT's embeddings:

```text
{translation}```
"""


def as_markdown(results: Mapping[str, Any]) -> str:
    rows = [_dlcl_row(name.split()[1], rates) for name, rates in results.items() if name.startswith("dlcl ")]
    return _PAGE.format(
        **results["machine"],
        toy=" **This is the toy size, whose figures mean nothing.**" * results["toy"],
        tests=f"The tests of `make test-cuda`: {results['tests']}.\n\n" if "tests" in results else "",
        scoring=results["scoring"],
        hook=results["hook"],
        dlcl="\n".join(rows),
        translation=results["translation"],
    )


def _dlcl_row(tokens: str, rates: Mapping[str, float | None]) -> str:
    full, half = rates["fp32"], rates["fp16"]
    cells = [f"{rate:,.0f}" if rate else "Does not fit" for rate in (full, half)]
    return f"| {tokens} | {' | '.join(cells)} | {f'{half / full:.2f}' if full and half else ''} |"
