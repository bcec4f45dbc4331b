"""Normalization, the pretokenizer, patterns, the user dictionary and vocabularies."""
