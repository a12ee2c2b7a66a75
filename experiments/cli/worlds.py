"""The worlds command."""

from __future__ import annotations

import argparse
from itertools import islice

from experiments.cli.jobs import rules_from
from experiments.cli.outputs import make_folder
from experiments.cli.progress import progress_on_stderr
from experiments.marking.world_sets import COURSE_FORMATS, KINDS, worlds_of_kind
from experiments.runner.seeds import checked_seed
from experiments.runner.worlds import MAX_WORLDS, world_files_in
from wumpus.support.checks import whole_number
from wumpus.support.files import atomic_write, read_text
from wumpus.world_files.layout import Layout
from wumpus.world_files.write import layout_text


def worlds(args: argparse.Namespace) -> None:
    n, seed = whole_number("--count", args.count, 1, MAX_WORLDS), checked_seed(args.seed)
    rules, kinds = rules_from(args, args.fp), [kind for kind in KINDS if getattr(args, kind)]
    file_format, texts = args.format or COURSE_FORMATS.get(rules.game, "keywords"), {}
    with progress_on_stderr() as progress:
        chosen = worlds_of_kind(rules, seed, kinds, needs_both=file_format in ("grid", "dots"))
        for number, world in enumerate(islice(chosen, n)):
            texts[args.out / f"world_{number}.txt"] = layout_text(Layout(**vars(world)), file_format)
            progress("Choosing worlds", number + 1, n)
    make_folder(args.out)
    # Files of another set would be lost, or be played along with these.
    if other := next(
        (each for each in world_files_in(args.out) if each not in texts or read_text(each) != texts[each]),
        None,
    ):
        raise ValueError(
            f"{args.out} already holds other files, such as {other.name}; name a new or empty folder"
        )
    for path, text in texts.items():
        with atomic_write(path, durable=False) as file:
            file.write(text.encode())
    print(f"{n:,} worlds of seed {seed} are in {args.out}, in the {file_format} format")
