import subprocess
import sys

import pytest

from hf_firo import _cache

SCRIPT = """
import hf_firo
from hf_firo import _cache
from hf_firo.engine.settings import NOISES

texts = ["I recieved teh parcel.", "y0u are s.t.u.p.i.d, f***ing br****ant", "rnodern impor-\\ntant café"]
for noise in NOISES:
    hf_firo.Denoiser(noise=noise)(texts)
print(list(_cache.used))
"""


@pytest.mark.skipif(not _cache.PREBUILT.exists(), reason="Only an installed wheel has prebuilt files.")
def test_an_installed_package_compiles_and_builds_nothing(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[]\n", "")
