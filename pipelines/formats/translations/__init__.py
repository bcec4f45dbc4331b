"""Hypotheses and references: plain text, the XML and SGML of evaluations, and JSON Lines."""
