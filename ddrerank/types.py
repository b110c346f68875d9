"""Aliases and units shared by every layer. Times are seconds since 1970, in UTC."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
Columns = Mapping[str, Sequence[Any]]  # Of some items, by name. A missing cell is None.
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

DAY = 86_400.0
