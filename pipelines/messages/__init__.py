"""Error messages, and text escaped for a terminal."""
