"""AR-BERT's text explainer and significance predictors (section 3.5), after Yeh et al. 2020.

    u_t  = a_t (h_t - mean)                 a_t in (0, 1) is the token's bearing on this term
    q_tj = u_t . c_j  if  cos(u_t, c_j) > beta,  else 0
    v_j  = sum_t q_tj / (sum_t sum_l q_tl + 0.001)

The decoder g maps v back to the text's features, and the frozen classifier reads g(v). A token's
score is max_j u_t . c_j. Shapes as in `spans`; `words` (k, n) marks the sentence's own tokens.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from aspectra.nn.entities.embedding import ENTITY_WIDTH
from aspectra.nn.explainers.opinion_features import Focus
from aspectra.nn.heads.polarity import PolarityHead

CONCEPTS = 7
BETA = 0.3
NEAREST = 16
REGULARISER_WEIGHT = 0.1
_HIDDEN = 100
# The tokens that the classifier reads start with most of the bearing.
_HEAD_START = 6
_SOFTNESS = 0.05


class ConceptExplainer(nn.Module):
    """`concepts` (7, d) are where the concept vectors start. `head` is not trained here."""

    def __init__(self, *, head: PolarityHead, centre: Tensor, concepts: Tensor) -> None:
        super().__init__()
        d = len(centre)
        self.head = head
        self.focus = Focus(centre=centre, width=32, dropout=0)
        self.bearing = nn.Linear(32, 1)
        self.concepts = nn.Parameter(concepts)
        self.decoder = nn.Sequential(
            nn.Linear(len(concepts), _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, d)
        )
        self.predictors = nn.ModuleList(
            nn.Sequential(nn.Linear(d + ENTITY_WIDTH, 32), nn.ReLU(), nn.Linear(32, 1))
            for _ in ("text", "graph")
        )

    def forward(
        self,
        states: Tensor,
        spans: Tensor,
        words: Tensor,
        entities: Tensor,
        mask: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Token scores (k, n), polarity logits through the concepts, and S_t and S_g as logits."""
        read = self.head.reads(spans)
        learned = self.bearing(functional.gelu(self.focus(states, spans)))
        bearing = torch.sigmoid(learned + _HEAD_START * (2 * read[..., None] - 1))
        products = bearing * ((states - self.focus.centre) @ self._units().T)
        v = concept_shares(products, self._cosines(states), torch.maximum(words, read))
        seen = torch.cat([self.head.read(states, spans, entities, mask), entities], dim=-1)
        significance = torch.cat([predictor(seen) for predictor in self.predictors], dim=-1)
        return products.amax(dim=-1), self.head.decide(self.decoder(v), entities), significance

    def regulariser(self, states: Tensor, words: Tensor) -> Tensor:
        """R: each concept should be close to some tokens, and unlike the other concepts."""
        cosines, units = self._cosines(states)[words > 0], self._units()
        closeness = cosines.topk(min(NEAREST, len(cosines)), dim=0).values.mean()
        overlap = ((units @ units.T).sum() - len(units)) / len(units) ** 2
        return REGULARISER_WEIGHT * (overlap - closeness)

    def _units(self) -> Tensor:
        return functional.normalize(self.concepts, dim=-1)

    def _cosines(self, states: Tensor) -> Tensor:
        return functional.normalize(states - self.focus.centre, dim=-1) @ self._units().T


def concept_shares(products: Tensor, cosines: Tensor, words: Tensor) -> Tensor:
    """products and cosines (k, n, 7), words (k, n) -> v (k, 7)."""
    # The threshold is exact, but has a sigmoid's gradient. With none, concepts drift across it.
    soft = torch.sigmoid((cosines - BETA) / _SOFTNESS)
    passed = (cosines > BETA) + (soft - soft.detach())
    sums = (products * passed * words[..., None]).sum(dim=1)
    return sums / (sums.sum(dim=-1, keepdim=True) + 0.001)


def starting_concepts(tokens: Tensor) -> Tensor:
    """k-means on centred token states (t, d). No cosine with a random vector would pass beta."""
    tokens = functional.normalize(tokens, dim=-1)
    centres = tokens[torch.randint(len(tokens), (CONCEPTS,))]
    for _ in range(15):
        nearest = (tokens @ centres.T).argmax(dim=1)
        centres = functional.normalize(centres.index_add(0, nearest, tokens), dim=-1)
    return centres


def joint_loss(fidelity: Tensor, significance: Tensor, flips: Tensor) -> Tensor:
    """L_mm with lambda = 1, from each mode's loss, S as logits, and s: all (k, 2).

    As printed, S could lower the loss by calling a mode unimportant. So as a weight it gets no
    gradient.
    """
    matching = functional.binary_cross_entropy_with_logits(significance, flips, reduction="none")
    return (significance.detach().sigmoid() * fidelity + matching).sum(dim=1).mean()
