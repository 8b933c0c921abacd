"""Where models run, in what precision, and how they are fetched."""

import gc
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers.activations import NewGELUActivation

from evalplatform.errors import UserError
from generation.engine.linear import pack_layers

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def device_name() -> str:
    return torch.cuda.get_device_name() if device().type == "cuda" else "CPU"


def free_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()


def precision() -> str:
    """Of generation: EVALPLATFORM_PRECISION, or else the fastest that the hardware has."""
    offered = ["fp32", *["bf16"] * _has_bf16(), *["int8"] * _has_onednn()]
    chosen = os.environ.get("EVALPLATFORM_PRECISION") or offered[-1]
    if chosen not in offered:
        raise UserError(
            f"EVALPLATFORM_PRECISION is “{chosen}”, but this machine has {', '.join(offered)}."
        )
    return chosen


def trains_in_bf16() -> bool:
    """Mixed precision: the weights stay fp32."""
    return _has_bf16() and precision() != "fp32"


def _has_bf16() -> bool:
    if device().type == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return device().type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def _has_onednn() -> bool:
    return device().type == "cpu" and bool(torch.cpu.get_capabilities().get("avx2"))


def load_config(name: str | Path) -> Any:
    return _fetch(transformers.AutoConfig, name)


def load_tokenizer(name: str | Path) -> Any:
    return _fetch(transformers.AutoTokenizer, name)


def load_model(
    kind: Any, name: str | Path, dtype: torch.dtype = torch.float32, **config: Any
) -> Any:
    model = _fetch(kind, name, dtype=dtype, use_safetensors=True, **config).to(device())
    for path, module in list(model.named_modules()):
        if isinstance(module, NewGELUActivation):  # one kernel in place of eight
            model.set_submodule(path, torch.nn.GELU("tanh"))
    return model


def load_for_inference(
    kind: Any,
    name: str | Path,
    *,
    exact: bool = False,
    adapt: Callable[[Any], None] = lambda model: None,
    **config: Any,
) -> tuple[Any, Any]:
    """A model at `precision()`, or if `exact` in fp32, and its tokenizer."""
    chosen, tokenizer = "fp32" if exact else precision(), load_tokenizer(name)
    whole_bf16 = chosen == "bf16" and not _has_onednn()
    model = load_model(kind, name, torch.bfloat16 if whole_bf16 else torch.float32, **config)
    adapt(model)
    if _has_onednn():
        pack_layers(model, tokenizer, chosen)
    return model, tokenizer


def _fetch(kind: Any, name: str | Path, **options: Any) -> Any:
    try:
        return kind.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise UserError(
            f"Could not get the model {name}. Check its name and the network, then retry. ({cause})"
        ) from error
