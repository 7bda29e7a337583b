"""`collect`: the results in a job's folder, whichever kind it is."""

from typing import Any

from ._census import folder as censuses
from ._census.report import Report, rows_of, stored_census
from ._files.atomic import StrPath
from ._jobs import manifest
from ._sweeps import folder as sweeps
from ._sweeps.collecting import collect_sweep


def opened(path: StrPath) -> sweeps.Folder | censuses.Folder:
    """An existing job."""
    return (
        censuses.Folder(path) if manifest.names(path, censuses.Folder.KIND) else sweeps.Folder(path)
    )


def collect(
    folder: StrPath,
    out: StrPath | None = None,
    *,
    plot: StrPath | None = None,
    partial: bool = False,
) -> list[dict[str, Any]]:
    """Summarise a sweep or a census, writing a table to the CSV file `out` and a picture to `plot`.

    A sweep gives a dict for each combination: rule, width, height, boundary, density, runs,
    unsettled, the mean lifetime and final_density of the settled runs, and the mean
    unsettled_density of the others at the last generation, which is also the final_density if none
    settled. Each mean has its standard error, such as lifetime_error. A census gives one for each
    object: apgcode, name, count, frequency and samples. Missing or damaged chunks raise
    `ValueError`, unless `partial` is set, which leaves them out.
    """
    if isinstance(job := opened(folder), sweeps.Folder):
        return collect_sweep(job, out, plot, partial)
    job.protect(job.path, out, plot)
    Report(out, plot).write(census := stored_census(job, partial))
    return rows_of(census)
