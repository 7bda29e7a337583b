"""Series counted in tiles."""

import pytest

from fastlife._kernels.infinite import tuning
from fastlife._kernels.infinite.tiles import Tiles
from tests.reference import ACORN, GLIDER, moved
from tests.support import check_universe


@pytest.mark.parametrize("every", [1, 2, 5])
def test_a_series_is_right_when_tiles_run_out_of_room_between_samples(monkeypatch, spy, every):
    monkeypatch.setattr(tuning, "FIRST_TILES", 14)
    rebuilt = spy(Tiles, "_rebuild")
    check_universe(ACORN | moved(GLIDER, 100, 100), 700, every, engine="tiles")
    assert len(rebuilt) > 2
