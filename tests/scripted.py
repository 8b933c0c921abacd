"""A system that needs no model, with hooks for whatever a test wants to happen while it works."""

import dataclasses

from evalplatform.core.options import OptionGroup
from generation.jobs import devices, loaded
from generation.systems import catalog
from generation.systems.interface import Part, Result, System, Trained


class Words(OptionGroup):
    word: str = "plain"


class Options(Words):
    batch_size: int = 16


class Script:
    """Learns one word, and answers every input with it."""

    def __init__(self):
        self.while_training = self.while_loading = self.while_generating = lambda *_: None

    def train(self, corpus, options, workspace):
        self.while_training(workspace)
        (workspace.folder / "word").write_text(options.word)
        return Trained({"accuracy": 1.0}, {"word": "tuned"})

    def load(self, folders, settings):
        self.while_loading()
        learnt = (folders["memory"] / "word").read_text()

        def generate(inputs, seed):
            self.while_generating(inputs)
            return [Result([[learnt, settings.word, text]]) for text in inputs]

        return generate

    def install(self, monkeypatch, chunk_size=2):
        """As the system "echo", with its one part, "memory"."""
        part = Part("memory", "Memory", Options, lambda *_: None, self.train)
        system = System("echo", "Echo", "", (part,), Words, self.load, chunk_size, 32)
        family = dataclasses.replace(catalog.FAMILIES["subevents"], systems=(system,))
        monkeypatch.setitem(catalog.FAMILIES, "subevents", family)
        monkeypatch.setitem(catalog.SYSTEMS, "echo", system)
        monkeypatch.setitem(catalog.PARTS, "memory", part)
        monkeypatch.setattr(devices, "precision", lambda: "exact")  # which spares us torch
        loaded.unload()
        return self


def raising(error):
    def fail(*_):
        raise error

    return fail
