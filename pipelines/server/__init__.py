"""The HTTP server of `segbench serve`."""
