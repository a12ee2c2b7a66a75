from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep the tests' tables out of the user's cache, and off the disk afterwards."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WUMPUS_CACHE_DIR", str(folder))
        yield folder
    for entry in folder.iterdir():
        entry.unlink()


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
