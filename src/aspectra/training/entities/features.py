"""GraphSAGE's input: what the graph says of an entity, as a sum of word-piece vectors.

The paper has the GloVe vectors of a title and a learned vector for each entity. A title alone
cannot tell two senses of a word apart, and a learned vector is of no use for an unseen entity.
"""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor
from torch.nn import functional

from aspectra.text.segmenter import Segmenter

_WIDTH = 96
_NEIGHBOUR_WEIGHT = 0.7
# A piece with this share of all the pieces counts half, so that "of" and "the" count for little.
_HALF_WEIGHT_SHARE = 1e-3


def entity_features(
    texts: Sequence[tuple[str, str]], segmenter: Segmenter, embeddings: Tensor
) -> Tensor:
    """Each entity's own words and its neighbours' labels -> unit vectors (N, 96)."""
    vectors = functional.normalize(embeddings)
    vectors -= vectors.mean(dim=0)
    main_directions = torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -_WIDTH:]
    vectors = functional.normalize(vectors @ main_directions)

    pieces = segmenter.pieces([text for pair in texts for text in pair])
    flat = torch.tensor([piece for listed in pieces for piece in listed], dtype=torch.long)
    starts = torch.tensor([0, *accumulate(map(len, pieces[:-1]))])
    shares = flat.bincount(minlength=len(vectors)) / max(len(flat), 1)
    weighted = vectors * (_HALF_WEIGHT_SHARE / (_HALF_WEIGHT_SHARE + shares))[:, None]
    sums = functional.normalize(functional.embedding_bag(flat, weighted, starts, mode="sum"))
    return functional.normalize(sums[0::2] + _NEIGHBOUR_WEIGHT * sums[1::2])
