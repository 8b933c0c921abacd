import json
import shutil
from weakref import WeakKeyDictionary

import pytest
import torch
from safetensors.torch import load_file
from torch.overrides import TorchFunctionMode
from transformers import AutoModel

from evalplatform.errors import UserError
from generation.engine import batching, runtime, seq2seq
from generation.engine.causal import Causal, CausalDecoder
from generation.engine.clauses import ClauseWriter
from generation.engine.seq2seq import Seq2SeqDecoder


def test_weights_in_a_pickle_are_refused(tiny, tmp_path):
    shutil.copy(tiny("bert") / "config.json", tmp_path)
    torch.save(load_file(tiny("bert") / "model.safetensors"), tmp_path / "pytorch_model.bin")
    with pytest.raises(UserError, match="safetensors"):
        runtime.load_model(AutoModel, tmp_path)


def test_a_models_own_code_is_not_run(tmp_path):
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    for load in (runtime.load_config, lambda folder: runtime.load_model(AutoModel, folder)):
        with pytest.raises(UserError, match="custom code"):
            load(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("capabilities", "default"),
    [({"avx2": True, "avx_vnni": True}, "int8"), ({"avx2": True}, "fp32"), ({}, "fp32")],
)
def test_precision_follows_the_cpu_and_can_be_turned_off(monkeypatch, capabilities, default):
    monkeypatch.setattr(runtime, "device", lambda: torch.device("cpu"))
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)
    assert (runtime.choose_precision(), runtime.trains_in_bf16()) == ("fp32", False)
    monkeypatch.delenv("EVALPLATFORM_PRECISION")
    assert runtime.choose_precision() == default
    monkeypatch.setenv("EVALPLATFORM_PRECISION", "fp23")
    with pytest.raises(UserError, match="this machine has fp32"):
        runtime.choose_precision()


def test_the_precision_on_record_is_the_lowest_of_the_models_in_memory(tiny, monkeypatch):
    monkeypatch.setattr(runtime, "_precisions", WeakKeyDictionary())
    monkeypatch.delenv("EVALPLATFORM_PRECISION")
    kept = [Seq2SeqDecoder(tiny("t5"), 32), ClauseWriter(tiny("gpt2"))]
    assert runtime.precision() == runtime.choose_precision()
    kept.pop()
    assert runtime.precision() == runtime.choose_precision(on_cpu="fp32")


class OneDevice(TorchFunctionMode):
    """Refuses, as a GPU would, an operation that mixes devices. Meta tensors alone allow some."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        given = [*args, *(kwargs or {}).values()]
        devices = {one.device for one in given if torch.is_tensor(one) and one.dim()}
        assert len(devices) < 2 or function is torch.Tensor.to, function
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("name", ["gpt2", "llama", "t5", "bart"])
def test_on_another_device_decoding_stays_there_in_bf16(tiny, monkeypatch, name):
    for module in (runtime, batching, seq2seq):
        monkeypatch.setattr(module, "device", lambda: torch.device("meta"))
    monkeypatch.setattr(runtime, "_has_bf16", lambda: True)
    monkeypatch.delenv("EVALPLATFORM_PRECISION")
    if name in ("t5", "bart"):
        decoder = Seq2SeqDecoder(tiny(name), 32)
        model = decoder.model
    else:
        causal = Causal(tiny(name))
        decoder, model = CausalDecoder(causal, room=4), causal.model
    with OneDevice():
        decoder.start(["How to nap?", "How to make a pot of tea?"])
        found = decoder.extend([1, 1, 1], [5, 6, 7])
    assert (model.dtype, found.dtype) == (torch.bfloat16, torch.float32)
    assert (found.device.type, len(found)) == ("meta", 3)
