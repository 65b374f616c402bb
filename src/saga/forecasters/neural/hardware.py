"""Where a network runs, and at which precision."""

import torch

from saga import torchrun
from saga.config import Compute
from saga.errors import SagaError

_LARGEST_KEPT_BYTES = 2**25 - 2**16
_WIDE = 192  # narrower networks spend their time outside the matrix products


class Hardware:
    def __init__(self, config: Compute, width: int) -> None:
        self.device, self._wide = _device(config), width >= _WIDE
        on_gpu, automatic = self.device.type == "cuda", config.precision == "auto"
        # Emulated bfloat16 is slower than float32, so only native support counts.
        native = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if on_gpu
            else torch.cpu._is_avx512_bf16_supported()
        )
        self.bfloat16 = native if automatic else config.precision == "bfloat16"
        self.dtype = torch.bfloat16 if self.bfloat16 else torch.float32
        self.integers = self._wide and automatic and not on_gpu and torch.cpu._is_avx2_supported()
        # Once glibc has freed a block this large it keeps smaller ones for reuse. Otherwise it
        # returns every activation to the system, and page faults take a third of the time.
        torch.empty(_LARGEST_KEPT_BYTES, dtype=torch.uint8)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    @property
    def paths_at_once(self) -> int:
        """One core is fastest when a step stays in its cache. Several, or a GPU, need long rows."""
        if self.device.type == "cuda":
            return 131_072
        return 4_096 if self._wide or torch.get_num_threads() == 1 else 16_384


def _device(config: Compute) -> torch.device:
    """Under torchrun, each process takes a GPU of its own."""
    found = torch.cuda.device_count() if config.device != "cpu" and torch.cuda.is_available() else 0
    if config.device == "cuda" and not found:
        raise SagaError("compute.device is 'cuda', but PyTorch finds no GPU; use 'auto'")
    if not found:
        return torch.device("cpu")
    if torchrun.processes() > 1:
        if torchrun.local_rank() >= found:
            raise SagaError(f"each process needs a GPU of its own, and PyTorch finds only {found}")
        torch.cuda.set_device(torchrun.local_rank())
    return torch.device("cuda")
