"""Corpora: locating, downloading, reading and splitting their files."""
