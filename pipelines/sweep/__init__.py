"""Runs one job or a sweep: from Hydra configs under any launcher, or from a record."""
