"""Agents as students of each course write them. They all play one policy."""

import io
import json
import tarfile
import zipfile
from pathlib import Path

import pytest

from experiments import run_sweep
from experiments.submissions.folders import read_class

# Go east until there is danger or gold, and come back. The state is in module variables, and is never reset.
POLICY = """
moves, turns, back = 0, 0, False
def choose(stench, breeze, glitter, bump):
    global moves, turns, back
    moves -= bump
    if glitter and not back:
        back = True
        return 'grab'
    back = back or stench or breeze or bump
    if back and moves <= 0: return 'climb'
    if back and turns < 2:
        turns += 1
        return 'left'
    moves += -1 if back else 1
    return 'forward'
"""
UCI = """
from Agent import Agent
from policy import choose
class Helper:
    def plan(self, anything): pass
class MyAI(Agent):
    def getAction(self, stench, breeze, glitter, bump, scream):
        print('thinking')
        A = Agent.Action
        actions = {'grab': A.GRAB, 'climb': A.CLIMB, 'left': A.TURN_LEFT, 'forward': A.FORWARD}
        return actions[choose(stench, breeze, glitter, bump)]
"""
NUMBERS = """
import Action, Orientation
from policy import choose
NUMBERS = {'grab': Action.GRAB, 'climb': Action.CLIMB, 'left': Action.TURNLEFT, 'forward': Action.GOFORWARD}
"""
HOLDER = f"""{NUMBERS}
class Agent:
    def Initialize(self): pass
    def Process(self, p): return NUMBERS[choose(p.stench, p.breeze, p.glitter, p.bump)]
    def GameOver(self, score): pass
"""
OLD_HOLDER = f"""{NUMBERS}
def PyAgent_Constructor(): pass
def PyAgent_Initialize(): pass
def PyAgent_Process(stench, breeze, glitter, bump, scream):
    return NUMBERS[choose(stench == 1, breeze, glitter, bump)]
def PyAgent_GameOver(score): pass
"""
TORONTO = """
from wumpus.src.actions import Action
from wumpus.src.policy import choose
class Beeline:
    def __init__(self, grid_width, gridHeight):
        assert (grid_width, gridHeight) == (4, 4)
        self.first = True
    def next_action(self, percept):
        assert percept.reward == (0 if self.first else -1) and not percept.is_terminated
        self.first = False
        word = choose(percept.stench, percept.breeze, percept.glitter, percept.bump)
        return self, {'left': Action.TurnLeft}.get(word) or Action[word.title()]
"""
TORONTO_ACTIONS = (
    "import enum\nAction = enum.IntEnum('Action', 'Forward TurnLeft TurnRight Shoot Grab Climb')"
)
FUNCTION = f"{POLICY}\ndef act(p): return choose(*p[:4])"
UCI_BASE = """
import enum
class Agent:
    Action = enum.Enum('Action', 'TURN_LEFT TURN_RIGHT FORWARD SHOOT GRAB CLIMB')
    def getAction(self, a, b, c, d, e): pass
"""

BLANK_PYTHON = """
from Agent import Agent
class MyAI(Agent):
    def getAction(self, stench, breeze, glitter, bump, scream):
        return Agent.Action.CLIMB
"""

# The policy in the words that Java and C++ share, with static variables too. It returns an index of
# grab, climb, left and forward.
C_POLICY = """
static int moves = 0, turns = 0, back = 0;
static int choose(BOOL stench, BOOL breeze, BOOL glitter, BOOL bump) {
    if (bump) moves--;
    if (glitter && back == 0) { back = 1; return 0; }
    if (stench || breeze || bump) back = 1;
    if (back == 1 && moves <= 0) return 1;
    if (back == 1 && turns < 2) { turns++; return 2; }
    moves += back == 1 ? -1 : 1;
    return 3;
}
"""
JAVA_POLICY = f"class Policy {{ {C_POLICY.replace('BOOL', 'boolean')} }}"
UCI_JAVA = """
public class MyAI extends Agent {
    public Action getAction(boolean stench, boolean breeze, boolean glitter, boolean bump, boolean scream) {
        System.out.println("CLIMB");
        Action[] actions = {Action.GRAB, Action.CLIMB, Action.TURN_LEFT, Action.FORWARD};
        return actions[Policy.choose(stench, breeze, glitter, bump)];
    }
}
"""
UCI_CPP = f"""
#include <cstdio>
#include "MyAI.hpp"
{C_POLICY.replace("BOOL", "bool")}
static int greeted = puts("CLIMB") + fflush(stdout);
MyAI::MyAI() {{}}
Agent::Action MyAI::getAction(bool stench, bool breeze, bool glitter, bool bump, bool scream) {{
    printf("thinking");
    Action actions[] = {{GRAB, CLIMB, TURN_LEFT, FORWARD}};
    return actions[choose(stench, breeze, glitter, bump)];
}}
"""

# It logs each trial, and while the file `hold` exists it waits once 60 have been played.
SLOW_AGENT = """
import os, pathlib, time
class Slow:
    def reset(self, rng):
        self.rng, log = rng, pathlib.Path(os.environ["TRIAL_LOG"])
        with log.open("a") as file:
            print(os.getppid(), file=file)
        while log.with_name("hold").exists() and log.read_text().count("\\n") > 60:
            time.sleep(0.01)
    def process(self, percept):
        return int(self.rng.integers(5))
"""


def alone(source):
    return source.replace("from policy import choose", POLICY)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content.encode())
            archive.addfile(member, io.BytesIO(content.encode()))
    return buffer.getvalue()


def notebook(*cells):
    code = [{"cell_type": "code", "source": cell.splitlines(keepends=True)} for cell in cells]
    return json.dumps({"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "# Mine"}, *code]})


def only_agent(**choices):
    """The agent of the one student in the folder `class`."""
    folder = read_class(Path("class"), **choices)
    [submission] = folder.submissions
    return folder.agent_of(submission)


def write(folder, files):
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def expected_scores(games):
    """The policy by itself, in the bare game."""
    for game in games:
        exec(POLICY, own := {})
        while game.outcome is None:
            word = own["choose"](*game.percept[:4])
            game.step({"left": "turn_left", "forward": "go_forward"}.get(word, word))
        yield game.score


class _Stopped(Exception):
    pass


def stop_after_first_chunk(agent, out="r.csv", meanwhile=lambda: None, **arguments):
    """Leave an unfinished run, as Ctrl-C would. `meanwhile` is called at each report before that."""

    def progress(task, done, total):
        if done > 0:
            raise _Stopped
        meanwhile()

    with pytest.raises(_Stopped):
        run_sweep(agent, out=out, progress=progress, **arguments)
