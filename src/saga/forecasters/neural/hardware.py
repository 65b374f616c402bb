"""Where a network runs, and at which precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from saga import torchrun
from saga.config import Compute
from saga.errors import SagaError
from saga.progress import log

_LARGEST_KEPT_BYTES = 2**25 - 2**16
_WIDE = 192  # narrower networks spend their time outside the matrix products


def processor_has(feature: str) -> bool:
    return torch.cpu.get_capabilities().get(feature, False)


class Hardware:
    def __init__(self, config: Compute, width: int) -> None:
        self.device, self.wide = _device(config), width >= _WIDE
        on_gpu, automatic = self.device.type == "cuda", config.precision == "auto"
        # Emulated bfloat16 is slower than float32, so only native support counts.
        native = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if on_gpu
            else processor_has("avx512_bf16")
        )
        self.bfloat16 = native if automatic else config.precision == "bfloat16"
        self.dtype = torch.bfloat16 if self.bfloat16 else torch.float32
        self.integers = self.wide and automatic and not on_gpu and processor_has("avx2")
        # Once glibc has freed a block this large it keeps smaller ones for reuse. Otherwise it
        # returns every activation to the system, and page faults take a third of the time.
        torch.empty(_LARGEST_KEPT_BYTES, dtype=torch.uint8)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    @contextmanager
    def repeatable(self) -> Iterator[None]:
        """Within this a GPU adds in a fixed order, as a CPU does. The caller gets back that
        setting and the random state, and no other device is touched."""
        gpus = [self.device] if self.device.type == "cuda" else []
        before = torch.get_deterministic_debug_mode()
        with torch.random.fork_rng(gpus):
            if gpus:
                torch.set_deterministic_debug_mode("error")
            try:
                yield
            finally:
                if gpus:
                    torch.set_deterministic_debug_mode(before)

    def seed(self, seed: int) -> None:
        """`torch.manual_seed` would reach every device."""
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.default_generators[self.device.index].manual_seed(seed)

    @property
    def paths_at_once(self) -> int:
        """A core is fastest when a step stays in its cache. A GPU needs long rows."""
        return 131_072 if self.device.type == "cuda" else 4_096


def _device(config: Compute) -> torch.device:
    found = torch.cuda.device_count() if config.device != "cpu" and torch.cuda.is_available() else 0
    if config.device == "cuda" and not found:
        raise SagaError("compute.device is 'cuda', but PyTorch finds no GPU; use 'auto'")
    if not found:
        return torch.device("cpu")
    shared = torchrun.processes() > 1
    if shared and torchrun.local_rank() >= found:
        raise SagaError(f"each process needs a GPU of its own, and PyTorch finds only {found}")
    try:
        if shared:
            torch.cuda.set_device(torchrun.local_rank())
        # A listed GPU may be taken, or too old for this build. Only running a kernel tells.
        return torch.ones(1, device="cuda").sum().device
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        problem = f"PyTorch cannot use the GPU ({str(error).splitlines()[0]})"
        # Processes that chose different kinds of device would wait for each other for ever.
        if config.device == "cuda" or shared:
            raise SagaError(f"{problem}; set compute.device to 'cpu'") from error
        log.warning("%s; using the CPU", problem)
        return torch.device("cpu")
