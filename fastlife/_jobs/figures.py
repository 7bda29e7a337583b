"""The base of a job's plots. Matplotlib is optional, and is imported only when one is made."""

from pathlib import Path

from fastlife._files.disk import atomic

_SUFFIXES = (".png", ".svg", ".pdf")
_DOTS_PER_INCH = 120


class Figure:
    """A Matplotlib `figure` to draw on, and the file that it will be written to.

    Make it before the work starts, so that a bad path or a missing Matplotlib is found early.
    """

    def __init__(self, path: atomic.StrPath) -> None:
        try:
            import matplotlib.figure
        except ImportError:
            raise ImportError(
                "plotting needs matplotlib, which comes with the 'plot' extra"
            ) from None
        self._path = Path(path)
        self._suffix = self._path.suffix.lower()
        if self._suffix not in _SUFFIXES:
            raise ValueError(f"the plot's name must end in {', '.join(_SUFFIXES)}, not {path}")
        atomic.check_writable(path)
        self.figure = matplotlib.figure.Figure(layout="constrained")

    def write(self) -> None:
        """Replace the file with what has been drawn."""
        with atomic.replacing(self._path) as file:
            self.figure.savefig(file, format=self._suffix.removeprefix("."), dpi=_DOTS_PER_INCH)
