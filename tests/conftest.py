import os
from pathlib import Path

import pytest

import scorecraft_sql as scr
from tests.support.environment import unavailable

scr.verbose(False)


@pytest.fixture(scope="session")
def shared():
    """The folder of public tables and published results, which the repository does not hold."""
    folder = os.environ.get("SCORECRAFT_SHARED")
    if not folder:
        unavailable("SCORECRAFT_SHARED is not set")
    return Path(folder)


@pytest.fixture(scope="session")
def loans():
    return scr.demo(6000)


@pytest.fixture(scope="session")
def selection(loans):
    return scr.select(loans, "default", drop=["id", "churn"], date_col="ref_date")


@pytest.fixture(scope="session")
def card(selection):
    return scr.scorecard(selection)
