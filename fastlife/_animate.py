"""`animate`: a run, or frames that are given, as a movie."""

import base64
import functools
import io
import itertools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ._board import Board
from ._convert import checks, coordinates
from ._files.graphics import animation, colours, pictures
from ._files.graphics.animation import Animation
from ._files.graphics.pictures import Camera
from ._model.edges import DEAD_EDGES, Edges
from ._model.options import Boundary
from ._model.rule import DEFAULT_RULE, Rule, RuleLike
from ._noise import Noise, draws_of, move_on
from ._patterns.pattern import Pattern
from ._patterns.schedule import Schedule
from ._progress import progress_bar
from ._universe import Universe


class Movie:
    """What `animate` returns. A notebook plays it."""

    def __init__(self, recorded: Animation, frame_count: int) -> None:
        self._animation = recorded
        self._frame_count = frame_count

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .gif, or with the `video` extra an .mp4, atomically."""
        animation.check_name(path)
        self._animation.save(path)

    def _repr_html_(self) -> str:
        gif = io.BytesIO()
        self._animation.write(gif)
        return f'<img src="data:image/gif;base64,{base64.b64encode(gif.getvalue()).decode()}">'

    def __repr__(self) -> str:
        return f"<Movie frames={self._frame_count}>"


def animate(
    pattern: Any,
    generations: int | None = None,
    path: str | os.PathLike[str] | None = None,
    *,
    every: int | None = None,
    window: tuple[int, int, int, int] | None = None,
    scale: float | None = None,
    fps: float | None = None,
    rule: RuleLike | None = None,
    boundary: Boundary | None = None,
    alive: float = 1,
    noise: Noise | None = None,
    colors: Sequence[Any] | None = None,
    progress: bool = False,
) -> Movie:
    """A movie of a run of a `Board`, a `Universe`, an array, lists or a set, saved to any `path`.

    The pattern itself is not changed. With no `generations`, it is a sequence of frames instead.
    There is a frame every `every` generations, by default a hundredth of the run. `window` is
    (top, left, bottom, right), and on the plane it defaults to where the action is. `scale` is
    pixels a cell, and below 1 the picture is shaded by density. `colors` has one for each state.
    """
    camera = Camera.checked(window, scale)
    milliseconds = animation.frame_milliseconds(fps)
    if every is not None:
        every = checks.whole(every, "every", 1)
    if path is not None:
        animation.check_name(path)

    frames: Iterable[Pattern]
    if generations is None:
        if noise is not None:
            raise ValueError("noise is for a run, so give its generations")
        frames = [_copy_of(frame, rule, boundary, alive) for frame in _given(pattern, every)]
        first = frames[0]
        if len({frame.edges and frame.shape for frame in frames}) > 1:
            raise ValueError("the frames must all have one shape")
        count = len(frames)
        boxes = [frame.box for frame in frames if frame.count()] or [first.box]
        box = functools.reduce(coordinates.union, boxes)
        camera = camera._replace(window=camera.window or pictures.framing(first, box))
    else:
        generations = checks.whole(generations, "generations")
        schedule = Schedule.evenly(generations, animation.interval(generations, every))
        first = _copy_of(pattern, rule, boundary, alive)
        first.set_noise(draws_of(noise, bounded=first.edges is not None))
        count = schedule.samples
        frames = _run(first, schedule)
        camera = animation.camera_for(first, generations, camera, thread_limit=None)

    palette = None if colors is None else colours.chosen_palette(colors, first.rule.states)
    recorded = Animation(camera, count, milliseconds, palette)
    with progress_bar(count, "frame", progress) as report:
        for frame in frames:
            recorded.record(frame)
            report(1)
    if path is not None:
        recorded.save(path)
    move_on(noise, generations or 0)
    return Movie(recorded, count)


def _run(pattern: Pattern, schedule: Schedule) -> Iterator[Pattern]:
    for interval in schedule.intervals():
        pattern.run(interval, thread_limit=None)
        yield pattern


def _given(frames: Any, every: int | None) -> Iterator[Any]:
    """The frames to show, one at a time, since a generator may give the same board again."""
    is_one_pattern = isinstance(frames, Board | Universe | set | frozenset)
    if is_one_pattern or not isinstance(frames, Iterable):
        raise _not_frames()
    count = 0
    for count, frame in enumerate(itertools.islice(frames, 0, None, every), 1):
        if count > animation.MAX_FRAMES + 1:
            raise ValueError(
                f"an animation is limited to {animation.MAX_FRAMES} frames; raise every"
            )
        if not isinstance(frame, Board | Universe) and np.ndim(frame) == 1:
            raise _not_frames()
        yield frame
    if not count:
        raise ValueError("there are no frames")


def _not_frames() -> Exception:
    return TypeError("give the generations to run, or a sequence of frames, such as history gives")


def _copy_of(pattern: Any, rule: Any, boundary: Any, alive: Any) -> Pattern:
    """A `Board` or a `Universe` as it is, and other cells under this rule and boundary."""
    if not isinstance(pattern, Board | Universe):
        cells_rule = DEFAULT_RULE if rule is None else rule
        if isinstance(pattern, set | frozenset):
            pattern = Universe(pattern, rule=cells_rule)
        else:
            edges: Boundary = "dead" if boundary is None else boundary
            return Board(pattern, rule=cells_rule, boundary=edges, alive=alive)._pattern
    own = pattern.copy()._pattern
    has_other_rule = rule is not None and Rule.parse(rule) != own.rule
    has_other_edges = boundary is not None and Edges.parse(boundary) != (own.edges or DEAD_EDGES)
    if has_other_rule or has_other_edges or alive != 1:
        raise ValueError(
            "a Board or an infinite pattern keeps its own rule, edges and live value; "
            "to change them, animate an array of its cells"
        )
    return own
