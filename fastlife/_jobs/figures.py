"""A figure that is saved in a file. Matplotlib is imported only when one is made."""

from pathlib import Path

from fastlife._files import atomic

_FORMATS = (".png", ".svg", ".pdf")


class Figure:
    """A Matplotlib `figure`, with its destination checked before any work is done."""

    def __init__(self, path: atomic.StrPath) -> None:
        try:
            import matplotlib.figure
        except ImportError:
            raise ImportError(
                "plotting needs matplotlib, which comes with the 'plot' extra"
            ) from None
        if Path(path).suffix.lower() not in _FORMATS:
            raise ValueError(f"the plot's name must end in {', '.join(_FORMATS)}, not {path}")
        atomic.check_writable(path)
        self._path, self.figure = Path(path), matplotlib.figure.Figure(layout="constrained")

    def write(self) -> None:
        """Replace the file with what has been drawn."""
        with atomic.replacing(self._path) as file:
            self.figure.savefig(file, format=self._path.suffix[1:].lower(), dpi=120)
