"""Parts that `make test` does not install."""

import os
from importlib.util import find_spec

import pytest


def needed(present, what):
    """CI installs everything, so there a missing part is a failure."""
    if not present:
        (pytest.fail if os.environ.get("WUMPUS_TEST_EVERYTHING") else pytest.skip)(f"it needs {what}")


def need_pomdp_py():
    needed(find_spec("pomdp_py"), 'pip install ".[pomdp-py]"')
