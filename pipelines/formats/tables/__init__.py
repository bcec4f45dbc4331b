"""Streams the texts of a table or a text file, and writes it back with one more column."""
