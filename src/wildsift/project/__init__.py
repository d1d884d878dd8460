"""The public API: one function for each command.

Names load on first use, as listed in `__init__.pyi`, so that no job waits for another's imports.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
