# mypy: ignore-errors
"""Numba's side of `jit`. It uses Numba's private cache, which is why that version is bounded."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_LOG = logging.getLogger(__name__)
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}


def dispatcher_for(function: Callable[..., Any], signature: str | None) -> Any:
    """Without a signature it is a helper, which is compiled into each loop that calls it."""
    if signature is None:
        return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    try:
        dispatcher._cache = _Cache(function)
    except RuntimeError:  # neither our folder nor the user's cache can be written
        _LOG.info("Compiling. To do that only once, set NUMBA_CACHE_DIR to a writable folder.")
    dispatcher.compile(signature)
    dispatcher.disable_compile()
    return dispatcher


class _Cache(FunctionCache):
    """A damaged cache or a full disk costs only the time to compile."""

    def load_overload(self, signature, context):
        rtsys.initialize(context)  # Numba would import its whole library of functions too
        try:
            loaded = self._load_overload(signature, context)
        except Exception:
            loaded = None
            with suppress(OSError):
                self.flush()
        if loaded is None:
            _LOG.info("Compiling for this processor. That happens once, outside any time limit.")
        return loaded

    def save_overload(self, signature, result):
        with suppress(OSError):
            super().save_overload(signature, result)
