"""Readers of named entity annotations."""
