"""Noticing that cells have entered a cycle, so that a long run can skip its laps.

Now and then the cells are looked at. If they are as they were at an earlier look, the time between
the two is a period, though seldom the least. Looks are a multiple of `STRIDE` apart, which the
common periods divide, and otherwise irregular, so that a period of p strides shows itself in about
√p of them. A state is remembered by its SHA-256, since there is no room for a copy.
"""

import hashlib
from collections.abc import Callable

from fastlife._model.aliases import Words

from . import tuning

STRIDE = 120


def look_cost(words: int) -> int:
    """What a look at so many words takes, in bit-sliced cell updates."""
    return tuning.BOARD_CALL_COST + tuning.DIGEST_COST * 64 * words


class Cycles:
    """The history of some cells since they were last edited."""

    def __init__(self) -> None:
        self.period = 0  # until one is known
        self._seen: dict[bytes, int] = {}
        self._first = self._due = self._looks = 0
        self._kept_every = 1

    def laps_in(self, generations: int) -> int:
        """How many of some generations are known to change nothing."""
        return generations - generations % self.period if self.period else 0

    def allow(self, now: int, generations: int, gap: int, read: Callable[[], Words]) -> int:
        """Look if it is time to, and return how many generations to run before asking again.

        `gap` is how many generations it takes to afford a look.
        """
        if self.period or generations < tuning.LOOKS_IN_A_RUN * (gap + STRIDE):
            return generations
        if now >= self._due and now % STRIDE == 0:
            if not self._seen:
                self._first = now
            if generations >= tuning.EAGER_LOOKS_IN_A_RUN * gap:
                gap = min(gap, (now - self._first) // 4)
            self._look(now, gap // STRIDE + 1, hashlib.sha256(read().data).digest())
        return max(self._due - now, -now % STRIDE)

    def _look(self, now: int, strides: int, digest: bytes) -> None:
        self.period = now - self._seen.get(digest, now)
        if len(self._seen) >= tuning.MOST_DIGESTS:  # those that are kept stay evenly spread
            self._seen, self._kept_every = dict(list(self._seen.items())[::2]), 2 * self._kept_every
        if self._looks % self._kept_every == 0:
            self._seen[digest] = now
        self._looks += 1
        self._due = now + STRIDE * (strides + int.from_bytes(digest[:4], "big") % (strides + 1))
