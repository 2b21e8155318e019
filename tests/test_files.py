import bz2
import gzip
import lzma
import os
import signal
import subprocess
import sys
from random import Random

import numpy as np
import pytest
from safetensors.numpy import save_file

from hf_firo._files import open_text, staged


def read(path, encoding="utf-8"):
    with open_text(path, encoding) as file:
        return file.read()


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma), (".GZ", gzip)])
def test_a_damaged_archive_is_named(tmp_path, suffix, module):
    path, text = tmp_path / f"corpus{suffix}", " ".join(map(str, Random(0).sample(range(9999), 999)))
    whole = module.compress(text.encode("utf-8-sig"))
    path.write_bytes(whole)
    assert read(path) == text
    for damaged in (whole[:-20], b"plain text, and long enough", whole[:10] + b"\xff" * 30 + whole[40:]):
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match=f"corpus{suffix} is damaged"):
            read(path)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
def test_sigterm_leaves_no_partial_file(tmp_path):
    script = """
import pathlib, signal
from hf_firo._files import whole_file
with whole_file(pathlib.Path("out.txt")) as file:
    file.write(b"half")
    signal.raise_signal(signal.SIGTERM)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=False).returncode == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_a_missing_file_is_not_called_damaged(tmp_path):
    with pytest.raises(FileNotFoundError):
        read(tmp_path / "missing.gz")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no umask")
@pytest.mark.parametrize("umask", [0o022, 0o002, 0o077])
def test_staged_weights_follow_the_umask(tmp_path, umask):
    before = os.umask(umask)
    try:
        with staged(tmp_path / "model") as draft:
            draft.mkdir()
            save_file({"weight": np.zeros(1)}, draft / "weights")
    finally:
        os.umask(before)
    assert [path.stat().st_mode & 0o777 for path in (tmp_path / "model").iterdir()] == [0o666 & ~umask]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no umask")
@pytest.mark.parametrize("part", [None, "model", "tokenizer"])
def test_a_saved_denoiser_follows_the_umask(denoise, tmp_path, part):
    before = os.umask(0o002)
    try:
        (getattr(denoise, part) if part else denoise).save_pretrained(tmp_path)
    finally:
        os.umask(before)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o664}
