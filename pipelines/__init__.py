"""All I/O of the framework: commands, configs, corpora, MLflow and reports.

Configs refer to pipelines and corpora as `pipelines.NAME`. Run directories store those names, so
they are stable when a module moves. Each is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
