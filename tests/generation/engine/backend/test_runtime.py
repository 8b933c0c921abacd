import json
import shutil

import pytest
import torch
from safetensors.torch import load_file
from torch.overrides import TorchFunctionMode
from transformers import AutoModel

from evalplatform.core.errors import UserError
from generation.engine.backend import batching, runtime
from generation.engine.decoding import shared_source
from generation.engine.decoding.causal import Causal, CausalDecoder
from generation.engine.decoding.seq2seq import Seq2SeqDecoder
from generation.engine.training.finetune import _OneDeviceArguments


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


class OneDevice(TorchFunctionMode):
    """Refuses, as a GPU would, an operation that mixes devices. Meta tensors alone allow some."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        arguments = [*args, *(kwargs or {}).values()]
        devices = {one.device for one in arguments if torch.is_tensor(one) and one.dim()}
        assert len(devices) < 2 or function is torch.Tensor.to, function
        return function(*args, **kwargs or {})


@pytest.mark.parametrize("name", ["gpt2", "llama", "t5", "bart", "granite"])
def test_on_another_device_decoding_stays_there_in_bf16(tiny, monkeypatch, name):
    for module in (runtime, batching, shared_source):
        monkeypatch.setattr(module, "device", lambda: torch.device("meta"))
    monkeypatch.setattr(runtime, "_has_bf16", lambda: True)
    monkeypatch.setenv("EVALPLATFORM_PRECISION", "bf16")
    # The trial of a cache compares values, which meta tensors lack.
    monkeypatch.setattr("generation.engine.decoding.causal.cache_works", lambda model: True)
    if name in ("t5", "bart"):
        decoder = Seq2SeqDecoder(tiny(name), 32)
        model = decoder.model
    else:
        causal = Causal(tiny(name))
        decoder, model = CausalDecoder(causal, room=4), causal.model
    with OneDevice():
        decoder.start(["How to nap?", "How to make a pot of tea?"])
        extended = decoder.extend([1, 1, 1], [5, 6, 7])
    assert (model.dtype, extended.dtype) == (torch.bfloat16, torch.float32)
    assert (extended.device.type, len(extended)) == ("meta", 3)


def test_training_takes_one_gpu_of_several_and_keeps_its_batch_size(tmp_path):
    arguments = _OneDeviceArguments(str(tmp_path), per_device_train_batch_size=16, use_cpu=True)
    arguments._n_gpu = 4  # as Trainer counts them
    assert (arguments.n_gpu, arguments.train_batch_size) == (1, 16)
