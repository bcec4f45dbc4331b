"""Chinese word segmenters: text in, word boundaries out. Each name is imported on first use."""

import lazy_loader

from segmenters.storage.pickles import register_removed_modules

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
register_removed_modules()
