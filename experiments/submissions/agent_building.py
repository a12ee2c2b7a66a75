"""Finding the agent in a user's module, whatever its protocol, and building it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import partial
from types import CodeType, ModuleType
from typing import Any

from experiments.submissions.constructors import arguments_by_name, builder_of, takes_the_size
from experiments.submissions.protocols import (
    FunctionAgent,
    HolderAgent,
    TorontoAgent,
    UciAgent,
    adapter_for,
    takes,
    takes_a_percept,
)
from planners import BeliefAgent
from wumpus import Agent, Percept, Rules

_USUAL_NAMES = ("MyAgent", "MyAI", "agent", "program")

# Functions that turned out to take a percept. Finding that out calls them, so it is done only once.
_percept_functions: set[CodeType] = set()


def agent_in(module: ModuleType, attribute: str, location: str) -> Any:
    """What builds the agent of that name, or the module's only one. For Holder's functions, the module."""
    agent = _chosen_agent(module, attribute, location)
    return builder_of(agent, module) if adapter_for(agent) is TorontoAgent else agent


def _chosen_agent(module: ModuleType, attribute: str, location: str) -> Any:
    own = [each for each in vars(module).values() if inspect.isclass(each) or inspect.isfunction(each)]
    own = [each for each in dict.fromkeys(own) if each.__module__ == module.__name__]
    classes = [each for each in own if inspect.isclass(each) and not inspect.isabstract(each)]
    if attribute and callable(found := getattr(module, attribute, None)):
        return found
    adapters = {each: adapter_for(each) for each in classes}
    if attribute:
        names = [each.__name__ for each in classes if adapters[each] or {"process", "plan"} & set(dir(each))]
        raise ValueError(
            f"{location} has no {attribute}; its agent classes are: {', '.join(names) or 'none'}"
        )
    # What comes later in this order is taken to be a helper of what comes earlier.
    agents: Sequence[Any] = (
        [each for each in classes if hasattr(each, "process") and hasattr(each, "reset")]
        or [module] * bool(adapter_for(module))
        or [each for each in classes if adapters[each] in (UciAgent, HolderAgent)]
        or [each for each in classes if adapters[each] and takes_a_percept(each.next_action, 1)]  # type: ignore[attr-defined]
        or [each for each in classes if hasattr(each, "plan")]
        or [each for each in classes if adapters[each] is TorontoAgent or hasattr(each, "process")]
        or _outermost_functions([each for each in own if inspect.isfunction(each)])
    )
    finals = [
        each for each in agents if not any(each in other.__mro__[1:] for other in classes if other in agents)
    ]
    finals = [each for each in finals if each.__name__ in _USUAL_NAMES] or finals
    if not finals:
        raise ValueError(
            f"{location} defines no class with reset() and process(percept), or with plan(belief); "
            "nor a course's agent, or a function of the percept"
        )
    if len(finals) > 1:
        listed = ", ".join(each.__name__ for each in finals)
        raise ValueError(
            f"{location} defines several agents ({listed}); call one MyAgent, or use FILE.py:Name"
        )
    return finals[0]


def _outermost_functions(functions: Sequence[Any]) -> list[Any]:
    candidates = [each for each in functions if takes(each, 1) and not takes(each, 0)]
    named = [each for each in functions if takes_a_percept(each) and (each in candidates or takes(each, 5))]
    candidates = named or candidates
    called = {name for each in candidates for name in each.__code__.co_names if name != each.__name__}
    return [each for each in candidates if each.__name__ not in called]


def build_agent(build: Any, rules: Rules, options: Mapping[str, Any]) -> Agent:
    """From a class, a function of the rules, or a function of the percept. A planner gets a `BeliefAgent`."""
    built = build if isinstance(build, ModuleType) else _built(build, rules, options)
    if adapter := adapter_for(built):
        return adapter(built, rules)
    if hasattr(built, "plan") and not hasattr(built, "process"):
        return BeliefAgent(rules, built)
    if callable(built) and not (inspect.isclass(built) or hasattr(built, "process")):
        return FunctionAgent(built, rules)
    if not isinstance(built, Agent):
        raise TypeError(
            f"an agent needs reset() and process(percept), and {type(built).__name__} lacks one; "
            "a planner needs plan(belief)"
        )
    return built


def _built(build: Callable[..., Any], rules: Rules, options: Mapping[str, Any]) -> Any:
    positional = _positional_parameters(build)
    if inspect.isclass(build):
        by_name = adapter_for(build) is not None
    elif takes_a_percept(build) or getattr(build, "__code__", None) in _percept_functions:
        return partial(build, **options)
    else:
        by_name = takes_the_size(build)
    if by_name:
        return build(**arguments_by_name(build, rules, options))
    if not positional:
        return build(**options)
    if inspect.isfunction(build) and "rules" not in positional[0]:
        return _built_unless_it_acts(build, rules, options)
    return build(rules, **options)


def _built_unless_it_acts(function: Any, rules: Rules, options: Mapping[str, Any]) -> Any:
    """`lambda p: ...` may take the rules or a percept. Given the rules, the second kind fails or acts."""
    try:
        built = function(rules, **options)
        if not isinstance(built, str | int | Enum):
            return built
    except (AttributeError, TypeError) as error:
        if getattr(error, "name", None) not in Percept._fields and "Rules" not in str(error):
            raise
    _percept_functions.add(function.__code__)
    return partial(function, **options)


def _positional_parameters(build: Callable[..., Any]) -> list[str]:
    # A class that inherits from a protocol has a placeholder __init__(*args, **kwargs).
    if inspect.isclass(build) and getattr(build.__init__, "__module__", "") == "typing":  # type: ignore[misc]
        return []
    parameters = inspect.signature(build).parameters.values()
    return [each.name for each in parameters if each.kind not in (each.KEYWORD_ONLY, each.VAR_KEYWORD)]
