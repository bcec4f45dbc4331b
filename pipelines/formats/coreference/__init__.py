"""Coreference clusters, in each of their formats."""
