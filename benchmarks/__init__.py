"""Accuracy and speed beside peers. `python -m benchmarks` regenerates docs/figures.md."""
