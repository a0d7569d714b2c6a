"""The judge's heads: what is wrong with each subword, and the quality that this leaves."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_qe.formats.span_labels import SPAN_COLUMNS
from fairseq_qe.network.estimators.linear import LinearEstimator
from fairseq_qe.network.heads import word_rows
from fairseq_qe.network.interface import Features, Windows
from fairseq_qe.outputs import OUTPUTS, QUALITY, SIDES, is_score, is_span

_HIDDEN_WIDTH = 192
_MAJOR, _CRITICAL = SPAN_COLUMNS.index("major"), SPAN_COLUMNS.index("critical")
# The log-odds that each severity starts with, and those that each kind starts with.
_INITIAL_SEVERITIES = {"mt": [-2.6, -3.6, -5.0], "src": [-4.5, -4.7, -5.5]}
_INITIAL_KIND = -2.0
# With this factor, one subword that is surely in a major error starts by halving the quality.
_COST_SCALE = 0.2
# What a line's likeliest major error costs besides, and what it costs again if it is critical. Training
# cannot undo these, so a line with such an error never has a high quality.
_WORST_ERROR_COSTS = (0.25, 0.35)


class JudgeEstimator(LinearEstimator):
    """Adds error spans and quality to the linear heads.

    Each subword of either side has a cost, and quality is ``exp(-total cost)``. So one wrong word weighs
    as much in a long line as in a short one. The other scores read that total too.
    """

    def __init__(self, outputs: Sequence[str], width: int) -> None:
        linear_outputs = [name for name in outputs if not is_span(name) and name != QUALITY.name]
        super().__init__(
            linear_outputs, width, width, difference=False, from_tags=True, word_priors=False, dropout=0.0
        )
        self._outputs = list(outputs)
        self.subwords = nn.ModuleDict({side: _subword_head(side, width) for side in SIDES})
        self.cost_links = nn.ParameterDict(
            {name: torch.zeros(1) for name in linear_outputs if is_score(name)}
        )

    def forward(self, features: Features, windows: Windows) -> dict[str, Tensor]:
        outputs = super().forward(features, windows)
        return {name: outputs[name] for name in self._outputs}

    def logits(self, features: Features, windows: Windows) -> dict[str, Tensor]:
        logits = super().logits(features, windows)
        total = features.mt.new_full((len(features.mt),), 1e-4, dtype=torch.float32)
        worst = torch.zeros_like(total)
        columns = {}
        for side in SIDES:
            states = getattr(features, side).flatten(0, 1).index_select(0, windows[side]["token_places"])
            columns[side], extra = self.subwords[side](states).float().split(len(SPAN_COLUMNS), dim=1)
            costs = _COST_SCALE * functional.softplus(columns[side][:, _MAJOR] + extra[:, 0])
            rows = word_rows(side, windows)
            total = total.index_add(0, rows, costs)
            error_costs = columns[side][:, [_MAJOR, _CRITICAL]].sigmoid() @ costs.new_tensor(
                _WORST_ERROR_COSTS
            )
            worst = worst.scatter_reduce(0, rows, error_costs, "amax")
        total = total + worst
        for name, link in self.cost_links.items():
            logits[name] = logits[name] + link * total.clamp(max=4)
        # The log-odds of exp(-total).
        logits[QUALITY.name] = -total - (-(-total).expm1()).log()
        return logits | {name: columns[OUTPUTS[name].side] for name in self._outputs if is_span(name)}


def _subword_head(side: str, width: int) -> nn.Module:
    """Gives a subword's logits of ``SPAN_COLUMNS``, and then what its cost adds to that of a major error."""
    last = nn.Linear(_HIDDEN_WIDTH, len(SPAN_COLUMNS) + 1)
    severities = _INITIAL_SEVERITIES[side]
    kinds = [_INITIAL_KIND] * (len(SPAN_COLUMNS) - len(severities))
    with torch.no_grad():
        last.weight.zero_()
        last.bias.copy_(torch.tensor([*severities, *kinds, 0.0]))
    return nn.Sequential(nn.Linear(width, _HIDDEN_WIDTH), nn.GELU(), last)
