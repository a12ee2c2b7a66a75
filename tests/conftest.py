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
def reference():
    folder = Path(__file__).parents[2] / "shared" / "reference"
    if not folder.is_dir():
        pytest.skip("the reference recordings (../shared/reference) are not here")
    return folder
