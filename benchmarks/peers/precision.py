"""The number format in which PyTorch runs a transformer quickest on this CPU. Run it to print which."""

import torch

_HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported() and torch.backends.cpu.get_cpu_capability() == "AVX512"
QUICKEST = torch.bfloat16 if _HAS_BFLOAT16 else torch.float32

if __name__ == "__main__":
    print(str(QUICKEST).removeprefix("torch."))
