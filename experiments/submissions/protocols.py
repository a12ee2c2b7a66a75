"""The ways in which a user's agent may be written, and how each is recognised.

`PROTOCOLS` has a row for each. Before any code is run, the rows' method names tell which of a student's files
holds an agent. Once a file is imported, their `fits` tell which of its classes is the agent, and which
adapter it needs to play by our own protocol, `reset()` and `process(percept)`.
"""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import partial
from types import CodeType, ModuleType
from typing import Any, NamedTuple, NoReturn

from experiments.submissions.adapters import (
    N_SENSES,
    FunctionAgent,
    HolderAgent,
    HolderFunctions,
    TorontoAgent,
    UciAgent,
    takes,
)
from experiments.submissions.constructors import arguments_by_name, builder_of, takes_the_size
from experiments.submissions.source import defines, imported_packages
from planners import BeliefAgent
from planners.agents.monte_carlo import KnownWorlds
from planners.base import default_belief
from wumpus import Agent, Percept, Rules


class Protocol(NamedTuple):
    """One way to write an agent.

    Attributes:
        rank: Of the classes in one file, that of the lowest rank is the agent, and the others its helpers.
        method: The method or function that chooses an action.
        fits: Whether a class, an instance or a module follows the protocol.
        adapter: Called with such an instance and the rules, it returns an agent with our own protocol.
        course: Whose simulator it comes from; empty for ours. A course's constructors do not take our rules.
        usual_file: The file that its simulator loads, or our template.
    """

    rank: int
    method: str
    fits: Callable[[Any], bool]
    adapter: Callable[[Any, Rules], Any]
    course: str = ""
    usual_file: str = ""


def _has_process(agent: Any) -> bool:
    return hasattr(agent, "process")


def _is_ours(agent: Any) -> bool:
    return _has_process(agent) and hasattr(agent, "reset")


def _is_holders_module(agent: Any) -> bool:
    return isinstance(agent, ModuleType) and hasattr(agent, "PyAgent_Process")


def _is_uci(agent: Any) -> bool:
    return takes(getattr(agent, "getAction", None), _n_self(agent) + N_SENSES)


def _is_holder(agent: Any) -> bool:
    return hasattr(agent, "Process") and hasattr(agent, "Initialize")


def _has_next_action(agent: Any) -> bool:
    return callable(getattr(agent, "next_action", None))


def _is_toronto(agent: Any) -> bool:
    return _has_next_action(agent) and _takes_a_percept(agent.next_action, skipped=_n_self(agent))


def _is_planner(agent: Any) -> bool:
    return callable(getattr(agent, "plan", None)) and not _has_process(agent)


def _n_self(agent: Any) -> int:
    """How many parameters of its methods come before the caller's: `self`, if it is a class."""
    return 1 if inspect.isclass(agent) else 0


def _unchanged(agent: Agent, rules: Rules) -> Agent:
    return agent


def _with_a_belief(planner: Any, rules: Rules) -> Agent:
    return BeliefAgent(rules, planner)


def _refuse(agent: Any, rules: Rules) -> NoReturn:
    raise TypeError(
        f"an agent needs reset() and process(percept), and {type(agent).__name__} lacks one; "
        "a planner needs plan(belief)"
    )


_HOLDERS_MODULE = Protocol(1, "PyAgent_Process", _is_holders_module, HolderFunctions, "Holder", "PyAgent.py")

# The first row that fits counts. A plain function of the percept is the agent only where none does.
PROTOCOLS = (
    Protocol(0, "process", _is_ours, _unchanged, usual_file="my_agent.py"),
    _HOLDERS_MODULE,
    Protocol(2, "getAction", _is_uci, UciAgent, "UC Irvine", "MyAI.py"),
    Protocol(2, "Process", _is_holder, HolderAgent, "Holder", "Agent.py"),
    Protocol(3, "next_action", _is_toronto, TorontoAgent, "Toronto"),
    Protocol(4, "plan", _is_planner, _with_a_belief, usual_file="my_agent.py"),
    # Toronto's again, with any name for the percept, since a planner may have a `next_action` of its own.
    Protocol(5, "next_action", _has_next_action, TorontoAgent, "Toronto"),
    # Ours without `reset`, so that the message can say what is missing.
    Protocol(5, "process", _has_process, _refuse),
)


def protocol_of(agent: Any) -> Protocol | None:
    """The protocol that a class, an instance or a module follows, if any."""
    if isinstance(agent, ModuleType):  # a module's functions are no methods, whatever they are called
        return _HOLDERS_MODULE if _HOLDERS_MODULE.fits(agent) else None
    return next((row for row in PROTOCOLS if row.fits(agent)), None)


