"""What a new process pays before its first answer, and then for one sentence, beside symspellpy. In CPU time.

Run it straight after an install, since only the first run may compile.
"""

import os
import subprocess
import sys
import time
from statistics import median

TEXT = "I recieved teh parcel on Monday, but the box was empty."
OURS = ["-m", "hf_firo", "denoise", "--noise", "auto"]
PEER = [
    "-c",
    "import symspellpy, importlib.resources as resources; checker = symspellpy.SymSpell(2, 7);"
    "checker.load_dictionary(str(resources.files(symspellpy) / 'frequency_dictionary_en_82_765.txt'), 0, 1);"
    "checker.lookup('recieved', symspellpy.Verbosity.TOP)",
]


def start(arguments: list[str]) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    child = subprocess.Popen([sys.executable, *arguments], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, cwd="/")
    child.stdin.write(TEXT.encode())
    child.stdin.close()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def one_sentence() -> None:
    # Not before the starts are measured: a child begins with its parent's peak of memory.
    import peers
    from transformers import pipeline

    import hf_firo

    systems = {
        "symspellpy": peers.symspell_lookup(),
        "Denoiser": hf_firo.Denoiser(),
        "pipeline": pipeline(hf_firo.TASK),
    }
    times: dict[str, list[float]] = {name: [] for name in systems}
    for _ in range(9):
        for name, system in systems.items():
            began = time.process_time()
            for _ in range(200):
                system([TEXT])
            times[name].append((time.process_time() - began) / 200)
    for name, own in times.items():
        print(
            f"one sentence, {name}: {1e6 * median(own):.0f} µs, {median(own) / median(times['symspellpy']):.1f} times"
        )


def main() -> None:
    first, _ = start(OURS)
    ours, memory, peer, peer_memory = map(median, zip(*[(*start(OURS), *start(PEER)) for _ in range(5)], strict=True))
    print(f"symspellpy: {peer:.2f} s and {peer_memory:.0f} MB")
    print(f"firo denoise, first run: {first:.2f} s, {first / peer:.2f} times")
    print(f"firo denoise, later runs: {ours:.2f} s, {ours / peer:.2f} times, and {memory:.0f} MB")
    one_sentence()


if __name__ == "__main__":
    main()
