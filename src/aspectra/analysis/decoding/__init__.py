"""From probabilities to opinions. Nothing here runs a model."""