def _takes_a_percept(function: Any, skipped: int = 0) -> bool:
    """Whether the name or the type of a function's first parameter, after those `skipped`, says so."""
    parameters = list(inspect.signature(function).parameters.values())[skipped:]
    if not parameters:
        return False
    first = parameters[0]
    return first.name == "stench" or "percept" in f"{first.name} {first.annotation}".lower()


# Recognising an agent by its source

# The modules that come with UC Irvine's and Holder's simulators.
_SIMULATOR_MODULES = {"Agent", "Action", "Orientation", "Percept", "Main", "World", "Wumpsim"}
_SAMPLE_AGENTS = {"RandomAI", "ManualAI"}

_SIGNS_OF_OUR_PROTOCOLS = re.compile(
    rb"def +reset\b.*def +process\b|def +process\b.*def +reset\b|\(self, *belief", re.DOTALL
)
_PERCEPT_FUNCTION = re.compile(rb"^def \w+\s*\(\s*(percept|stench)", re.MULTILINE)


def defines_agent(source: bytes) -> bool:
    """Whether a source file defines the method of some protocol."""
    return defines(source, {row.method for row in PROTOCOLS})


def defines_percept_function(source: bytes) -> bool:
    """Whether a source file has a top-level function of the percept, by the name of its first parameter."""
    return _PERCEPT_FUNCTION.search(source) is not None


def is_usual_file(file_name: str, source: bytes) -> bool:
    """Whether this is the file that some protocol's simulator would load, with that protocol's method."""
    if file_name == "MyAI.py":  # whose class may inherit the method
        return True
    methods = {row.method for row in PROTOCOLS if row.usual_file == file_name}
    return bool(methods) and defines(source, methods)


def is_coursework(source: bytes) -> bool:
    """Whether a source file was written for another simulator, and so has no use for this library."""
    if {"belief", "planners"} & imported_packages(source) or _SIGNS_OF_OUR_PROTOCOLS.search(source):
        return False
    return defines(source, {row.method for row in PROTOCOLS if row.course})


def is_course_helper(file_name: str, source: bytes) -> bool:
    """Whether a file came with a simulator. Agent.py does at UC Irvine, but Holder's students hand it in."""
    module = file_name.removesuffix(".py")
    return module in _SAMPLE_AGENTS or (module in _SIMULATOR_MODULES and not defines_agent(source))


# Finding the agent in a module

_USUAL_NAMES = ("MyAgent", "MyAI", "agent", "program")


def agent_in(module: ModuleType, attribute: str, location: str) -> Any:
    """What builds the module's agent of this name, or with no name its only agent.

    That is a class or a function; or for Holder's functions, the module itself. Messages call the module
    `location`.
    """
    agent = _named_agent(module, attribute, location) if attribute else _only_agent(module, location)
    protocol = protocol_of(agent)
    if protocol and protocol.adapter is TorontoAgent:
        return builder_of(agent, module)
    return agent


def _named_agent(module: ModuleType, attribute: str, location: str) -> Any:
    agent = getattr(module, attribute, None)
    if callable(agent):
        return agent
    names = [kind.__name__ for kind in _own_classes(module) if protocol_of(kind)]
    raise ValueError(f"{location} has no {attribute}; its agent classes are: {', '.join(names) or 'none'}")


def _only_agent(module: ModuleType, location: str) -> Any:
    ranks = {}
    for candidate in (*_own_classes(module), module):
        if protocol := protocol_of(candidate):
            ranks[candidate] = protocol.rank
    if ranks:
        lowest = min(ranks.values())
        agents = _not_extended([candidate for candidate, rank in ranks.items() if rank == lowest])
    else:
        agents = _outermost_functions(_defined_in(module, inspect.isfunction))
    agents = [agent for agent in agents if agent.__name__ in _USUAL_NAMES] or agents

    if not agents:
        raise ValueError(
            f"{location} defines no class with reset() and process(percept), or with plan(belief); "
            "nor a course's agent, or a function of the percept"
        )
    if len(agents) > 1:
        names = ", ".join(agent.__name__ for agent in agents)
        raise ValueError(
            f"{location} defines several agents ({names}); call one MyAgent, or use FILE.py:Name"
        )
    return agents[0]


def _defined_in(module: ModuleType, is_wanted: Callable[[Any], bool]) -> list[Any]:
    """The classes or functions that a module defines itself, and does not just import."""
    members = dict.fromkeys(filter(is_wanted, vars(module).values()))
    return [member for member in members if member.__module__ == module.__name__]


def _own_classes(module: ModuleType) -> list[Any]:
    return [kind for kind in _defined_in(module, inspect.isclass) if not inspect.isabstract(kind)]


