"""A throwaway rule, added as the manual says: each part obeys it, or refuses it by name."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from wumpus.jit.cache import LAYERS

ROOT = Path(__file__).parents[1]


def apply_the_manuals_edits(copy):
    """Return the files that were edited."""
    page = (ROOT / "docs/researcher/add-a-rule.md").read_text(encoding="utf-8")
    edited = set()
    for name, diff in re.findall(r'```diff title="(.*?)"\n(.*?)```', page, re.DOTALL):
        lines = diff.splitlines(keepends=True)
        old, new = ("\n" + "".join(line[1:] for line in lines if line[0] in kept) for kept in (" -", " +"))
        source = (copy / name).read_text(encoding="utf-8")
        assert source.count(old) == 1, (name, old)
        (copy / name).write_text(source.replace(old, new), encoding="utf-8")
        edited.add(name)
    return edited


@pytest.fixture
def copy(tmp_path):
    for package in LAYERS:
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    return tmp_path


def test_the_manuals_edits_fit_three_source_files(copy):
    assert len(apply_the_manuals_edits(copy)) == 3


@pytest.mark.slow
def test_each_part_obeys_the_rule_or_refuses_it(copy):
    apply_the_manuals_edits(copy)
    shutil.copy(ROOT / "tests/under_an_added_rule.py", copy / "test_misfire.py")
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "test_misfire.py"]
    environment = os.environ | {"PYTHONPATH": str(copy)}
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
