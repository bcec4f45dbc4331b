"""Keyword extraction: key phrases, TF-IDF and TextRank."""
