"""What a model is, on disk and loaded."""
