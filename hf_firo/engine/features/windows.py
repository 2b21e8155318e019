"""Which tokens the network reads around each doubt."""

import numpy as np

from hf_firo._jit import kernel
from hf_firo.engine.text.words import BOUNDARY


@kernel
def window_places(input_ids: np.ndarray, spans: np.ndarray, window: int) -> np.ndarray:
    """[doubts, 2 * window]: the tokens before and after each span. From a boundary on it is 0, which is one too."""
    places = np.zeros((len(spans), 2 * window), dtype=np.int64)
    for doubt in range(len(spans)):
        for side in range(2):
            step = 2 * side - 1
            for distance in range(1, window + 1):
                token = spans[doubt, side] + step * distance
                if not 0 <= token < len(input_ids) or input_ids[token] == BOUNDARY:
                    break
                places[doubt, window - side + step * distance] = token
    return places
