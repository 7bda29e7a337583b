"""The `record` fixture, to which a benchmark gives its trials or its figure."""

from collections.abc import Mapping, Sequence

import pytest

from .harness import Trial, alternate
from .results import Point, Result, Row
from .scales import Scale


class Recorder:
    """Takes a benchmark's measurement, and attaches the `Result` to pytest's report of it."""

    def __init__(self, item: pytest.Item, scale: Scale) -> None:
        self._item = item
        self._scale = scale

    def race(
        self,
        ours: Trial,
        *rivals: Trial,
        rows: Sequence[Row] = (),
        case: str = "",
        rounds: int | None = None,
        point: Point | None = None,
        rival_is_ceiling: bool = False,
    ) -> None:
        """Time our trial in turn with its rivals, and record it against the best of them."""
        (outcome,) = alternate([[ours, *rivals]], rounds or self._scale.rounds)
        result = Result(
            self._item.name,
            rows,
            case,
            ours=outcome.ours,
            rival=outcome.rival,
            ratios=outcome.ratios,
            point=point,
            rival_is_ceiling=rival_is_ceiling,
        )
        self._item.user_properties.append(("result", result))

    def interleave(self, races: Mapping[str, Sequence[Trial]], row: Row, rounds: int) -> None:
        """As `race` for each case of a row, with every case's rounds spread over the whole time."""
        outcomes = alternate(list(races.values()), rounds)
        for case, outcome in zip(races, outcomes, strict=True):
            result = Result(f"{self._item.name}[{case}]", [row], case, **outcome._asdict())
            self._item.user_properties.append(("result", result))

    def figure(self, value: float, row: Row) -> None:
        """Record something that is not a ratio of speeds."""
        result = Result(self._item.name, [row], figure=value)
        self._item.user_properties.append(("result", result))
