"""Training text, fold assignment and the training fingerprint."""
