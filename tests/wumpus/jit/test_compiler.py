"""Our reach into numba: that what we override is still there, and that compiling is reported."""

import gc
import inspect
import re
from pathlib import Path

import numba
import pytest
from numba.core.compiler_lock import global_compiler_lock

import wumpus
from wumpus.jit.cache import LAYERS, KernelCache
from wumpus.jit.compiler import _CalleeCompiler, _CalleeLibrary
from wumpus.jit.events import Stopwatch
from wumpus.jit.kernels import kernel
from wumpus.support import progress

OUR_OWN_METHODS = {"holds"}


@pytest.mark.parametrize("ours", [_CalleeLibrary, _CalleeCompiler, KernelCache])
def test_numba_still_has_each_method_that_we_override(ours):
    """If numba renamed one, ours would never be called again, and nothing else would fail."""
    methods = {name: method for name, method in vars(ours).items() if inspect.isfunction(method)}
    assert methods
    for name in methods.keys() - OUR_OWN_METHODS:
        theirs = getattr(ours.__base__, name)
        assert len(inspect.signature(theirs).parameters) == len(inspect.signature(methods[name]).parameters)


def plain(n):
    return n + 1


def test_numba_still_has_each_private_attribute_that_we_set_or_call():
    dispatcher = numba.njit(plain, cache=True)
    stored = dispatcher._cache
    assert isinstance(stored, KernelCache.__base__)
    assert {"_load_overload", "_index_key"} <= set(dir(stored))
    assert {"_source_stamp", "_load_index"} <= set(dir(stored._cache_file))
    assert _CalleeLibrary(dispatcher.targetctx.codegen(), "empty")._finalized is False


@pytest.fixture
def outer():
    """A kernel with two callees and no source file, so that it is compiled every time."""
    source = """
@kernel
def innermost(n):
    return n + 1

@kernel
def inner(n):
    return 2 * innermost(n)

@kernel
def outer(n):
    return inner(n) + innermost(n)
"""
    namespace = {"kernel": kernel, "__name__": __name__}
    exec(source, namespace)
    return namespace["outer"]


def test_numba_calls_our_overrides_for_callees_alone(outer, monkeypatch):
    optimised = []
    monkeypatch.setattr(
        _CalleeLibrary, "_optimize_final_module", lambda library: optimised.append(library.name)
    )
    assert outer(2) == 9
    assert optimised == ["innermost", "inner"]


def test_compiling_is_reported_with_no_name_from_the_code_and_only_once(outer, monkeypatch):
    monkeypatch.setattr(progress, "_SILENCE", 0)
    reports = []
    with progress.displayed_on(reports.append):
        assert outer(2) == outer(2) == 9
    *waits, end = reports
    assert end is None and {report.task for report in waits} == {"Compiling"}
    assert "only once" in waits[0].notice


def test_the_collector_is_paused_while_a_kernel_compiles(outer, monkeypatch):
    collecting = []
    monkeypatch.setattr(_CalleeLibrary, "_optimize_final_module", lambda _: collecting.append(gc.isenabled()))
    outer(2)
    assert (collecting, gc.isenabled()) == ([False, False], True)


def test_the_collector_runs_again_after_a_kernel_fails_to_compile(outer):
    with pytest.raises(numba.TypingError):
        outer(None)
    assert gc.isenabled()


def test_the_stopwatch_stands_still_while_numba_holds_its_lock():
    now = 100
    watch = Stopwatch(lambda: now)
    with watch.lap():
        now += 1
        with global_compiler_lock:
            with global_compiler_lock:
                now += 10
            now += 20
        now += 2
    assert watch.laps == [3]


def test_only_the_jit_package_imports_numba():
    root = Path(wumpus.__file__).parents[1]
    sources = [path for layer in LAYERS for path in (root / layer).rglob("*.py")]
    statement = re.compile(rb"^ *(from (numba|llvmlite)\S* import|import (numba|llvmlite))", re.MULTILINE)
    assert {path.parent for path in sources if statement.search(path.read_bytes())} == {
        root / "wumpus" / "jit"
    }
