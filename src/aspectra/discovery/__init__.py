"""Draft a codebook from reviews, in three stages: vectors, clustering and naming."""
