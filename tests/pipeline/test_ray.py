import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# New namespaces: one whose only network is loopback, and one in which no process outlives the job.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--fork", "--kill-child"]
ISOLATED += ["sh", "-c", 'ip link set lo up && "$@"', "sh"]
ONLY_LOOPBACK = "import socket; assert [name for _, name in socket.if_nameindex()] == ['lo']"


def can_isolate():
    command = [*ISOLATED, sys.executable, "-c", ONLY_LOOPBACK]
    return shutil.which("unshare") and subprocess.run(command, capture_output=True, check=False).returncode == 0


def private_environment(home):
    # Without this file Ray asks the clouds' metadata services where it runs, even when usage reports are off.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    kept = {name: value for name, value in os.environ.items() if not name.lower().startswith("ray_")}
    return {name: value for name, value in kept.items() if not name.lower().endswith("_proxy")} | {
        "HOME": str(home),
        "RAY_TMPDIR": str(home),
        "RAY_USAGE_STATS_ENABLED": "0",
        # On Linux too. Ray otherwise turns 127.0.0.1 into the machine's outer address.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "HF_HUB_OFFLINE": "1",
    }


def test_no_row_is_lost_or_doubled_when_a_worker_is_killed(denoise, tmp_path):
    if importlib.util.find_spec("ray") is None:
        pytest.skip("needs the extra `ray`")
    if not can_isolate():
        pytest.skip("cannot make a network namespace that has only loopback")
    texts = [None if row % 7 == 0 else "Fine." if row < 600 else f"I recieved parcel {row}." for row in range(4000)]
    expected = [
        text and result["denoised_text"]
        for text, result in zip(texts, denoise([text or "" for text in texts]), strict=True)
    ]
    for name in ("in", "workers"):
        (tmp_path / name).mkdir()
    table = pa.table({"id": range(4000), "text": texts})
    for part in range(8):
        pq.write_table(table.slice(500 * part, 500), tmp_path / "in" / f"{part}.parquet")
    # The paths of Ray's sockets must be short.
    with tempfile.TemporaryDirectory() as home:
        command = [*ISOLATED, sys.executable, Path(__file__).with_name("ray_job.py"), tmp_path]
        subprocess.run(command, env=private_environment(Path(home)), check=True, timeout=900)
    assert json.loads((tmp_path / "address.json").read_text()).startswith("127.0.0.1:")
    assert (tmp_path / "killed").exists()
    assert len(list((tmp_path / "workers").iterdir())) >= 2
    result = pq.read_table(tmp_path / "out").sort_by("id")
    assert result.select(["id", "text"]).to_pydict() == {"id": list(range(4000)), "text": expected} != table.to_pydict()
    by_numpy = pq.read_table(tmp_path / "out_by_numpy")
    assert by_numpy.schema.equals(result.schema)
    assert by_numpy.to_pylist() == result.take(by_numpy["id"]).to_pylist()
