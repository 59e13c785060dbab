"""The fit stage: from items to float weights."""
