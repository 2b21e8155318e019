"""Peak memory above that of importing torch and transformers, each figure from a process of its own (Linux)."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from hf_firo.data.typo_sets import read_sets

IMPORTS = "import torch; from transformers import pipeline"
PIPELINE = f"{IMPORTS}; import hf_firo; pipeline('text-denoising')(list(open(sys.argv[1], encoding='utf-8')))"
SYMSPELL = f"{IMPORTS}; import peers; peers.symspell_compound()(['wake up'])"
# A child starts with its parent's peak, so the figure comes from the kernel's record of the new program.
REPORT = "import atexit, sys; atexit.register(lambda: print(open('/proc/self/status').read(), file=sys.stderr)); "
COMMAND = "from hf_firo.cli import main; main(['denoise', sys.argv[1]])"


def peak_megabytes(code: str, path: Path, **variables: str) -> float:
    status = subprocess.run(
        [sys.executable, "-c", REPORT + code, path],
        cwd=Path(__file__).parent,
        env=os.environ | variables,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=True,
    ).stderr
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    texts = [text for text_set in read_sets(parser.parse_args().data) for text in text_set.sources]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.txt")
        path.write_text("\n".join(texts), encoding="utf-8")
        base = peak_megabytes(IMPORTS, path)
        print(f"importing torch and transformers: {base:.0f} MB")
        peer = peak_megabytes(SYMSPELL, path) - base
        print(f"symspellpy with its dictionaries: +{peer:.0f} MB")
        for name in ("first run, which compiles", "later runs"):
            ours = peak_megabytes(PIPELINE, path, NUMBA_CACHE_DIR=folder) - base
            print(f"pipeline, {name}: +{ours:.0f} MB, {ours / peer:.1f} times symspellpy", flush=True)
        for copies in (10, 100):
            path.write_text(" ".join(texts * copies), encoding="utf-8")
            ours = peak_megabytes(COMMAND, path, NUMBA_CACHE_DIR=folder) - base
            print(f"firo denoise on one line of {path.stat().st_size / 1e6:.0f} MB: +{ours:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
