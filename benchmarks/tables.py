"""`firo denoise --column` on Parquet: its speed beside the pipeline's, its memory, and what workers gain (Linux)."""

import argparse
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from transformers import pipeline

from hf_firo import DEFAULT_MODEL, cli
from hf_firo.data.typo_sets import read_sets

ROWS_AT_ONCE = 20_000


def texts_in_batches(texts: list[str], rows: int) -> Iterator[list[str]]:
    endless = cycle(texts)
    return (list(islice(endless, min(ROWS_AT_ONCE, rows - first))) for first in range(0, rows, ROWS_AT_ONCE))


def write_table(path: Path, texts: list[str], rows: int) -> None:
    schema = pa.schema({"id": pa.int64(), "text": pa.string(), "price": pa.float64()})
    with pq.ParquetWriter(path, schema, use_dictionary=False) as writer:
        for number, batch in enumerate(texts_in_batches(texts, rows)):
            ids = range(number * ROWS_AT_ONCE, number * ROWS_AT_ONCE + len(batch))
            writer.write_table(pa.table([ids, batch, [row / 100 for row in ids]], schema=schema))


def seconds(clock: Callable[[], float], function: Callable[[], object]) -> float:
    start = clock()
    function()
    return clock() - start


@contextmanager
def watched_memory() -> Iterator[list[float]]:
    """The process's resident megabytes, five times a second."""
    samples: list[float] = []
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.2):
            samples.append(int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    yield samples
    done.set()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of typo sets, whose sentences fill the rows")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--words", type=int, default=6, help="each sentence is cut to so many")
    parser.add_argument(
        "--workers", type=int, help="instead compare so many with one, by the clock: keep the cores free"
    )
    arguments = parser.parse_args()
    sentences = (text for text_set in read_sets(arguments.data) for text in text_set.sources)
    texts, rows = [" ".join(text.split()[: arguments.words]) for text in sentences], arguments.rows
    # With more threads, CPU time would count their waiting, and one worker would not be one core.
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in.parquet"), Path(folder, "out.parquet")

        def command(workers: int = 1) -> None:
            flags = ["--column", "text", "--output", str(output), "--workers", str(workers)]
            if cli.main(["denoise", str(source), *flags]):
                raise SystemExit(1)

        write_table(source, texts, min(rows, 1000))
        command()
        if arguments.workers:
            write_table(source, texts, rows)
            one, expected = seconds(time.perf_counter, command), pq.read_table(output)
            several = seconds(time.perf_counter, lambda: command(arguments.workers))
            print(f"one worker {one:.1f} s, {arguments.workers} workers {several:.1f} s: {one / several:.2f} times")
            print("the same table:", pq.read_table(output).equals(expected))
            return
        write_table(source, texts, rows)
        denoise, sample = pipeline("text-denoising", model=DEFAULT_MODEL), rows // 5
        denoise(texts[:1000])

        def on_lists() -> None:
            for batch in texts_in_batches(texts, sample):
                denoise(batch)

        # The pipeline is timed before and after, in case the machine's speed drifts.
        bare = seconds(time.process_time, on_lists)
        with watched_memory() as samples:
            ours = rows / seconds(time.process_time, command)
        theirs = 2 * sample / (bare + seconds(time.process_time, on_lists))
    print(
        f"the command, loading included: {ours:.0f} rows a second, {ours / theirs:.0%} of the pipeline's {theirs:.0f}"
    )
    print(
        "peak MB in each fifth of its run:",
        [round(part.max()) for part in np.array_split(samples, min(5, len(samples)))],
    )


if __name__ == "__main__":
    main()
