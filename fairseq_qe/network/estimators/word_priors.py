"""What a word's spelling alone says about its tag."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor, nn

from fairseq_qe.network.interface import LabelledBatch, Windows
from fairseq_qe.outputs import OUTPUTS, Level

_BUCKETS = 1 << 18
# A prime below 2^31, and a multiplier that scatters small numbers. Stored counts depend on both.
_PRIME = 2_147_483_629
_SCATTER = 1_103_515_245
# A word's count starts as this many average words.
_SMOOTHING = 4.0
# The weights of the network's log-odds and of the word's, each measured from the average word's.
_NETWORK_WEIGHT = 0.8
_WORD_WEIGHT = 0.3


class WordPriors(nn.Module):
    """Blends each tag with how often its word was BAD in the training set.

    Post-editors always change some words and never others, which an encoder does not learn from the few
    times that it sees most words. The counts give away the labels of the training lines, so they are not
    used in training.
    """

    def __init__(self, outputs: Sequence[str]) -> None:
        super().__init__()
        self.names = [name for name in outputs if OUTPUTS[name].level is Level.WORD]
        for name in self.names:
            self.register_buffer(name, torch.zeros(_BUCKETS))

    def forward(self, logits: Mapping[str, Tensor], windows: Windows) -> dict[str, Tensor]:
        """Return all the logits, with those of the words blended with their priors outside training."""
        blended = dict(logits)
        if not self.training:
            for name in self.names:
                priors = self.get_buffer(name)[_word_buckets(name, windows)].float()
                blended[name] = _NETWORK_WEIGHT * logits[name] + priors
        return blended

    def count(self, batches: Iterable[LabelledBatch]) -> None:
        """Set each word's prior from the tags of the whole training set."""
        if not self.names:
            return
        # The first row counts BAD tags, and the second OK tags.
        counts = {name: torch.zeros(2, _BUCKETS, dtype=torch.float64) for name in self.names}
        for batch, labels in batches:
            for name, table in counts.items():
                tags = torch.stack([labels[name], 1 - labels[name]]).nan_to_num()
                if batch["long_words"]:
                    tags = tags[:, batch["long_words"][OUTPUTS[name].side]]
                buckets = torch.cat([_word_buckets(name, part) for part in batch["parts"]])
                table.index_add_(1, buckets, tags)
        for name, table in counts.items():
            totals = table.sum(dim=1, keepdim=True) + 1
            log_bad, log_ok = (table + _SMOOTHING * totals / totals.sum()).log()
            average_log_odds = (totals[0] / totals[1]).log()
            average_weight = 1 - _NETWORK_WEIGHT - _WORD_WEIGHT
            self.get_buffer(name).copy_(_WORD_WEIGHT * (log_bad - log_ok) + average_weight * average_log_odds)


def _word_buckets(name: str, windows: Windows) -> Tensor:
    """Return the hash bucket of each word that the output tags."""
    side = windows[OUTPUTS[name].side]
    tokens = nn.functional.pad(side["tokens"], (1, 1)).flatten()[side["token_places"]]
    scattered = (tokens * _SCATTER % _PRIME).square() % _PRIME
    return torch.zeros_like(side["word_lengths"]).index_add(0, side["token_words"], scattered) % _BUCKETS
