"""The compiled parts that all segmenters share."""
