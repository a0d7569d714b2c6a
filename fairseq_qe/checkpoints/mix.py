"""A reranking mix, as a file from ``tune`` stores it."""

from dataclasses import dataclass

# The roles of a mix's word predictors. The reverse one translates back, into the source's language.
FORWARD, REVERSE = "forward", "reverse"


@dataclass(frozen=True)
class Mix:
    """How candidates are put in order: by the weighted sum of their features, the highest first.

    Attributes:
        by: The QE score that the feature ``quality`` is made of.
        weights: The weight of each feature, by its name. One that is left out has its default weight.
    """

    by: str
    weights: dict[str, float]
