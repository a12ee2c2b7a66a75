"""What pip would install on platforms for which some dependencies have no wheels."""

import sys
from pathlib import Path

from packaging.requirements import Requirement

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]


def required(name, system, machine):
    platform = {"sys_platform": system, "platform_machine": machine}
    listed = map(Requirement, PROJECT["dependencies"] + PROJECT["optional-dependencies"]["test"])
    return [one for one in listed if one.name == name and (not one.marker or one.marker.evaluate(platform))]


def allows_numba(version, system, machine):
    return all(version in one.specifier for one in required("numba", system, machine))


def test_an_intel_mac_gets_the_last_numba_that_has_wheels_for_it():
    assert allows_numba("0.62.1", "darwin", "x86_64")
    assert not allows_numba("0.63.0", "darwin", "x86_64")
    assert allows_numba("0.63.0", "darwin", "arm64")


def test_windows_on_arm_does_without_what_has_no_wheels_for_it():
    for name in "python-sat", "pyarrow":
        assert not required(name, "win32", "ARM64")
        assert required(name, "win32", "AMD64")
