"""The methods by which a `Board` or `Universe` hands itself to the file and picture layers.

Those layers are built on both classes, so this is the one place that imports upwards, and only
when a method is called.
"""

import os
from typing import Any


class Saveable:
    """Gives `save`, and a picture in Jupyter."""

    def save(self: Any, path: str | os.PathLike[str]) -> None:
        """Write a file, atomically, in the format that its suffix names.

        The suffixes are .rle, .cells, .lif, .mc, .pbm, .npy, .json and .csv, any of them
        followed by .gz, and .png and .gif for a picture.
        """
        from ._files.saving import save

        with self._turns.take():
            save(self, path)

    def _repr_png_(self: Any) -> bytes:
        from ._files.pictures import thumbnail

        with self._turns.take():
            return thumbnail(self)
