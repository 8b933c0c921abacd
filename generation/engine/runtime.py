"""Where models run, in what precision, and how they are fetched."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers

from evalplatform.errors import UserError

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def precision() -> str:
    """bf16 where the hardware computes it natively, unless EVALPLATFORM_PRECISION says fp32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return "bf16" if native and os.environ.get("EVALPLATFORM_PRECISION") != "fp32" else "fp32"


def load_config(name: str | Path) -> Any:
    return _fetch(transformers.AutoConfig, name)


def load_tokenizer(name: str | Path) -> Any:
    return _fetch(transformers.AutoTokenizer, name)


def load_model(kind: Any, name: str | Path, *, training: bool = False, **config: Any) -> Any:
    """A model on the device. Weights to be trained stay fp32, under mixed precision."""
    dtype = torch.bfloat16 if precision() == "bf16" and not training else torch.float32
    return _fetch(kind, name, dtype=dtype, use_safetensors=True, **config).to(device())


def _fetch(kind: Any, name: str | Path, **options: Any) -> Any:
    try:
        return kind.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise UserError(
            f"Could not get the model {name}. Check its name and the network, then retry. ({cause})"
        ) from error
