"""`collect`: summarise the results in the folder of a sweep or of a census."""

from typing import Any

from ._census.folder import Folder as CensusFolder
from ._census.report import Report, rows_of, stored_census
from ._files.disk.atomic import StrPath
from ._jobs import manifest
from ._sweeps.collecting import collect_fates, collect_samples
from ._sweeps.folder import Folder as SweepFolder


def open_job(path: StrPath) -> SweepFolder | CensusFolder:
    """Open the folder of either kind of job. Anything else is reported as not being a sweep."""
    if manifest.is_of_kind(path, CensusFolder.KIND):
        return CensusFolder(path)
    return SweepFolder(path)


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
    settled. A sweep over time gives one for each combination and sample, with update, birth, death,
    generation, runs, and the mean population and activity. Each mean has its standard error, such
    as lifetime_error. A census gives one for each object: apgcode, name, count, frequency and
    samples. Missing or damaged chunks raise `ValueError`, unless `partial` leaves them out.
    """
    job = open_job(folder)
    if isinstance(job, SweepFolder):
        if not job.design.schedule:
            return collect_fates(job, out, plot, partial)
        all_means = collect_samples(job, out, plot, partial)
        return [summary for means in all_means for summary in means.summaries()]
    job.protect(job.path, out, plot)
    report = Report(out, plot)  # checks the paths before the chunks are read
    census = stored_census(job, partial)
    report.write(census)
    return rows_of(census)
