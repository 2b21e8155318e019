"""The order in which batches reach a process."""

from collections import deque
from collections.abc import Iterator
from random import Random
from typing import Any

from torch.utils.data import DataLoader

_REMEMBERED = 100


def _as_is(batch: Any) -> Any:
    return batch


def feed(batches: Any, numbers: range, repeats: int, workers: int) -> Iterator[Any]:
    """`batches[number]`, each followed by `repeats - 1` recent ones. A GPU would else wait for the denoiser."""
    recent: deque[Any] = deque(maxlen=_REMEMBERED if repeats > 1 else 0)
    random = Random(numbers.start)
    for batch in DataLoader(batches, None, sampler=numbers, num_workers=workers, collate_fn=_as_is):
        recent.append(batch)
        yield batch
        for _ in range(repeats - 1):
            yield random.choice(recent)
