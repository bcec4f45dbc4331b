"""Labelled character spans, such as entities or tagged words: alignment, matching and counts."""
