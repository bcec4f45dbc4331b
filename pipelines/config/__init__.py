"""Validated configs as plain objects, independent of Hydra."""
