"""A file in, a file out: streaming, progress and resuming."""
