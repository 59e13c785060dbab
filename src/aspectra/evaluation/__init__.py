"""Scores, and the protocols under which they are counted."""
