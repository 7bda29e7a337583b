"""Carrying on when Numba's private interface has changed.

The cache, the shared thread launcher and the processor's description rest on it. Each use is inside
`optional`, and each has a slower way that needs only what Numba documents.
"""

import contextlib
import warnings
from collections.abc import Iterator

import numba

_reported: set[str] = set()


@contextlib.contextmanager
def optional(feature: str) -> Iterator[None]:
    """Abandon a block that fails, and warn, once, that the feature is lost."""
    try:
        yield
    except Exception as error:
        if feature not in _reported:
            _reported.add(feature)
            warnings.warn(
                f"fastlife cannot use {feature} with Numba {numba.__version__} ({error!r}), "
                "so it will be slower; results are not affected",
                RuntimeWarning,
                stacklevel=3,
            )
