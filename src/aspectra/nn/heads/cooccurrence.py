"""Hier-GCN's graphs (Cai et al. 2020, equations 2 and 4), counted from training labels.

The paper multiplies X M with nodes as columns. With nodes as rows, category i receives
sum_j A_ij x_j, where A = transpose(M):

    category graph    A_ij = count(i and j) / (count(j) + 1)
    polarity s        A_ij = count(i has polarity s, and j) / (count(j) + 1)

Every diagonal is 1.
"""

import torch
from torch import Tensor


def count_adjacency(targets: Tensor) -> Tensor:
    """targets (sentences, m, 3) -> (4, m, m): the category graph, then one for each polarity."""
    present = targets.sum(dim=-1)
    by_polarity = torch.einsum("nis,nj->sij", targets, present) / (present.sum(dim=0) + 1)
    graphs = torch.cat([by_polarity.sum(dim=0, keepdim=True), by_polarity])
    graphs.diagonal(dim1=1, dim2=2).fill_(1)
    return graphs


def identity_adjacency(like: Tensor) -> Tensor:
    """The graphs of a scheme that has no counts: self-loops only."""
    return torch.eye(like.shape[-1], device=like.device).expand_as(like)


def ablated(adjacency: Tensor, kept: str) -> Tensor:
    """Table 5's C-GCN keeps the "category" graph, and CS-GCN the "sentiment" graphs."""
    dropped = torch.tensor([kept == "sentiment", *[kept == "category"] * 3])
    return torch.where(dropped[:, None, None], identity_adjacency(adjacency), adjacency)
