"""Let a language model play a text adventure: any Z-machine story file that you bring.

pip install ".[llm,adventure]"      # in the checkout
python examples/adventure.py zork1.z5 --steps 100 --transcript zork.jsonl
python examples/adventure.py zork1.z5 --base-url http://localhost:11434/v1 --model llama3.2 --without map
"""

from __future__ import annotations

import argparse
import json
import re
import warnings
from collections.abc import Callable
from pathlib import Path

from planners import LanguageModel, ModelError, ModelUnavailable, Observation, Scaffold
from wumpus import interact

INSTRUCTIONS = (
    "You are playing a text adventure. Each action is one short command, such as: north, look, take lamp, "
    "examine box, open door, unlock door with key. Explore, collect things, and solve the puzzles."
)
DIRECTIONS = {
    "n": "north",
    "e": "east",
    "s": "south",
    "w": "west",
    "u": "up",
    "d": "down",
    "in": "in",
    "out": "out",
    "ne": "northeast",
    "nw": "northwest",
    "se": "southeast",
    "sw": "southwest",
}
PARTS = ("objective", "brief", "map", "memory", "inventory", "objects", "tool_counts")
MAX_STORY_BYTES = 512 * 1024  # the Z-machine's own limit
LENGTH_UNITS = {1: 2, 2: 2, 3: 2, 4: 4, 5: 4, 6: 8, 7: 8, 8: 8}  # bytes, by the story's version

# These reach outside the story: to files, or to the interpreter. Old stories read only six letters of a word.
FORBIDDEN = re.compile(
    r"\b(save|restor\w*|restar\w*|quit|q|script\w*|transc\w*|record\w*|replay\w*)\b|[#$]", re.I
)
STATUS_LINE = re.compile(r"^(>.*|.*Score: *-?\d+ *(Moves|Turns): *\d+ *)$", re.M)
ENDING = re.compile(r"\brestart\b.{0,80}\b(restore|quit)\b", re.I | re.S)


class Story:
    """The environment. Its percepts hold nothing but text that a player could see."""

    def __init__(self, path: Path, max_steps: int, seed: int) -> None:
        check_story_file(path)
        try:
            import jericho
        except ImportError as error:
            raise ImportError(
                'this needs jericho: in the wumpus-pomdp checkout, run pip install ".[adventure]"'
            ) from error
        with warnings.catch_warnings():
            # We use only what works for every story.
            warnings.simplefilter("ignore", jericho.UnsupportedGameWarning)
            self._frotz = jericho.FrotzEnv(str(path), seed=seed)
        self.steps_left = max_steps
        self.ended = False
        self.latest = self._observation(tidy(self._frotz.reset()[0]), "the start", None)

    def is_done(self) -> bool:
        return self.ended or self.steps_left <= 0

    def percept(self, name: str) -> Observation:
        return self.latest

    def execute(self, name: str, action: str) -> None:
        self.steps_left -= 1
        command = re.sub(r"[^ -~]|\\", " ", action).strip().lower()  # a backslash addresses the interpreter
        if FORBIDDEN.search(command):
            self.latest = self.latest._replace(text="That command is not available here.", direction=None)
            return
        text, _, done, _ = self._frotz.step(command)
        if done:
            self.ended = True
        elif ENDING.search(text):  # it has ended only if the player is no longer in a room
            self.ended = not room_name(self._peek("look"))
        self.latest = self._observation(tidy(text), self.latest.place, direction_of(command))

    def _observation(self, text: str, last_place: str, direction: str | None) -> Observation:
        if self.ended:
            return Observation(text, last_place)
        place = room_name(self._peek("look")) or last_place
        return Observation(text, place, self._peek("inventory"), direction)

    def _peek(self, command: str) -> str:
        """Return the story's answer to a command, which is then undone so that it takes no turn."""
        state = self._frotz.get_state()
        text = self._frotz.step(command)[0]
        self._frotz.set_state(state)
        return tidy(text)

    def score(self) -> str:
        return "" if self.ended else self._peek("score")


