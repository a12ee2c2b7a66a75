"""The agent in a Jupyter notebook, as Python files.

The code cells are joined into one script. A notebook also tries its agent out, with games and plots, and the
script runs anew for each world. So the statements that use the agent are left out, and so are those that use
what such a statement made. Everything else stays, since the agent may need it.
"""

from __future__ import annotations

import ast
import json
import re
from pathlib import PurePosixPath

from experiments.submissions.protocols import defines_agent, defines_percept_function
from experiments.submissions.source import parse

SCRIPT_SUFFIX = ".ipynb.py"

_WRITEFILE = re.compile(r"%%(?:write)?file +(?P<append>-a +)?(?P<name>\w[\w.-]*(?:/\w[\w.-]*)*) *\n")
_PYTHON_CELL_MAGIC = re.compile(r"%%(time|capture)\b")
_MAGIC_LINE = re.compile(r"^([ \t]*)(?:%%?[a-z]|![\w./]).*$", re.MULTILINE)
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def files_in_notebook(name: str, content: bytes) -> dict[str, bytes]:
    """A notebook's script, and the files that its cells write with %%writefile, by their paths."""
    files: dict[str, str] = {}
    code = []
    for cell in _code_cells(name, content):
        if magic := _WRITEFILE.match(cell):
            path = str(PurePosixPath(name).parent / magic["name"])
            earlier = files.get(path, "") if magic["append"] else ""
            files[path] = earlier + cell[magic.end() :]
        elif not cell.startswith("%%") or _PYTHON_CELL_MAGIC.match(cell):
            if parse(_encoded(cell)) is None:
                cell = _MAGIC_LINE.sub(r"\1pass", cell)
            # In Jupyter a broken cell harms no other. If it is the agent's, its author must be told.
            if parse(_encoded(cell)) or _is_agent(cell):
                code.append(cell)
    files[name[: -len(".ipynb")] + SCRIPT_SUFFIX] = _without_try_outs("\n\n".join(code))
    return {path: _encoded(text) for path, text in files.items()}


def _code_cells(name: str, content: bytes) -> list[str]:
    try:
        cells = json.loads(content)["cells"]
        return ["".join(cell["source"]).lstrip("\n") for cell in cells if cell["cell_type"] == "code"]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError(f"{name} is damaged, or is no Jupyter notebook") from None


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def _is_agent(code: str) -> bool:
    return defines_agent(_encoded(code)) or defines_percept_function(_encoded(code))


def _without_try_outs(script: str) -> str:
    """The script without the statements that use the agent, directly or through other names."""
    tree = parse(_encoded(script))
    if tree is None:
        return script
    definitions = [node for node in tree.body if isinstance(node, _DEFINITIONS)]
    agents = [node for node in definitions if _is_agent(ast.unparse(node))]
    agent_names = {node.name for node in agents}
    needed = set().union(*(_names(node, ast.Load) - _local_names(node) for node in agents))

    using_agent = set(agent_names)
    for _ in definitions:  # enough rounds for any chain of calls
        using_agent |= {node.name for node in definitions if _names(node, ast.Load) & using_agent}

    lines = re.split(r"\r\n?|\n", script)
    for node in tree.body:
        if isinstance(node, _DEFINITIONS) or not _names(node, ast.Load) & using_agent:
            continue
        if isinstance(node, ast.Assign) and _names(node.targets[0], ast.expr_context) & (
            needed | agent_names
        ):
            continue  # as in `MyAI.choose = choose`, or an instance that Holder's functions call
        using_agent |= _names(node, ast.Store) - needed
        for number in range(node.lineno - 1, node.end_lineno or node.lineno):
            lines[number] = ""
    return "\n".join(lines) + "\n"


def _names(node: ast.AST, context: type[ast.expr_context]) -> set[str]:
    """The variables that some code reads (ast.Load), or assigns (ast.Store)."""
    return {
        name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, context)
    }


def _local_names(definition: ast.AST) -> set[str]:
    parameters = {node.arg for node in ast.walk(definition) if isinstance(node, ast.arg)}
    return parameters | _names(definition, ast.Store)
