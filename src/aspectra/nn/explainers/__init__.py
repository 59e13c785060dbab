"""The text and graph explainers."""
