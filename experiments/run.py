"""`python -m experiments.run`, the same command as `wumpus run`."""

from experiments.cli import run_main as _run_main

if __name__ == "__main__":
    raise SystemExit(_run_main())
