"""When the tests that need the public data sets run, skip or fail."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("folder", "ci", "outcome"),
    [
        ("elsewhere", "true", "1 skipped"),
        ("shared", "", "1 skipped"),
        ("shared", "true", "1 error"),
        ("shared/data", "true", "1 passed"),
    ],
)
def test_missing_data_fails_only_where_ci_expects_it(tmp_path, folder, ci, outcome):
    (tmp_path / folder).mkdir(parents=True)
    tests = tmp_path / "clone" / "tests"
    tests.mkdir(parents=True)
    fixtures = Path(__file__).with_name("conftest.py").read_text()
    # Without the other fixtures, which would need Django to be set up.
    (tests / "conftest.py").write_text(f"{fixtures}\npytest_plugins = []\n")
    (tests / "test_one.py").write_text("def test_one(shared_data): assert shared_data.is_dir()")
    environment = os.environ | {
        "CI": ci,
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, "-m", "pytest", "-q"]
    run = subprocess.run(command, cwd=tests, env=environment, capture_output=True, text=True)
    assert outcome in run.stdout
