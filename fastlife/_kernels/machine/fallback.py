"""Carrying on, more slowly, when something that Numba does not document has changed.

Each use of such a thing is inside `optional`, and is followed by a way that does without it:

    with optional("quick calls"):
        return the_quick_way()
    return the_documented_way()
"""

import contextlib
import warnings
from collections.abc import Iterator

import numba

_reported: set[str] = set()


@contextlib.contextmanager
def optional(feature: str) -> Iterator[None]:
    """If the block fails, abandon it and warn, once for each feature, that the feature is lost."""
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
