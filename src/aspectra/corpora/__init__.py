"""Labelled formats, and the named benchmarks."""
