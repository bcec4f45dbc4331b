"""The recipes and data of the default models."""
