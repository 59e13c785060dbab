"""The heads that read the encoder's states."""
