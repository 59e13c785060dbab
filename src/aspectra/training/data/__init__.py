"""The prepare stage: from labelled corpora to the items that a network learns from."""
