"""`fastlife run`: advance a pattern, and write what the flags ask for.

The pattern advances in short steps, of some milliseconds each. Between two steps its cells are a
true generation, so that is where rows and frames are recorded, checkpoints are saved, and signals
are acted on. A signal's handler only takes note of it.
"""

import contextlib
import sys
import time
from argparse import Namespace

from fastlife._convert.foreign import warn
from fastlife._files import saving
from fastlife._files.disk import atomic
from fastlife._files.graphics.animation import Animation, camera_for, frame_milliseconds, interval
from fastlife._kernels.machine.signals import caught, named
from fastlife._kernels.machine.waiting import PREPARATION
from fastlife._model.aliases import Numbers
from fastlife._mpi.world import ROOT, World
from fastlife._patterns.sampling import Recorder
from fastlife._patterns.schedule import Schedule

from . import outputs, status, terminal
from .checkpoint import Checkpoint
from .series import SeriesFile
from .start import add_noise, build_pattern, initial_spec, open_source, use_device
from .summary import Work, print_summary


def run(arguments: Namespace, comm: World) -> int:
    """Run the command, and return its exit status."""
    comm.from_root(lambda: outputs.check(arguments))
    with contextlib.ExitStack() as cleanup:
        if arguments.checkpoint:
            lock = atomic.claimed(arguments.checkpoint, "another run")
            comm.from_root(lambda: cleanup.enter_context(lock))
        runner = _Runner(arguments, comm)
        cleanup.callback(runner.close)
        signals = cleanup.enter_context(caught(named("SIGINT", "SIGTERM", "SIGUSR1")))
        stop_signal = runner.advance_to_end(signals)
        runner.save_progress()

    pattern = runner.pattern
    if stop_signal:
        if comm.is_root:
            saved = f"; saved in {arguments.checkpoint}" if arguments.checkpoint else ""
            print(f"fastlife: stopped at generation {pattern.generation}{saved}", file=sys.stderr)
        return status.stopped_by(stop_signal)
    outputs.write_result(pattern, runner.animation, arguments, comm)
    print_summary(pattern, runner.work, arguments, comm)
    return status.SUCCESS


