"""Where models run, in what precision, and how they are fetched."""

import gc
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import torch
import transformers
from transformers.activations import NewGELUActivation

from evalplatform.errors import UserError
from generation.engine.linear import pack_layers

PRECISIONS = ("fp32", "bf16", "int8")
_precisions = WeakKeyDictionary[Any, str]()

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
    """The lowest among the models in memory. A worker holds those of one system."""
    gc.collect()
    return max(_precisions.values(), key=PRECISIONS.index, default="fp32")


def choose_precision(on_cpu: str = "int8") -> str:
    """EVALPLATFORM_PRECISION, or else `on_cpu` on a CPU and bf16 on a GPU, if they have it."""
    offered = ["fp32", *["bf16"] * _has_bf16(), *["int8"] * _has_int8()]
    wanted = on_cpu if device().type == "cpu" else "bf16"
    chosen = os.environ.get("EVALPLATFORM_PRECISION") or (wanted if wanted in offered else "fp32")
    if chosen not in offered:
        raise UserError(
            f"EVALPLATFORM_PRECISION is “{chosen}”, but this machine has {', '.join(offered)}."
        )
    return chosen


def trains_in_bf16() -> bool:
    """Mixed precision: the weights stay fp32."""
    return _has_bf16() and choose_precision() != "fp32"


def _has_bf16() -> bool:
    if device().type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return _on_cpu_with("avx512_bf16")


def _has_int8() -> bool:
    # Without VNNI, a CPU adds pairs of products in 16 bits, which overflow.
    return _on_cpu_with("avx512_vnni") or _on_cpu_with("avx_vnni")


def _on_cpu_with(feature: str) -> bool:
    return device().type == "cpu" and bool(torch.cpu.get_capabilities().get(feature))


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
    on_cpu: str = "int8",
    adapt: Callable[[Any], None] = lambda model: None,
    **config: Any,
) -> tuple[Any, Any]:
    """A model at `choose_precision(on_cpu)`, or if `exact` in fp32, and its tokenizer."""
    chosen, tokenizer = "fp32" if exact else choose_precision(on_cpu), load_tokenizer(name)
    packed = _on_cpu_with("avx2")
    whole_bf16 = chosen == "bf16" and not packed
    model = load_model(kind, name, torch.bfloat16 if whole_bf16 else torch.float32, **config)
    adapt(model)
    if packed:
        pack_layers(model, tokenizer, chosen)
    _precisions[model.base_model] = chosen
    return model, tokenizer


def end_tokens(model: Any, tokenizer: Any) -> set[int]:
    """Every token that ends a text. A chat model often ends its turn with one of its own."""
    listed = model.generation_config.eos_token_id
    tokens = [tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])]
    # A configuration can keep its architecture's default, which a smaller vocabulary lacks.
    return {token for token in tokens if token is not None and 0 <= token < len(tokenizer)}


def _fetch(kind: Any, name: str | Path, **options: Any) -> Any:
    try:
        return kind.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise UserError(
            f"Could not get the model {name}. Check its name and the network, then retry. ({cause})"
        ) from error
