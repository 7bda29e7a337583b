"""`fastlife run`."""

import contextlib
import json
import sys
import time
from argparse import Namespace
from decimal import Decimal

from fastlife._convert.foreign import warn
from fastlife._files import atomic
from fastlife._files.animation import Animation, interval
from fastlife._kernels.machine.signals import caught, named
from fastlife._kernels.machine.waiting import PREPARATION
from fastlife._mpi.world import World

from . import outputs, terminal
from .checkpoint import Checkpoint
from .series import Series
from .start import first_spec, open_source, realise


def run(arguments: Namespace, world: World) -> int:
    """Advance a pattern, and write what the flags ask for."""
    world.from_root(lambda: outputs.check(arguments))
    with contextlib.ExitStack() as stack:
        if arguments.checkpoint:
            claim = atomic.claimed(arguments.checkpoint, "another run")
            world.from_root(lambda: stack.enter_context(claim))
        job = stack.enter_context(contextlib.closing(_Run(arguments, world)))
        signals = stack.enter_context(caught(named("SIGINT", "SIGTERM", "SIGUSR1")))
        stopped_by = job.advance(signals)
        job.save_progress()
    pattern = job.pattern
    if stopped_by:
        saved = f"; saved in {arguments.checkpoint}" if arguments.checkpoint else ""
        if world.rank == 0:
            print(f"fastlife: stopped at generation {pattern.generation}{saved}", file=sys.stderr)
        return 128 + stopped_by
    outputs.write(pattern, job.animation, arguments, world)
    population, skipped = pattern.count(), pattern.skipped()
    if world.rank == 0:
        with contextlib.redirect_stdout(
            sys.stderr if arguments.o == outputs.STANDARD_OUTPUT else sys.stdout
        ):
            _report(job, population, skipped, arguments, world)
    return 0


class _Run:
    """A pattern on its way from generation `first` to `last`."""

    def __init__(self, arguments: Namespace, world: World) -> None:
        self._arguments, self._world = arguments, world
        animated = outputs.suffix_of(arguments) == ".gif"
        self._every: int = (
            interval(arguments.n, arguments.every) if animated else arguments.every or 1
        )
        source = open_source(arguments, world)
        self._checkpoint = self._series = self.animation = None
        if arguments.checkpoint:
            self._checkpoint = Checkpoint(arguments, source, world)
            self.pattern, self._first = self._checkpoint.pattern, self._checkpoint.start
        else:
            self.pattern = realise(first_spec(arguments, source, world), arguments, world)
            self._first = self.pattern.generation
        self._last = self._first + arguments.n
        self.gained, self.seconds = 0, 0.0
        if animated:
            settings = outputs.camera_of(arguments), arguments.fps, arguments.threads
            self.animation = world.together(
                lambda: Animation(self.pattern, arguments.n, self._every, *settings)
            )
        if arguments.series:
            self._series = Series(self.pattern, arguments, self._every, world)
            self._begin_series(self._series)

    @property
    def _since_record(self) -> int:
        return (self.pattern.generation - self._first) % self._every

    @property
    def _records(self) -> int:
        """How many whole intervals have passed."""
        return (self.pattern.generation - self._first) // self._every

    def _begin_series(self, series: Series) -> None:
        now, recorder = self.pattern.generation, series.recorder
        if now > self._first:
            series.resume(range(self._first, now + 1, self._every))
        recorder.since = self._since_record
        if self._checkpoint and recorder.since and self._arguments.activity:
            recorder.before = self._checkpoint.sample(self._records, now - recorder.since)
        if now == self._first or (now == self._last and recorder.since):
            series.record(recorder.counts())

    def _draw_if_due(self) -> None:
        if self.animation and (not self._since_record or self.pattern.generation == self._last):
            self.animation.record()

    def _advance_briefly(self) -> int:
        before, threads = self.pattern.generation, self._arguments.threads
        wanted, counts = self._last - before, None
        if self.animation:
            wanted = min(wanted, self._every - self._since_record)
        began = time.perf_counter() - PREPARATION.seconds
        if self._series:
            counts = self._series.recorder.advance(wanted, threads)
        else:
            self.pattern.advance(wanted, threads)
        self.seconds += time.perf_counter() - PREPARATION.seconds - began
        if self._series and counts is not None:
            self._series.record(counts)
        if gained := self.pattern.generation - before:
            self._draw_if_due()
        return gained

    def advance(self, signals: list[int]) -> int:
        """Run to the last generation. Returns the signal that stopped it sooner, or 0."""
        pattern, arguments, world = self.pattern, self._arguments, self._world
        saved_at = time.monotonic()
        self._draw_if_due()
        with terminal.progress_bar(self._last - pattern.generation, "gen", world.rank == 0) as bar:
            while pattern.generation < self._last:
                try:
                    gained = self._advance_briefly()
                except MemoryError:
                    if pattern.edges is None:  # a plane is still at a true generation
                        self.save_progress()
                    raise
                self.gained += gained
                bar(gained)
                overdue = time.monotonic() - saved_at >= arguments.checkpoint_every
                votes = world.gather((max(signals, default=0), overdue))
                if stopped_by := max(votes)[0]:
                    return stopped_by
                if self._checkpoint and votes[0][1] and gained:
                    self._save_if_possible()
                    saved_at = time.monotonic()
        return 0

    def _save_if_possible(self) -> None:
        """A file that another program has open is no reason to give up a run."""
        try:
            self.save_progress()
        except OSError as error:
            if not atomic.is_held_open(error):
                raise
            warn(
                f"cannot replace {error.filename}, which may be open in another program "
                f"({error.strerror}), so the checkpoint will be saved later"
            )

    def save_progress(self) -> None:
        """Publish the series first: a resumed run can drop rows, but cannot make them up."""
        if self._series:
            self._series.publish()
        if self._checkpoint:
            between = self._series and self._since_record and self._series.recorder.before
            self._checkpoint.save(self._records, between or None)

    def close(self) -> None:
        """Release the series' waiting rows."""
        if self._series:
            self._series.close()


def _report(job: _Run, population: int, skipped: int, arguments: Namespace, world: World) -> None:
    pattern = job.pattern
    height, width = pattern.shape
    facts: dict[str, object] = {"generation": pattern.generation, "population": population}
    settings: dict[str, object] = {"rule": str(pattern.rule)}
    if arguments.random is not None:
        settings["seed"] = arguments.seed
    settings["engine"] = pattern.engine
    if world.size > 1:
        settings["ranks"] = world.size
    if arguments.json:
        boundary = str(pattern.edges or "infinite")
        facts |= {"width": width, "height": height, "boundary": boundary}
        times = {"seconds": round(job.seconds, 6), "compile_seconds": round(PREPARATION.seconds, 6)}
        print(json.dumps(facts | settings | times))
        return
    work, unit = (height * width, "cell updates") if pattern.edges else (1, "generations")
    rate = Decimal(job.gained * work - skipped) / Decimal(job.seconds or 1)
    facts |= {"size": terminal.describe_size(pattern), **settings}
    facts |= {"time": f"{job.seconds:.3f} s", "rate": f"{rate:.3g} {unit} a second"}
    if skipped:
        share = 1000 * skipped // (job.gained * work) / 10
        facts["skipped"] = f"{share}% of the updates, which only repeat and are not in the rate"
    if PREPARATION.compiled:
        facts["compiling"] = f"{PREPARATION.seconds:.1f} s, which is not in the time or the rate"
    terminal.show(facts)
    if world.size == 1 and arguments.o != outputs.STANDARD_OUTPUT and (rows := pattern.drawing()):
        print("", *rows, sep="\n")
