"""What only the papers' baselines need in training."""
