import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def steps_table():
    """A simulated `subevents` study in which "good" is better, with texts that could do harm."""
    random, rows = np.random.default_rng(0), []
    systems = ("good_1 & 100%", 0.9), ("=1+1 <b>é</b> $x$", 0.5)
    units = [(i, system, n) for i in range(24) for system in systems for n in range(1, 3 + i % 3)]
    for item, (system, chance), step in units:
        truth = random.random(3) < chance
        for rater in ("r1", "r2", "r3"):
            answers = (truth ^ (random.random(3) < 0.1)).astype(int).tolist()
            for criterion, value in zip(
                ("relevance", "conciseness", "orderliness"), answers, strict=True
            ):
                asked = criterion != "orderliness" or answers[0]
                rows.append(
                    {
                        "item": item,
                        "system": system,
                        "unit": step,
                        "rater": rater,
                        "criterion": criterion,
                        "value": value if asked else None,
                        "status": "rated" if asked else "not asked",
                        "screen": f"s{item}{chance}",
                        "seconds": 30.0,
                        "input": f"How to do task {item}?",
                        "text": "-<script>alert(1)</script>",
                        "topic": ["home", "garden"][item % 2],
                    }
                )
    return pd.DataFrame(rows)
