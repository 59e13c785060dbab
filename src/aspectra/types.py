"""What the public calls return, beyond the records in `aspectra`, for type annotations."""

from aspectra.codebook.codebook import Codebook
from aspectra.discovery.draft import Discovery, Theme
from aspectra.evaluation.evaluation import Evaluation
from aspectra.graph.folder import GraphFacts
from aspectra.opinions import Mode, ScoredEntity, ScoredSpan
from aspectra.summary.counts import Tally
from aspectra.summary.totals import Summary
from aspectra.training.adapt.record import Adaptation

__all__ = [
    "Adaptation",
    "Codebook",
    "Discovery",
    "Evaluation",
    "GraphFacts",
    "Mode",
    "ScoredEntity",
    "ScoredSpan",
    "Summary",
    "Tally",
    "Theme",
]
