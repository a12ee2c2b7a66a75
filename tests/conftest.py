import gc
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.fake_models import no_real_keys, server, service  # noqa: F401
from wumpus import Rules

os.environ["MPLBACKEND"] = "agg"

# The oracles make millions of tuples. At the default threshold, collecting them takes 5% of the tests' time.
gc.set_threshold(50_000)


def pytest_collection_modifyitems(items):
    """Mark as slow the slowest tests, and those on over 64 squares, for which kernels are compiled again."""
    for item in items:
        values = getattr(item, "callspec", None) and item.callspec.params.values()
        if any(isinstance(each, Rules) and each.size and each.board.n_squares > 64 for each in values or ()):
            item.add_marker(pytest.mark.slow)
        if item.get_closest_marker("slowest"):
            item.add_marker(pytest.mark.slow)


def pytest_configure(config):
    """Keep the tests' tables out of the user's cache, and off the disk afterwards. All workers share them."""
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory()
        config.add_cleanup(folder.cleanup)
        os.environ["WUMPUS_CACHE_DIR"] = folder.name


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """Work in an empty folder, from which child processes still find the checkout."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))


@pytest.fixture
def reference():
    folder = Path(__file__).parents[2] / "shared" / "reference"
    if not folder.is_dir():
        pytest.skip("the reference recordings (../shared/reference) are not here")
    return folder


@pytest.fixture(scope="session")
def story(tmp_path_factory):
    """examples/cellar.inf, compiled."""
    library = Path("/usr/share/inform6/library")
    if not os.environ.get(
        "WUMPUS_REAL_MODEL_URL"
    ):  # where the real parts are asked for, a missing one is a failure
        pytest.importorskip("jericho", reason='it needs pip install ".[adventure]"')
        if not (shutil.which("inform6") and library.is_dir()):
            pytest.skip("it needs Debian's inform6-compiler and inform6-library")
    path = tmp_path_factory.mktemp("story") / "cellar.z5"
    source = Path(__file__).parents[1] / "examples" / "cellar.inf"
    subprocess.run(["inform6", "-v5", f"+{library}", source, path], check=True, capture_output=True)
    return str(path)
