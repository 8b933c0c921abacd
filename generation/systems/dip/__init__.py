"""DiP and its baselines (Kwon, Chambers and Balasubramanian, *SEM 2021)."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from generation.systems.dip import options
from generation.systems.dip.data import clause_data, pair_data, read_inputs
from generation.systems.dip.markup import tidy_input
from generation.systems.interface import Corpus, Family, Part, System


def _late(module: str, function: str) -> Callable[..., Any]:
    """The function, imported when it is called: the web process must not import torch."""
    return lambda *given: getattr(import_module(f"{__name__}.{module}"), function)(*given)


def _check_clauses(corpus: Corpus, _: options.WriterOptions) -> None:
    clause_data(corpus)
    clause_data(corpus, temporal=True)


SAMPLER = Part(
    "event-sampler",
    "Event sampler",
    options.SamplerOptions,
    _check_clauses,
    _late("training", "event_sampler"),
)
GENERATOR = Part(
    "candidate-generator",
    "Candidate generator",
    options.WriterOptions,
    _check_clauses,
    _late("training", "candidate_generator"),
)
RANKER = Part(
    "re-ranker",
    "Re-ranker",
    options.RankerOptions,
    lambda corpus, _: pair_data(corpus),
    _late("training", "re_ranker"),
)
INFILLER = Part(
    "infiller", "Infiller", options.WriterOptions, _check_clauses, _late("training", "infiller")
)

FAMILY = Family(
    name="preconditions",
    title="Preconditions of an event",
    input_help="One sentence a line, with [BLANK] where the precondition goes and the event "
    "between <event> and </event>.",
    input_example="After [BLANK], Noor <event>opened</event> the safe.",
    data_help="Lines of input<TAB>clause, the clause with its trigger between <pre> and </pre>. "
    "A file with “temporal” in its name is for pre-training. The re-ranker needs event pairs "
    "in PeKo's JSON lines.",
    systems=(
        System(
            "dip",
            "DiP",
            "Samples triggers, writes a clause for each, re-ranks them and drops near-copies.",
            (SAMPLER, GENERATOR, RANKER),
            options.DipSettings,
            _late("loading", "dip"),
        ),
        System(
            "rps",
            "RPS",
            "Samples clauses from an infilling model, with a penalty on triggers already used.",
            (INFILLER,),
            options.RpsSettings,
            _late("loading", "rps"),
        ),
        System(
            "rps-post",
            "RPS + post-processor",
            "RPS, followed by DiP's re-ranker and filter.",
            (INFILLER, RANKER),
            options.RpsPostSettings,
            _late("loading", "rps_post"),
        ),
        System(
            "beam",
            "Beam search",
            "The likeliest clauses of an infilling model.",
            (INFILLER,),
            options.BeamSettings,
            _late("loading", "beam"),
        ),
    ),
    read_inputs=read_inputs,
    measure=_late("measures", "measure"),
    folder=Path(__file__).parent,
    cpu_recipe="quick",
    wording=tidy_input,
)
