"""Where a network runs, and at which precision."""

import torch

from saga.config import Compute
from saga.errors import SagaError


class Hardware:
    def __init__(self, config: Compute) -> None:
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

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    @property
    def paths_at_once(self) -> int:
        """A CPU is fastest when a step's activations stay in its cache; a GPU wants long rows."""
        return 131_072 if self.device.type == "cuda" else 4_096
