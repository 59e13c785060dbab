"""Training material made by rule from the labels."""
