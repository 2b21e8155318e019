import os
import subprocess
import sys

import pytest

SCRIPT = """
import numba, numpy as np
from hf_firo.model.products import TILE_ROWS, multiply, packed

random, rows = np.random.default_rng(0), 2 * TILE_ROWS
inputs, weight, bias = (random.normal(size=shape).astype(np.float32) for shape in ((rows, 19), (50, 19), 50))
outputs = np.empty((rows, 64), np.float32)
numba.njit(lambda x, panels, y: multiply(x, len(x) - 1, panels, 0.0, y))(inputs, packed(weight, bias), outputs)
np.testing.assert_allclose(outputs[:, :50], np.maximum(inputs @ weight.T + bias, 0), atol=1e-5)
"""


@pytest.mark.parametrize("environment", [{}, {"NUMBA_CPU_NAME": "generic"}], ids=["this CPU", "narrow vectors"])
def test_a_product_is_numpys(environment):
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
