"""Text files, tables and dictionaries, which segmenters and pipelines both read."""
