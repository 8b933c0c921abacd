from pathlib import Path

import pytest

pytest_plugins = ["tests.people", "tests.servers"]


@pytest.fixture(scope="session")
def shared_data():
    """Public corpora that may not be redistributed, so they lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not at ../shared/data")
    return folder
