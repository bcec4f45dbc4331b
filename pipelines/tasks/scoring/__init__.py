"""Scores files that other tools wrote, for `segbench score` and `segbench run`."""
