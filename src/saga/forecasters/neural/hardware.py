"""Where a network runs, and at which precision."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

import torch

from saga.config import Compute
from saga.errors import SagaError

_LARGEST_KEPT_BYTES = 2**25 - 2**16
_WIDE = 192  # narrower networks spend their time outside the matrix products
_MOST_WORKERS = 4  # more would wait for the interpreter
_Result = TypeVar("_Result")


class Hardware:
    def __init__(self, config: Compute, width: int) -> None:
        if config.device == "cuda" and not torch.cuda.is_available():
            raise SagaError("compute.device is 'cuda', but PyTorch finds no GPU; use 'auto'")
        on_gpu = config.device != "cpu" and torch.cuda.is_available()
        self.device = torch.device("cuda" if on_gpu else "cpu")
        # Emulated bfloat16 is slower than float32, so only native support counts.
        native = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if on_gpu
            else torch.cpu._is_avx512_bf16_supported()
        )
        self.bfloat16 = native if config.precision == "auto" else config.precision == "bfloat16"
        wide, automatic = width >= _WIDE, config.precision == "auto"
        self.integers = wide and automatic and not on_gpu and torch.cpu._is_vnni_supported()
        self._most_workers = 1 if wide or on_gpu else _MOST_WORKERS
        # Once glibc has freed a block this large it keeps smaller ones for reuse. Otherwise it
        # returns every activation to the system, and page faults take a third of the time.
        torch.empty(_LARGEST_KEPT_BYTES, dtype=torch.uint8)

    def map(self, work: Callable[[int], _Result], items: Iterable[int]) -> list[_Result]:
        """A narrow network's operations are too small to share, so threads take whole items."""
        threads = torch.get_num_threads()
        workers = min(threads, self._most_workers)
        if workers == 1:
            return [work(item) for item in items]
        each = partial(torch.set_num_threads, threads // workers)
        try:
            with ThreadPoolExecutor(workers, initializer=each) as pool:
                return list(pool.map(work, items))
        finally:
            torch.set_num_threads(threads)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    @property
    def paths_at_once(self) -> int:
        """A CPU is fastest when a step's activations stay in its cache; a GPU wants long rows."""
        return 131_072 if self.device.type == "cuda" else 4_096
