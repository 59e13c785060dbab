"""A knowledge graph's part in a run."""
