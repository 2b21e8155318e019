"""Share work among processes, and keep its order."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from hf_firo.engine.denoiser import Engine
from hf_firo.engine.streaming import LinePart, correct_lines, line_parts
from hf_firo.engine.text.sections import sections

Tool = TypeVar("Tool")
Job = TypeVar("Job")
Answer = TypeVar("Answer")

# Enough to keep a worker busy while the caller writes its results.
_JOBS_PER_WORKER = 8
_function: Callable[[Any], Any]


def _start_worker(function: Callable[[Any, Any], Any], make_tool: Callable[[], Any]) -> None:
    global _function
    _function = partial(function, make_tool())
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    # The collector would walk, and so copy, all that a fork inherits.
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    multiprocessing.parent_process().join()  # type: ignore[union-attr]
    os._exit(1)


def _work(job: Any) -> Any:
    return _function(job)


def _submitted(pool: ProcessPoolExecutor, jobs: Iterator[Any]) -> Iterator[Future[Any]]:
    """An error in reading the jobs takes its turn, so the answers before it are not lost."""
    try:
        for job in jobs:
            yield pool.submit(_work, job)
    except Exception as error:
        failure: Future[Any] = Future()
        failure.set_exception(error)
        yield failure


def map_in_workers(
    function: Callable[[Tool, Job], Answer], make_tool: Callable[[], Tool], jobs: Iterable[Job], workers: int
) -> Iterator[Answer]:
    """`function(tool, job)` for each job, read a little ahead. Each process makes its own tool, such as an engine."""
    here = partial(function, make_tool())
    jobs = iter(jobs)
    # A daemon, such as a worker of `datasets.map`, may have no children.
    if workers < 2 or multiprocessing.current_process().daemon:
        yield from map(here, jobs)
        return
    # So a small input starts no process, and the kernels are compiled once.
    yield from map(here, islice(jobs, 1))
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(function, make_tool))
    try:
        futures = _submitted(pool, jobs)
        pending = deque(islice(futures, _JOBS_PER_WORKER * workers))
        while pending:
            yield pending.popleft().result()
            pending.extend(islice(futures, 1))
    except BrokenProcessPool as error:
        raise ChildProcessError(
            "A worker ended before its work was done. If memory ran out, use fewer workers. A script that uses "
            'workers on macOS or Windows needs `if __name__ == "__main__":`.'
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def stream_in_workers(
    make_engine: Callable[[], Engine], pieces: Iterable[str], workers: int
) -> Iterator[list[LinePart]]:
    """`denoise_stream`, with each section as a job."""
    jobs = sections(pieces, make_engine().joins_lines)
    return line_parts(map_in_workers(correct_lines, make_engine, jobs, workers))
