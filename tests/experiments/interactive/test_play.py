import io
import os
import re
import subprocess
import sys

import pytest

from experiments import grade, run_trials
from experiments.cli import main
from experiments.cli.keys import typed
from experiments.interactive.screen import world_text
from experiments.interactive.session import PlaySession
from tests.commands import wait_until
from wumpus import Action, Game, Rules, World
from wumpus.render.scene import sensed

WORLD = World(pits=[(3, 1), (3, 3)], wumpus=(1, 3), gold=(2, 2))


@pytest.fixture
def play(empty_folder, monkeypatch, capsys):
    def play(keys, *flags, world=WORLD):
        world.write("cave.txt")
        monkeypatch.setattr(sys, "stdin", io.StringIO(keys))
        assert main(["play", "--world", "cave.txt", "--seed", "1", *flags]) == 0
        return capsys.readouterr().out

    return play


@pytest.mark.parametrize("keys", ["wawg\n", "w\r\nA\r\nw\r\ng\r\n", "forward, TURN_LEFT go_forward grab"])
def test_the_regrets_at_the_end_are_the_graders(play, keys):
    class Scripted:
        def reset(self):
            self.actions = iter(["go_forward", "turn_left", "go_forward", "grab"])

        def process(self, percept):
            return next(self.actions)

    regrets = grade(run_trials(Scripted, Rules(), worlds=WORLD))["regret"]
    out = play(keys)
    assert re.findall(r"^\d +[a-z]+ .* (\S+)$", out, re.MULTILINE) == [f"{regret:.1f}" for regret in regrets]
    assert regrets.sum() > 100 and f"Your score is 997, and your regret {regrets.sum():.1f}." in out


def test_until_the_end_it_shows_nothing_but_what_was_sensed(play):
    other = World(pits=[(3, 1), (4, 4)], wumpus=(4, 3), gold=(1, 4))
    first, second = (play("b h w", world=world).split("Step 1 of 50") for world in (WORLD, other))
    assert first[0] == second[0] and first[1] != second[1]
    assert "P?" in first[0] and "Pit, %" in first[0] and "Hint" in first[0]
    assert not re.search(r"P\?|Pit, %|Hint|OK", play("w").split("Step 1 of 50")[0])


def test_stopping_early_has_its_regret_and_a_wrong_key_costs_nothing(play):
    out = play("c q")
    assert "'c' does nothing in this game" in out and "Your score is 0, and your regret 784.7." in out
    assert "Step 0 of 50, score 0, arrow. Stopped" in out


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_on_a_terminal_single_keys_play_and_ctrl_c_leaves_it_usable(empty_folder):
    import termios

    WORLD.write("cave.txt")
    ours, theirs = os.openpty()
    command = [
        sys.executable,
        "-c",
        "from experiments.cli import main; main(['play', '--world', 'cave.txt'])",
    ]
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE, text=True) as process:
        for step, key in enumerate([b"\x1b[C", b"\x1b[D", b"W", b"\x03"]):
            next(line for line in process.stdout if f"Step {step} of 50" in line)
            wait_until(lambda: not termios.tcgetattr(theirs)[3] & termios.ICANON)
            os.write(ours, key)
        out = process.stdout.read()
    assert re.findall(r"^\d +(\w+)", out, re.MULTILINE) == ["right", "left", "forward", "stop"]
    assert termios.tcgetattr(theirs)[3] & termios.ECHO
    os.close(ours)
    os.close(theirs)


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_a_key_that_is_typed_ahead_is_not_lost(monkeypatch):
    ours, theirs = os.openpty()
    with os.fdopen(ours, "wb", buffering=0) as keyboard, os.fdopen(theirs) as terminal:
        monkeypatch.setattr(sys, "stdin", terminal)
        keyboard.write(b"w")
        assert os.read(ours, 1) == b"w"  # its echo: the terminal has it
        assert next(typed("w")) == "w"


@pytest.mark.parametrize("flags", ["", "--fp 0.8", "--rules uci", "--rules classic --size 8 --fp 0.8 -s 14"])
def test_every_screen_fits_80_by_24(flags, empty_folder, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")
    monkeypatch.setattr(sys, "stdin", io.StringIO("e w b h e a w e " + "a " * 30))
    assert main(["play", "--seed", "10", *flags.split()]) == 0
    screens = [each.splitlines() for each in capsys.readouterr().out.replace("\n\n ", "\n\0 ").split("\0")]
    assert len(screens) > 5 and max(len(line) for screen in screens for line in screen) < 80
    assert max(map(len, screens)) <= 24


def test_a_key_explains_the_square_ahead_or_any_other(play):
    out = play("w e e 1 3 q")
    assert "A pit is on (3,1) with probability 0.5" in out and "A pit is on (2,2) with" in out
    assert "A pit is on (1,3) with" in out


def test_a_key_gives_the_probability_of_a_sentence_and_another_the_trail(play):
    out = " ".join(play("w p P22 | W13 GIVEN ~P31\np P55\np\nt q").split())
    assert "The probability of P22 | W13 GIVEN ~P31 is 1." in out
    assert "P55 names no square" in out and "After p, type a sentence" in out
    # Of 105 layouts of pits 23 give the breeze on (2,1) alone; 11 of 15 wumpuses and 14 of 16 golds fit too.
    assert "step 0 (1,1) 100%, step 1 (2,1) 100%." in out
    assert f"survival had the probability {23 / 105 * 11 / 15 * 14 / 16:.3g}" in out


@pytest.mark.parametrize(("ahead", "rest"), [("P22 | P31\n", ""), ("P22", " | P31")])
def test_a_sentence_is_read_from_a_terminal_whether_pasted_or_typed(ahead, rest, monkeypatch):
    presses = iter([["w", "p", *ahead], []])
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("experiments.cli.keys._keys_pressed", lambda: next(presses))
    monkeypatch.setattr("builtins.input", lambda _: rest)
    assert list(typed("w")) == ["w", "p P22 | P31"]


def test_quitting_with_the_gold_in_hand_gives_up_its_reward(play):
    out = play("w g q", "--rules", "classic", world=World([(3, 3)], (1, 3), (2, 1)))
    assert re.search(r"^3 +stop +(left|right) +996.0$", out, re.MULTILINE)


def test_walls_are_drawn_in_every_layout_and_the_square_ahead_is_not_behind_one():
    game = Game(WORLD, Rules(walls=[((1, 1), (2, 1)), ((2, 1), (2, 2))]))
    assert world_text(game, 80, 24).count("#") == 7
    assert world_text(game, 80, 7).splitlines()[-4:] == [
        " 2  .  G  .  .",
        "      ##",
        " 1  ># .  P  .",
        "    1  2  3  4",
    ]
    squares = PlaySession(game).squares_of_interest()
    assert squares[0] == (1, 2) and squares.index((2, 1)) > squares.index((3, 1))


def test_noisy_percepts_are_listed_as_they_were_reported():
    game = Game(WORLD, Rules(sensor_noise=0.4), seed=1)
    session = PlaySession(game)
    expected = []
    were_wrong = []
    for action in Action.GO_FORWARD, *[Action.TURN_LEFT] * 5:
        expected.insert(0, f"step {game.steps} on ({game.square[0]},1): {sensed(game.percept)}")
        were_wrong.append(game.percept != game.true_percept)
        session.act(action)
    assert session.earlier_percepts() == expected and any(were_wrong)
