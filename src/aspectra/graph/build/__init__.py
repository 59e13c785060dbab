"""Build a graph folder from its sources."""
