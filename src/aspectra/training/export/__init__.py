"""The export stage: from float weights to a tuned and scored model folder."""
