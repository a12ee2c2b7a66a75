"""The cache of compiled kernels: what it depends on, where it is kept, and how it is filled ahead."""

import ast
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile

import numba
import pytest

import wumpus
from wumpus.jit import cache
from wumpus.jit.cache import LAYERS, imported_files
from wumpus.support.files import check_writable
from wumpus.support.random_streams import draw

ROOT = Path(wumpus.__file__).parents[1]

TRIPLE = """
from wumpus.jit.kernels import kernel
from wumpus.support import factor

@kernel
def triple(n):
    return factor.FACTOR * n
"""
CALL = "from triple import triple; print(triple(5), len(triple.entry_point.stats.cache_hits))"


def test_damaged_machine_code_is_compiled_again_and_an_edit_elsewhere_is_noticed(tmp_path):
    package = shutil.copytree(ROOT / "wumpus", tmp_path / "wumpus", ignore=shutil.ignore_patterns("*.nb?"))
    (tmp_path / "triple.py").write_text(TRIPLE)
    (package / "support" / "factor.py").write_text("from wumpus.three import FACTOR")
    (package / "three.py").write_text("FACTOR = 3")
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}

    def result_and_cache_hits():
        return subprocess.check_output([sys.executable, "-c", CALL], cwd=tmp_path, env=environment).split()

    assert result_and_cache_hits() == [b"15", b"0"]
    stored = list(tmp_path.glob("__pycache__/*.nb?"))
    assert stored
    for file in stored:
        file.write_bytes(file.read_bytes()[:40])
    assert result_and_cache_hits() == [b"15", b"0"]

    (package / "game.py").write_text("# No kernel imports this.")
    assert result_and_cache_hits() == [b"15", b"1"]
    (package / "three.py").write_text("FACTOR = 30")
    assert result_and_cache_hits() == [b"150", b"0"]


@pytest.mark.parametrize(
    ("statement", "files"),
    [
        ("import wumpus.jit.vectors", ["jit/vectors.py"]),
        ("from wumpus.terms import (\n    GOLD,\n)", ["terms.py"]),
        ("from wumpus.support import checks as renamed", ["support/__init__.py", "support/checks.py"]),
        ("from wumpus import Heading", ["__init__.py", "terms.py"]),
        ("if True:\n    from wumpus.board import WALL", ["board.py"]),
        ('"""from wumpus.game import Game"""\nimport numpy', []),
    ],
)
def test_each_form_of_import_is_followed(statement, files, tmp_path):
    (tmp_path / "module.py").write_text(statement)
    assert imported_files(tmp_path / "module.py") == {ROOT / "wumpus" / file for file in files}


def test_no_import_in_a_module_with_kernels_or_below_one_is_missed():
    sources = [path for layer in LAYERS for path in (ROOT / layer).rglob("*.py")]
    reached = [path for path in sources if b"kernel\ndef " in path.read_bytes().replace(b"\r", b"")]
    assert len(reached) > 20
    for path in reached:
        for statement in ast.parse(path.read_bytes()).body:
            if isinstance(statement, ast.ImportFrom):
                assert not statement.level, f"{path} has a relative import, which the cache does not follow"
                if statement.module.partition(".")[0] in LAYERS:
                    assert Path(importlib.util.find_spec(statement.module).origin) in imported_files(path)
        reached += imported_files(path).difference(reached)


@pytest.fixture
def read_only_kernel(tmp_path, monkeypatch):
    """A kernel whose own folder cannot be written."""
    (tmp_path / "double.py").write_text(
        "from wumpus.jit.kernels import kernel\ndouble = kernel(lambda n: 2 * n)"
    )
    spec = importlib.util.spec_from_file_location("double", tmp_path / "double.py")
    module = importlib.util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, "double", module)
    spec.loader.exec_module(module)

    # Permissions would not stop root, so the two ways of trying a folder are stood in for.
    def check(path):
        if path.parent == tmp_path / "__pycache__":
            raise ValueError("cannot write")
        check_writable(path)

    def temporary_file(dir):
        assert Path(dir) != tmp_path / "__pycache__", "on Windows this would never return"
        return TemporaryFile(dir=dir)

    monkeypatch.setattr(cache, "check_writable", check)
    monkeypatch.setattr("tempfile.TemporaryFile", temporary_file)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setattr("platformdirs.user_cache_dir", lambda *_, **__: str(tmp_path / "home" / "numba"))
    return module.double


def test_kernels_of_a_read_only_package_are_kept_in_the_users_folder(read_only_kernel, tmp_path):
    assert read_only_kernel(4) == 8
    assert list((tmp_path / "home" / "numba").rglob("*.nbc"))
    assert numba.config.CACHE_DIR == ""


def test_kernels_run_with_nowhere_to_keep_them(read_only_kernel, tmp_path):
    (tmp_path / "home").touch()  # a file in a folder's place
    assert read_only_kernel(4) == 8
    assert not list(tmp_path.rglob("*.nbc"))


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
