"""Array types. Kernels take exactly these, contiguous and writable, so each compiles once."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ids = NDArray[np.int32]  # nodes, pairs, blocks and event positions
Counts = NDArray[np.int64]
Flags = NDArray[np.bool_]
Labels = NDArray[np.object_]  # of str
