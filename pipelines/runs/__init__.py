"""The directories that jobs and sweeps write, and the cache."""
