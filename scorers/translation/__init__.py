"""Machine translation: automatic metrics and human ratings."""
