import os

import pytest


def unavailable(reason):
    """Skip a test whose data or engine is absent. In CI nothing may be absent."""
    if os.environ.get("SCORECRAFT_NO_SKIPS"):
        pytest.fail(reason)
    pytest.skip(reason)