def check_story_file(path: Path) -> None:
    """Refuse a file that is no whole story, at which the interpreter would end the whole process."""
    if not path.is_file():
        raise ValueError(f"there is no story file {path}")
    with path.open("rb") as file:
        story = file.read(MAX_STORY_BYTES + 1)
    if not 64 <= len(story) <= MAX_STORY_BYTES or story[0] not in LENGTH_UNITS:
        raise ValueError(f"{path} is no Z-machine story (.z1 to .z8); a .zblorb has to be unpacked first")
    version = story[0]
    stated_length = int.from_bytes(story[26:28], "big") * LENGTH_UNITS[version]
    static_memory_start = int.from_bytes(story[14:16], "big")
    if max(stated_length, static_memory_start) > len(story):
        raise ValueError(f"{path} is cut short")


def room_name(description: str) -> str:
    """Return the line above a room's description. In the dark, or at a question, there is none."""
    first_line = description.partition("\n")[0].strip()
    if 0 < len(first_line) < 60 and first_line[-1] not in ".?!>)":
        return first_line
    return ""


def direction_of(command: str) -> str | None:
    """Return the direction in which a command such as "go n" tries to move, or None."""
    word = re.sub(r"^(go|walk|run) +", "", command).rstrip(".")
    if word in DIRECTIONS.values():
        return word
    return DIRECTIONS.get(word)


def tidy(text: str) -> str:
    """Return the story's text without its status line and its runs of blank lines."""
    return re.sub(r"\n{3,}", "\n\n", STATUS_LINE.sub("", text)).strip()


class Player:
    """The agent: the scaffold, with a wait for each step on which the model gives no command."""

    def __init__(
        self, model: LanguageModel, parts: dict[str, bool] | None = None, template: str | None = None
    ) -> None:
        objective = "Explore, and find out what the story wants of you."
        directions = list(DIRECTIONS.values())
        self.scaffold = Scaffold(
            model, INSTRUCTIONS, objective=objective, directions=directions, parts=parts, template=template
        )

    def reset(self) -> None:
        self._last_command: str | None = None

    def process(self, percept: Observation) -> str:
        if self._last_command is None:
            self.scaffold.start(percept)
        else:
            self.scaffold.record(self._last_command, percept)
        self._last_command = self.scaffold.decide().action or "wait"
        return self._last_command


def thinking(text: str) -> int | str:
    """Return a budget in tokens, or a level such as "low"."""
    return int(text) if text.isdecimal() else text


# The options of LanguageModel that are flags here, and their types.
MODEL_FLAGS: dict[str, Callable[[str], object]] = {
    "model": str,
    "base_url": str,
    "transcript": str,
    "replay": str,
    "temperature": float,
    "rpm": float,
    "reply_tokens": int,
    "max_requests": int,
    "max_tokens": int,
    "thinking": thinking,
}


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("story", type=Path)
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1, help="for the story's own dice; not 0")
    parser.add_argument(
        "--without",
        nargs="+",
        default=[],
        choices=[*PARTS, "scaffold"],
        metavar="PART",
        help=", ".join([*PARTS, "or scaffold for all"]),
    )
    for name, kind in MODEL_FLAGS.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, help="as for lba")
    parser.add_argument("--template", help="as for lba")
    return parser


def main(argv: list[str] | None = None) -> None:
    parser = argument_parser()
    args = parser.parse_args(argv)
    parts_left_out = PARTS if "scaffold" in args.without else args.without
    try:
        story = Story(args.story, args.steps, args.seed)
        model = LanguageModel(**{name: getattr(args, name) for name in MODEL_FLAGS})
        player = Player(model, dict.fromkeys(parts_left_out, False), args.template)
        print(story.latest.text)
        for turn in interact(story, {"player": player}):
            print(f"\n> {turn.action}\n{story.latest.text}", flush=True)
    except (ValueError, ImportError, OSError, ModelError) as error:
        parser.exit(1 if isinstance(error, ModelUnavailable) else 2, f"error: {error}\n")
    print(f"\n{story.score()}\n{json.dumps(player.scaffold.usage)}")


if __name__ == "__main__":
    main()
