"""Run the notebooks, or those named, and store their outputs without the reports of progress."""

from __future__ import annotations

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from wumpus.support.files import atomic_write

WIDGET = "application/vnd.jupyter.widget-view+json"


def is_progress(output: nbformat.NotebookNode) -> bool:
    """Return whether an output is a log's line, or the empty place where a progress bar was."""
    return output.get("name") == "stderr" or output.get("data") == {"text/html": ""}


for path in map(Path, sys.argv[1:] or sorted(Path(__file__).parent.glob("*.ipynb"))):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, record_timing=False, store_widget_state=False).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not is_progress(output)]
            for output in cell.outputs:  # a stored widget has nothing behind it, and would show as an error
                output.get("data", {}).pop(WIDGET, None)
    notebook.metadata["language_info"] = {"name": "python"}
    with atomic_write(path) as file:
        file.write(f"{nbformat.writes(notebook)}\n".encode())
