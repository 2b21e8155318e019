"""The peak memory of `firo denoise` and all its workers, beside symspellpy (Linux).

It is the proportional set size (PSS), in which a page that processes share counts once.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from hf_firo.data.typo_sets import read_sets

SYMSPELL = "import peers; peers.symspell_compound()(['wake up'])"


def megabytes(process: str) -> float:
    with suppress(OSError, IndexError):  # It has ended.
        own = int(Path(f"/proc/{process}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]) / 1024
        children = " ".join(path.read_text() for path in Path(f"/proc/{process}/task").glob("*/children"))
        return own + sum(map(megabytes, children.split()))
    return 0


def peak(*arguments: str | Path) -> float:
    highest = 0.0
    with subprocess.Popen([sys.executable, *arguments], cwd=Path(__file__).parent, stdout=subprocess.DEVNULL) as child:
        while child.poll() is None:
            highest = max(highest, megabytes(str(child.pid)))
            time.sleep(0.05)
    if child.returncode:
        raise SystemExit(f"{arguments} failed.")
    return highest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    texts = [text for text_set in read_sets(parser.parse_args().data) for text in text_set.sources]
    peer = peak("-c", SYMSPELL)
    print(f"symspellpy with its dictionaries: {peer:.0f} MB")
    with tempfile.TemporaryDirectory() as folder:
        path, command = Path(folder, "input.txt"), ("-m", "hf_firo", "denoise")
        path.write_text("\n".join(texts * 10), encoding="utf-8")
        peak(*command, path)  # This one may compile.
        one, four = (peak(*command, path, "--workers", count) for count in "14")
        print(f"one process: {one:.0f} MB, {one / peer:.1f} times symspellpy")
        print(f"four workers: {four:.0f} MB, {four / one:.2f} times one process", flush=True)
        for copies in (3, 30):
            path.write_text(" ".join(texts * copies), encoding="utf-8")
            print(f"one line of {path.stat().st_size / 1e6:.0f} MB: {peak(*command, path):.0f} MB", flush=True)


if __name__ == "__main__":
    main()
