"""Corpus audit, leak detection and error analysis for word segmentation."""
