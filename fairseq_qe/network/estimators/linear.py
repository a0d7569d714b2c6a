"""Linear heads, for extractors whose features need no more reading."""

from collections.abc import Iterable, Sequence
from itertools import product

import torch
from torch import Tensor, nn

from fairseq_qe.network.dropout import Dropout
from fairseq_qe.network.estimators.word_priors import WordPriors
from fairseq_qe.network.heads import apply_heads, build_heads, mean_state, squash_shares, tag_rows
from fairseq_qe.network.interface import Estimator, Features, LabelledBatch, Windows
from fairseq_qe.outputs import DA, HTER, MT_WORDS, is_score

# How much HTER's log-odds rise for each unit by which DA is under ``gross_da``.
_GROSS_SLOPE = 1.2


class LinearEstimator(Estimator):
    """A linear head for each output. The sentence heads read the two sides' mean states, u and v.

    Args:
        difference: The sentence heads read ``abs(u - v)`` too. A source of another width is projected first.
        from_tags: The sentence heads also read the log-odds of the share of BAD tags that the tag heads
            expect. HTER starts as that share of the words, and learns how it differs.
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
        self.difference = difference
        self.dropout = Dropout(dropout)
        has_hter_and_da = HTER.name in outputs and DA.name in outputs
        self._gross_da = gross_da if has_hter_and_da else None
        scores = [name for name in outputs if is_score(name)]
        tags = [name for name in outputs if not is_score(name)]
        needs_projection = scores and src_width != mt_width
        self.projection = nn.Linear(src_width, mt_width) if needs_projection else nn.Identity()
        self.heads = build_heads(outputs, (3 if difference else 2) * mt_width, src_width, mt_width)
        for parameter in self.heads.parameters():
            nn.init.zeros_(parameter)
        self.priors = WordPriors(outputs if word_priors else [])
        # A link is the weight with which a score reads one kind of tag.
        self._linked_outputs = list(product(scores, tags)) if from_tags else []
        self.links = nn.ParameterDict()
        for score, tag in sorted(self._linked_outputs, key="_".join):
            initial_weight = 1.0 if score == HTER.name and tag == MT_WORDS.name else 0.0
            self.links[f"{score}_{tag}"] = torch.full((1,), initial_weight)

    def forward(self, features: Features, windows: Windows) -> dict[str, Tensor]:
        return squash_shares(self.logits(features, windows))

    def logits(self, features: Features, windows: Windows) -> dict[str, Tensor]:
        """The outputs, with each share still as log-odds."""
        src = self.dropout(features.src)
        mt = self.dropout(features.mt)
        u = self.projection(mean_state(src, windows["src"]["lengths"] + 2))
        v = mean_state(mt, windows["mt"]["lengths"] + 2)
        sentence = [u, v]
        if self.difference and u.shape == v.shape:
            sentence.append((u - v).abs())
        logits = apply_heads(self.heads, Features(src, mt), torch.cat(sentence, dim=-1), windows)
        for score, tag in self._linked_outputs:
            rows = tag_rows(tag, windows)
            zeros = torch.zeros_like(logits[score])
            expected_bad = zeros.index_add(0, rows, logits[tag].sigmoid())
            expected_ok = zeros.index_add(0, rows, (-logits[tag]).sigmoid())
            log_odds = ((expected_bad + 0.5) / (expected_ok + 0.5)).log()
            logits[score] = logits[score] + self.links[f"{score}_{tag}"] * log_odds
        if self._gross_da is not None and not self.training:
            da_shortfall = (self._gross_da - logits[DA.name]).relu()
            logits[HTER.name] = logits[HTER.name] + _GROSS_SLOPE * da_shortfall
        return self.priors(logits, windows)

    def survey(self, batches: Iterable[LabelledBatch]) -> None:
        self.priors.count(batches)
