"""Aliases and units shared by every layer. Times are seconds since 1970, in UTC."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

DAY = 86_400.0