def _not_extended(candidates: Sequence[Any]) -> list[Any]:
    """The candidates that are no base class of another."""
    bases = {base for candidate in candidates for base in getattr(candidate, "__mro__", ())[1:]}
    return [candidate for candidate in candidates if candidate not in bases]


def _outermost_functions(functions: Sequence[Any]) -> list[Any]:
    """The functions that could be an agent or build one, and that no other such function calls."""
    of_one_argument = [function for function in functions if takes(function, 1) and not takes(function, 0)]
    of_a_percept = [
        function
        for function in functions
        if _takes_a_percept(function) and (function in of_one_argument or takes(function, N_SENSES))
    ]
    candidates = of_a_percept or of_one_argument
    called = set()
    for function in candidates:
        called |= set(function.__code__.co_names) - {function.__name__}
    return [function for function in candidates if function.__name__ not in called]


# Building an agent

# Functions that turned out to take a percept. Finding that out calls them, so it is done only once.
_percept_functions: set[CodeType] = set()


def build_agent(
    builder: Any, rules: Rules, options: Mapping[str, Any], known_worlds: KnownWorlds = None
) -> Agent:
    """An agent with our own protocol, from a class, a function of the rules, or a function of the percept."""
    if known_worlds and _asks_for_known_worlds(builder):
        options = {**options, "known_worlds": list(known_worlds)}
    built = builder if isinstance(builder, ModuleType) else _call_builder(builder, rules, options)
    protocol = protocol_of(built)
    if known_worlds and protocol and protocol.adapter is _with_a_belief:
        return BeliefAgent(rules, built, default_belief(rules, known_worlds=known_worlds))
    if protocol:
        return protocol.adapter(built, rules)
    if callable(built) and not inspect.isclass(built):
        return FunctionAgent(built, rules)
    _refuse(built, rules)


def _asks_for_known_worlds(builder: Any) -> bool:
    return callable(builder) and "known_worlds" in inspect.signature(builder).parameters


def _call_builder(builder: Callable[..., Any], rules: Rules, options: Mapping[str, Any]) -> Any:
    """Call a class or function with the arguments that it wants. A function of the percept is not called."""
    if inspect.isclass(builder):
        protocol = protocol_of(builder)
        wants_settings = protocol is not None and bool(protocol.course)
    elif _takes_a_percept(builder) or getattr(builder, "__code__", None) in _percept_functions:
        return partial(builder, **options)
    else:
        wants_settings = takes_the_size(builder)
    if wants_settings:
        return builder(**arguments_by_name(builder, rules, options))

    positional = [name for name in _positional_parameters(builder) if name != "known_worlds"]
    if not positional:
        return builder(**options)
    if inspect.isfunction(builder) and "rules" not in positional[0]:
        return _call_unless_it_acts(builder, rules, options)
    return builder(rules, **options)


def _positional_parameters(builder: Callable[..., Any]) -> list[str]:
    # A class that inherits from a typing.Protocol has a placeholder __init__(*args, **kwargs).
    if inspect.isclass(builder) and getattr(builder.__init__, "__module__", "") == "typing":  # type: ignore[misc]
        return []
    by_keyword = (inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.VAR_KEYWORD)
    parameters = inspect.signature(builder).parameters
    return [name for name, parameter in parameters.items() if parameter.kind not in by_keyword]


def _call_unless_it_acts(function: Any, rules: Rules, options: Mapping[str, Any]) -> Any:
    """Call a function such as `lambda p: ...`, whose parameter may be the rules or a percept.

    Given the rules, a function of the percept returns an action, or fails where it uses them as a percept.
    """
    try:
        built = function(rules, **options)
        if not isinstance(built, str | int | Enum):
            return built
    except AttributeError as error:
        if not hasattr(Percept, error.name or ""):
            raise
    except TypeError:
        if not _uses_a_sequence(function, options):
            raise
    _percept_functions.add(function.__code__)
    return partial(function, **options)


class _UsedAsSequence(BaseException):
    """Not an Exception, so that the function's own handlers let it pass."""


class _SequenceProbe:
    """An argument that stops the function as soon as it is indexed, unpacked or measured."""

    def __getitem__(self, index: Any) -> NoReturn:
        raise _UsedAsSequence

    def __iter__(self) -> Iterator[Any]:
        raise _UsedAsSequence

    def __len__(self) -> int:
        raise _UsedAsSequence


def _uses_a_sequence(function: Any, options: Mapping[str, Any]) -> bool:
    """Whether a function takes its argument for a sequence, as a percept is and the rules are not."""
    try:
        with suppress(Exception):
            function(_SequenceProbe(), **options)
    except _UsedAsSequence:
        return True
    return False
