"""AR-BERT's entity vectors, and the probe behind its gate."""
