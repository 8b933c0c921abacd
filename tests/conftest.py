from pathlib import Path

import pytest
from django.db import connections

from evalplatform.operations.home import database_from_url

pytest_plugins = ["tests.people", "tests.servers"]


@pytest.fixture(scope="session")
def shared_data():
    """Public corpora that may not be redistributed, so they lie beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not at ../shared/data")
    return folder


def pytest_addoption(parser):
    help = "run on PostgreSQL the tests that otherwise use SQLite, and no others"
    parser.addoption("--postgresql", action="store_true", help=help)


def pytest_collection_modifyitems(config, items):
    def uses_sqlite_alone(item):
        stores = {"db", "transactional_db", "site"}.intersection(item.fixturenames)
        chooses = {"any_site", "postgres"}.intersection(item.fixturenames)
        chooses = chooses or item.get_closest_marker("sqlite")
        return (stores or item.get_closest_marker("django_db")) and not chooses

    if config.getoption("postgresql"):
        items[:] = filter(uses_sqlite_alone, items)


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if request.config.getoption("postgresql"):
        chosen = database_from_url(request.getfixturevalue("postgres").new_database())
        chosen = connections.configure_settings({"default": chosen})["default"]
        connections.close_all()
        connections.settings["default"].update(chosen)
        del connections["default"]
