"""Parquet to Parquet on a local Ray with two workers, one of which is killed. test_ray.py runs this in isolation."""

import json
import os
import signal
import socket
import sys
from pathlib import Path

if [name for _, name in socket.if_nameindex()] != ["lo"]:
    sys.exit("Ray may run only in a network namespace that has nothing but loopback.")

import ray

import hf_firo

folder = Path(sys.argv[1])
denoiser = hf_firo.ColumnDenoiser("text", corrections_column="corrections")


def fated(batch):
    repaired = denoiser(batch)
    (folder / "workers" / str(os.getpid())).touch()
    if 2500 in batch["id"].to_pylist() and not (folder / "killed").exists():
        (folder / "killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return repaired


context = ray.init(
    address="local",
    num_cpus=2,
    num_gpus=0,
    include_dashboard=False,
    object_store_memory=200_000_000,
    _node_ip_address="127.0.0.1",
)
rows = ray.data.read_parquet(str(folder / "in"), override_num_blocks=8)
rows.map_batches(fated, batch_format="pyarrow", batch_size=250).write_parquet(str(folder / "out"))
rows.limit(10).map_batches(denoiser).write_parquet(str(folder / "out_by_numpy"))
(folder / "address.json").write_text(json.dumps(context.address_info["gcs_address"]))
ray.shutdown()
