"""Recipes, the training loop, and the export."""
