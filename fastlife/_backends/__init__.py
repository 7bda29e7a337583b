"""The ways to advance a bounded board, and the choice among them.

To add one, write a `Backend`, and list it here. Where costs are equal, the earlier one wins.
"""

from .adapters import BoardByBoard, CountForEach, NothingToDo, OnACopy, Transposed
from .base import BACKENDS, Backend, choose
from .bitpacked import Bitpacked, BitpackedSmall, BitpackedStack
from .classic import ClassicParallel, ClassicSerial
from .cuda import Cuda
from .families import GenerationsInPlace, Narrowed, OtherFamilies
from .noisy import Noisy
from .simd import SimdParallel, SimdSerial

BACKENDS.extend([SimdSerial, SimdParallel, Bitpacked, BitpackedSmall, BitpackedStack])
BACKENDS.extend([ClassicSerial, ClassicParallel])
BACKENDS.extend([GenerationsInPlace, Narrowed, OtherFamilies])
BACKENDS.extend([Noisy, Cuda])
BACKENDS.extend([NothingToDo, Transposed, OnACopy, BoardByBoard])

__all__ = ["BACKENDS", "Backend", "CountForEach", "Cuda", "OnACopy", "choose"]
