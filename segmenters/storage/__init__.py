"""Model directories and atomic writes."""
