"""Running the command line as a process of its own."""

import os
import subprocess
import sys
import time


def start(*flags, **environment):
    command = [sys.executable, "-m", "experiments.run", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, env=os.environ | environment, **pipes)


def wait_until(condition):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + 180
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def count_lines(path):
    return path.read_bytes().count(b"\n") if path.exists() else 0
