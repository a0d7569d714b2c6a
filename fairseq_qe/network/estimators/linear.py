"""Linear heads, for extractors whose features need no more reading."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from fairseq_qe.formats.wmt_layout import SCORES, TAGS
from fairseq_qe.network.dropout import Dropout
from fairseq_qe.network.estimators.word_priors import WordPriors
from fairseq_qe.network.heads import apply_heads, mean_state, tag_rows
from fairseq_qe.network.interface import Estimator, Features, Labelled, Windows

_GROSS_SLOPE = 1.2


class LinearEstimator(Estimator):
    """The sentence heads read both sides' mean states, u and v.

    Args:
        difference: They read ``abs(u - v)`` too. A source of another width is projected for it.
        from_tags: They also read the log-odds of the share of BAD tags that the other heads expect.
            HTER starts as that share of the words, and learns how it differs.
        word_priors: The tags are blended with :class:`WordPriors`.
        gross_da: In scoring, HTER's log-odds rise as DA falls below this. Half of a right translation has an
            HTER of only 0.5, which is no worse than usual in a hard pair; DA tells that it is useless.
    """

    def __init__(
        self,
        outputs: Sequence[str],
        src_width: int,
        mt_width: int,
        difference: bool,
        from_tags: bool,
        word_priors: bool,
        dropout: float,
        gross_da: float | None = None,
    ) -> None:
        super().__init__()
        self.difference, self.dropout = difference, Dropout(dropout)
        self._gross_da = gross_da if set(SCORES) <= set(outputs) else None
        scores, tags = ([name for name in outputs if name in kind] for kind in (SCORES, TAGS))
        projects = scores and src_width != mt_width
        self.projection = nn.Linear(src_width, mt_width) if projects else nn.Identity()
        widths = dict.fromkeys(SCORES, (2 + difference) * mt_width)
        widths |= {"mt": mt_width, "gaps": 2 * mt_width, "src": src_width}
        self.heads = nn.ModuleDict({name: nn.Linear(widths[name], 1) for name in outputs})
        for parameter in self.heads.parameters():
            nn.init.zeros_(parameter)
        self.priors = WordPriors(outputs if word_priors else [])
        self._links = [(score, tag) for score in scores for tag in tags if from_tags]
        self.links = nn.ParameterDict(
            {
                f"{score}_{tag}": torch.full((1,), float((score, tag) == ("hter", "mt")))
                for score, tag in self._links
            }
        )

    def forward(self, features: Features, windows: Windows) -> dict[str, Tensor]:
        src, mt = (self.dropout(states) for states in features)
        u = self.projection(mean_state(src, windows["src"]["lengths"] + 2))
        v = mean_state(mt, windows["mt"]["lengths"] + 2)
        sentence = [u, v, (u - v).abs()] if self.difference and u.shape == v.shape else [u, v]
        logits = apply_heads(self.heads, Features(src, mt), torch.cat(sentence, dim=-1), windows)
        for score, tag in self._links:
            rows, zeros = tag_rows(tag, windows), torch.zeros_like(logits[score])
            bad, ok = (zeros.index_add(0, rows, (sign * logits[tag]).sigmoid()) for sign in (1, -1))
            logits[score] = logits[score] + self.links[f"{score}_{tag}"] * ((bad + 0.5) / (ok + 0.5)).log()
        if self._gross_da is not None and not self.training:
            logits["hter"] = logits["hter"] + _GROSS_SLOPE * (self._gross_da - logits["da"]).relu()
        logits |= self.priors(logits, windows)
        return {name: x.sigmoid() if name == "hter" else x for name, x in logits.items()}

    def survey(self, batches: Iterable[Labelled]) -> None:
        self.priors.count(batches)
