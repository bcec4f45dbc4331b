"""The predictor, and the output forms that it derives from word ends."""