class _Runner:
    """A pattern on its way from generation `_first` to `_last`. Its methods are collective.

    Rows of a series and frames of a GIF are both samples. There is one at `_first`, one after each
    `_every` generations, and one at `_last`. A resumed run keeps its original `_first`.
    """

    def __init__(self, arguments: Namespace, comm: World) -> None:
        self._arguments = arguments
        self._comm = comm
        self._checkpoint: Checkpoint | None = None
        self._series: SeriesFile | None = None
        self.animation: Animation | None = None
        self.work = Work()

        source = open_source(arguments, comm)
        if arguments.checkpoint:
            self._checkpoint = Checkpoint(arguments, source, comm)
            self.pattern = self._checkpoint.pattern
            self._first = self._checkpoint.start
        else:
            spec = initial_spec(arguments, source, comm)
            self.pattern = build_pattern(spec, arguments.engine, comm)
            self._first = self.pattern.generation
        comm.together(lambda: add_noise(self.pattern, arguments, self._first))
        comm.together(lambda: use_device(self.pattern, arguments, comm))
        if suffix := outputs.result_format(arguments):
            comm.together(lambda: saving.check_states(suffix, self.pattern))
        self._last = self._first + arguments.generations

        self._every: int = arguments.every or 1
        if suffix == ".gif":
            self._every = interval(arguments.generations, arguments.every)
            self.animation = comm.together(self._new_animation)
        if arguments.series:
            self._begin_series()

    def close(self) -> None:
        """Release the temporary file of the series."""
        if self._series:
            self._series.close()

    # Samples

    @property
    def _sample_number(self) -> int:
        """How many whole intervals have passed."""
        return (self.pattern.generation - self._first) // self._every

    @property
    def _since_sample(self) -> int:
        """How many generations have passed since the last whole interval."""
        return (self.pattern.generation - self._first) % self._every

    def _new_animation(self) -> Animation:
        arguments = self._arguments
        generations = arguments.generations
        milliseconds = frame_milliseconds(arguments.fps)
        asked = outputs.camera_of(arguments)
        camera = camera_for(self.pattern, generations, asked, arguments.threads)
        return Animation(camera, Schedule.evenly(generations, self._every).samples, milliseconds)

    def _record_frame_if_due(self) -> None:
        is_due = self._since_sample == 0 or self.pattern.generation == self._last
        if self.animation and is_due:
            self.animation.record(self.pattern)

    def _begin_series(self) -> None:
        """Open the series, and bring it up to the generation at which the pattern stands."""
        activity = self._arguments.activity
        now = self.pattern.generation
        self._series = SeriesFile(self._arguments.series, self._every, activity, self._comm)
        self._recorder = Recorder(self.pattern, self._every, activity=activity)
        if now == self._first:
            self._series.record(self._recorder.counts(), now)
            return
        self._series.resume(range(self._first, now + 1, self._every))
        if self._since_sample:
            self._recorder.since = self._since_sample
            if self._checkpoint and activity:
                then = now - self._since_sample
                self._recorder.before = self._checkpoint.load_sample(self._sample_number, then)
            if now == self._last:  # `resume` dropped the final row, which ends no whole interval
                self._series.record(self._recorder.counts(), now)

    # Advancing

    def advance_to_end(self, signals: list[int]) -> int:
        """Run to the last generation. Returns the signal that stopped the run sooner, or else 0.

        `signals` is a list that gains the number of each signal as it arrives.
        """
        saved_at = time.monotonic()
        self._record_frame_if_due()
        remaining = self._last - self.pattern.generation
        with terminal.progress_bar(remaining, "gen", visible=self._comm.is_root) as progress:
            while self.pattern.generation < self._last:
                try:
                    completed = self._advance_briefly()
                except MemoryError:
                    if self.pattern.edges is None:  # a plane is still at a true generation
                        self.save_progress()
                    raise
                progress(completed)
                stop_signal, save_is_due = self._agree_what_to_do(signals, saved_at)
                if stop_signal:
                    return stop_signal
                if self._checkpoint and save_is_due and completed:
                    self._save_progress_if_possible()
                    saved_at = time.monotonic()
        return 0

    def _agree_what_to_do(self, signals: list[int], saved_at: float) -> tuple[int, bool]:
        """Give all ranks the same answer: the signal to stop for, or 0, and whether to save.

        A signal on any rank stops them all. Their clocks differ, so the root's decides on saving.
        """
        own_signal = max(signals, default=0)
        is_due_here = time.monotonic() - saved_at >= self._arguments.checkpoint_every
        all_signals, is_due = zip(*self._comm.gather((own_signal, is_due_here)), strict=True)
        return max(all_signals), is_due[ROOT]

    def _advance_briefly(self) -> int:
        """Take one short step and record its samples. Returns its generations, which may be 0."""
        before = self.pattern.generation
        wanted = self._last - before
        if self.animation:
            wanted = min(wanted, self._every - self._since_sample)

        counts: Numbers | None = None
        started = _time_without_compiling()
        if self._series:
            counts = self._recorder.advance(wanted, self._arguments.threads)
        else:
            self.pattern.advance(wanted, self._arguments.threads)
        self.work.seconds += _time_without_compiling() - started

        completed = self.pattern.generation - before
        self.work.generations += completed
        if self._series and counts is not None:
            self._series.record(counts, self.pattern.generation)
        if completed:
            self._record_frame_if_due()
        return completed

    # Saving

    def save_progress(self) -> None:
        """Publish the series, and then save the checkpoint.

        The order matters, because a resumed run can drop extra rows but cannot make up lost ones.
        """
        sample = None
        if self._series:
            self._series.publish()
            if self._since_sample:
                sample = self._recorder.before
        if self._checkpoint:
            self._checkpoint.save(sample, self._sample_number)

    def _save_progress_if_possible(self) -> None:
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


def _time_without_compiling() -> float:
    """A clock, in seconds, that stands still while kernels are compiled or loaded."""
    return time.perf_counter() - PREPARATION.seconds
