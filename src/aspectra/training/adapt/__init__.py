"""Continue an encoder's pre-training on reviews."""
