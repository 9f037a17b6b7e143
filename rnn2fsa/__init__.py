"""Shows what a recurrent network has learned, as a small automaton.

`__init__.pyi` lists the public names. Each is imported on first use, since torch takes seconds.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
