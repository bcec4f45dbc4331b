"""Other libraries' interfaces. Each name is imported on first use, since spaCy imports this."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
