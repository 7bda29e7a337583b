"""Noticing that cells have entered a cycle, so that a long run can skip whole periods.

Now and then the cells are checked. If they are as they were at an earlier check, the time between
the two is a period, though seldom the least. A state is remembered by its SHA-256, since there is
no room for a copy.

Checks are a multiple of `COMMON_PERIOD` apart, and otherwise irregular. So by the birthday paradox,
a period that is p times as long shows itself in about √p checks.
"""

import hashlib
from collections.abc import Callable

from fastlife._model.aliases import Rows

from . import tuning

COMMON_PERIOD = 120  # generations; the periods of the usual oscillators all divide it


def check_cost(words: int) -> int:
    """What it costs to check so many words of cells (see `tuning`)."""
    return tuning.BOARD_CALL_COST + tuning.HASHED_CELL_COST * 64 * words


class CycleFinder:
    """What is known about the states of some cells since they were last edited."""

    def __init__(self) -> None:
        self.period = 0  # until one is known
        self._seen: dict[bytes, int] = {}  # the generation of each hash
        self._first_check = 0  # a generation
        self._next_check = 0
        self._checks = 0
        self._checks_per_hash_kept = 1

    def skippable(self, generations: int) -> int:
        """How many of some generations are known to change nothing."""
        return generations - generations % self.period if self.period else 0

    def check_if_due(
        self, now: int, generations: int, interval: int, read: Callable[[], Rows]
    ) -> int:
        """Returns how many generations may be run before this is called again.

        `generations` is what is left of the run, and `interval` is how many it takes to afford a
        check.
        """
        if self.period or generations < tuning.MIN_CHECKS * (interval + COMMON_PERIOD):
            return generations
        if now >= self._next_check and now % COMMON_PERIOD == 0:
            if not self._seen:
                self._first_check = now
            if generations >= tuning.MANY_CHECKS * interval:
                interval = min(interval, (now - self._first_check) // 4)
            self._check(now, interval, read())
        until_common_period = -now % COMMON_PERIOD
        return max(self._next_check - now, until_common_period)

    def _check(self, now: int, interval: int, cells: Rows) -> None:
        fingerprint = hashlib.sha256(cells.data).digest()
        if fingerprint in self._seen:
            self.period = now - self._seen[fingerprint]
        self._remember(fingerprint, now)
        # The hash also serves as a random number, to wait for between one interval and two.
        least = interval // COMMON_PERIOD + 1
        extra = int.from_bytes(fingerprint[:4], "big") % (least + 1)
        self._next_check = now + COMMON_PERIOD * (least + extra)

    def _remember(self, fingerprint: bytes, now: int) -> None:
        """Keep a bounded number of hashes, evenly spread over all the checks so far."""
        if len(self._seen) >= tuning.MAX_HASHES:
            self._seen = dict(list(self._seen.items())[::2])
            self._checks_per_hash_kept *= 2
        if self._checks % self._checks_per_hash_kept == 0:
            self._seen[fingerprint] = now
        self._checks += 1
