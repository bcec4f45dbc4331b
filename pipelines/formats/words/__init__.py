"""Segmented text, in each of its formats."""
