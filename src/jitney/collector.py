"""Keeping Python's cyclic garbage collector out of the way while jitney loads or compiles.

The IR is full of cycles, which the collector would scan again and again as it grows. Modules are no better:
all their functions and classes stay for good, and yet would be scanned once in each generation.
"""

import gc
import sys

_MANY_MODULES = 20


class PausedCollector:
    def __enter__(self) -> None:
        self._was_enabled = gc.isenabled()
        self._module_count = len(sys.modules)
        gc.disable()

    def __exit__(self, *error: object) -> None:
        if self._was_enabled:
            if len(sys.modules) - self._module_count >= _MANY_MODULES:
                _skip_young_generations()
            gc.enable()


def _skip_young_generations() -> None:
    """Move every object to the oldest generation, unscanned. Garbage among them waits for a full collection."""
    if not gc.get_freeze_count():  # what the program has frozen must stay so
        gc.freeze()
        gc.unfreeze()
