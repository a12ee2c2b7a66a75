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
from pathlib import Path

from planners import LanguageModel, ModelError, ModelUnavailable, Observation, Scaffold
from wumpus import interact

INSTRUCTIONS = (
    "You are playing a text adventure. Each action is one short command, such as: north, look, take lamp, "
    "examine box, open door, unlock door with key. Explore, collect things, and solve the puzzles."
)
DIRECTIONS = {
    **{
        "n": "north",
        "e": "east",
        "s": "south",
        "w": "west",
        "u": "up",
        "d": "down",
        "in": "in",
        "out": "out",
    },
    **{"ne": "northeast", "nw": "northwest", "se": "southeast", "sw": "southwest"},
}
PARTS = ("objective", "brief", "map", "memory", "inventory", "objects", "tool_counts")
MAX_STORY_BYTES = 512 * 1024  # the Z-machine's own limit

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
            warnings.simplefilter(
                "ignore", jericho.UnsupportedGameWarning
            )  # we use only what works for every story
            self._frotz = jericho.FrotzEnv(str(path), seed=seed)
        self.steps_left, self.ended = max_steps, False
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
        self.ended = done or bool(ENDING.search(text) and not self._title(self._peek("look")))
        way = re.sub(r"^(go|walk|run) +", "", command).rstrip(".")
        way = DIRECTIONS.get(way, way)
        self.latest = self._observation(
            tidy(text), self.latest.place, way if way in DIRECTIONS.values() else None
        )

    def _observation(self, text: str, last_place: str, direction: str | None) -> Observation:
        if self.ended:
            return Observation(text, last_place)
        return Observation(
            text, self._title(self._peek("look")) or last_place, self._peek("inventory"), direction
        )

    def _peek(self, command: str) -> str:
        """The story's answer to a command, which is then undone so that it takes no turn."""
        state = self._frotz.get_state()
        text = self._frotz.step(command)[0]
        self._frotz.set_state(state)
        return tidy(text)

    @staticmethod
    def _title(description: str) -> str:
        """A room's name is the line above its description. In the dark, or at a question, there is none."""
        first = description.partition("\n")[0].strip()
        return first if 0 < len(first) < 60 and first[-1] not in ".?!>)" else ""

    def score(self) -> str:
        return "" if self.ended else self._peek("score")


def check_story_file(path: Path) -> None:
    """The interpreter would end the whole process at a file that is no story."""
    if not path.is_file():
        raise ValueError(f"there is no story file {path}")
    with path.open("rb") as file:
        story = file.read(MAX_STORY_BYTES + 1)
    if not 64 <= len(story) <= MAX_STORY_BYTES or not 1 <= story[0] <= 8:
        raise ValueError(f"{path} is no Z-machine story (.z1 to .z8); a .zblorb has to be unpacked first")
    stated_length = int.from_bytes(story[26:28], "big") * (2 if story[0] <= 3 else 4 if story[0] <= 5 else 8)
    if max(stated_length, int.from_bytes(story[14:16], "big")) > len(story):
        raise ValueError(f"{path} is cut short")


def tidy(text: str) -> str:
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


def main(argv: list[str] | None = None) -> None:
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
    settings = (
        dict.fromkeys(["model", "base_url", "transcript", "replay"], str)
        | dict.fromkeys(["temperature", "rpm"], float)
        | dict.fromkeys(["reply_tokens", "max_requests", "max_tokens"], int)
        | {"thinking": lambda text: int(text) if text.isdecimal() else text}
    )
    for name, kind in settings.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=kind, help="as for lba")
    parser.add_argument("--template", help="as for lba")
    args = parser.parse_args(argv)
    try:
        story = Story(args.story, args.steps, args.seed)
        model = LanguageModel(**{name: getattr(args, name) for name in settings})
        player = Player(
            model, {part: not {part, "scaffold"} & set(args.without) for part in PARTS}, args.template
        )
        print(story.latest.text)
        for turn in interact(story, {"player": player}):
            print(f"\n> {turn.action}\n{story.latest.text}", flush=True)
    except (ValueError, ImportError, OSError, ModelError) as error:
        parser.exit(1 if isinstance(error, ModelUnavailable) else 2, f"error: {error}\n")
    print(f"\n{story.score()}\n{json.dumps(player.scaffold.usage)}")


if __name__ == "__main__":
    main()
