"""The cache of compiled kernels, tried on a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import wumpus
from wumpus.support.random_streams import draw

DEAL = "import wumpus; print(repr(wumpus.World.random(wumpus.Rules(), 1)))"
EXPECTED = repr(wumpus.World.random(wumpus.Rules(), 1))


@pytest.fixture
def package(tmp_path):
    source = Path(wumpus.__file__).parent
    return shutil.copytree(source, tmp_path / "wumpus", ignore=shutil.ignore_patterns("__pycache__"))


def deal(package, **changes):
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | changes
    command = [sys.executable, "-c", DEAL]
    return subprocess.check_output(command, cwd=package.parent, env=environment, text=True).strip()


def test_damaged_machine_code_is_compiled_again_and_an_edit_elsewhere_is_noticed(package):
    assert deal(package) == EXPECTED
    stored = list(package.glob("__pycache__/*.nb?"))
    assert stored
    for file in stored:
        file.write_bytes(file.read_bytes()[:40])
    assert deal(package) == EXPECTED

    rng = package / "support" / "random_streams.py"
    rng.write_text(rng.read_text().replace("counter + 1", "counter + 2"))
    assert deal(package) != EXPECTED


def test_kernels_run_with_nowhere_to_keep_them(package):
    blocked = package / "__pycache__"
    (package / "support" / "__pycache__").touch()
    blocked.touch()  # a file in a folder's place stops even root
    assert deal(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == EXPECTED


AHEAD = """
import sys
from wumpus.jit.compile_ahead import compile_ahead
from wumpus.support.random_streams import draw
sys.executable = sys.argv[1]
compile_ahead(draw, 1, 2)
print(draw(1, 2), len(draw.entry_point.stats.cache_hits))
"""


@pytest.mark.parametrize(("python", "n_loaded"), [(sys.executable, 1), ("no such program", 0)])
def test_a_kernel_is_compiled_ahead_by_another_process_or_else_when_called(python, n_loaded, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", AHEAD, python], env=environment, text=True)
    assert output.split() == [str(draw(1, 2)), str(n_loaded)]
