"""The explainers' stage, on a finished model."""
