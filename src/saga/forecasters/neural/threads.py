"""Sampling a network on several cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

from saga.forecasters.neural.hardware import Hardware

_PATHS = 16_384  # of a `Step`; with fewer, Python's own time shows; more would leave the cache
_MOST_THREADS = 4  # more would only wait for the interpreter


def paths_in_block(hardware: Hardware) -> int:
    return _PATHS if hardware.device.type == "cpu" else hardware.paths_at_once


def workers(hardware: Hardware) -> int:
    return min(torch.get_num_threads(), _MOST_THREADS) if hardware.device.type == "cpu" else 1


def each[Block, Result](
    hardware: Hardware, work: Callable[[Block], Result], blocks: Sequence[Block]
) -> list[Result]:
    """Give each core whole blocks, since most operations are too short for PyTorch to share."""
    work, threads = torch.inference_mode()(work), torch.get_num_threads()
    if (count := min(workers(hardware), len(blocks))) <= 1:
        with hardware.repeatable():
            return [work(block) for block in blocks]
    try:
        with ThreadPoolExecutor(count, "saga", torch.set_num_threads, (threads // count,)) as pool:
            return list(pool.map(work, blocks))
    finally:
        torch.set_num_threads(threads)
