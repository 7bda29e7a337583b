"""What the tests of files share."""

import io
import warnings

import numpy as np

from fastlife import loads


def load_with_warnings(text, load=loads, **options):
    """A pattern, and the message of each warning that loading it gave."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        pattern = load(text, **options)
    return pattern, [str(warning.message) for warning in caught]


def assert_warned(messages, expected):
    """There was exactly one warning, which contains `expected`, or none if that is None."""
    if expected is None:
        assert messages == []
    else:
        (message,) = messages
        assert expected in message


def bytes_of(save, *arguments):
    """What `save(file, *arguments)` writes."""
    file = io.BytesIO()
    save(file, *arguments)
    return file.getvalue()


def npy_bytes(array):
    return bytes_of(np.save, array)
