"""The courses' agents in Java and C++, compiled with our shims."""

import json
import shutil
from pathlib import Path

import pytest

from experiments import load, run_trials, trial_game
from experiments.cli import main
from experiments.runner.results import actions_in
from tests import submissions as code
from tests.optional import needed
from tests.submissions import expected_scores, write, zipped
from wumpus import Rules

pytestmark = pytest.mark.usefixtures("empty_folder")

RULES = Rules.classic()
N_TRIALS = 40


@pytest.fixture
def compilers():
    needed(shutil.which("javac") and shutil.which("g++"), "javac and g++")


def expected():
    scores = list(expected_scores(trial_game(RULES, 3, trial) for trial in range(N_TRIALS)))
    assert max(scores) > 900
    return scores


HOLDER = {
    "Agent.h": """
        #include "Action.h"
        #include "Percept.h"
        #include "WorldState.h"
        class Agent {
            public: void Initialize(); Action Process(Percept&); void GameOver(int);
            WorldState state;
        };""",
    "Agent.cc": """
        #include <iostream>
        #include "Agent.h"
        #include "Policy.h"
        int read, byte;  // which the system's headers and C++17 have taken
        void Agent::Initialize() { byte = 0; restart(); }
        Action Agent::Process(Percept& p) {
            cout << "CLIMB" << endl;
            Action actions[] = {GRAB, CLIMB, TURNLEFT, GOFORWARD};
            return actions[decide(p.Stench, p.Breeze, p.Glitter, p.Bump)];
        }
        void Agent::GameOver(int score) {}
        int main() { return 1; }""",
    "Policy.h": "int decide(bool, bool, bool, bool); void restart();",
    "Policy.cc": code.C_POLICY.replace("BOOL", "bool")
    + """int decide(bool a, bool b, bool c, bool d) { return choose(a, b, c, d); }
        void restart() { moves = turns = back = 0; }""",
    "wumpsim.cc": "#include <Python.h>",
}
UCI_JAVA = {
    "MyAI (1).java": f"package cs171; // größe\n{code.UCI_JAVA}".encode("cp1252"),
    "Helpers.java": f"package cs171; {code.JAVA_POLICY}".encode("utf-16"),
    "Unfinished.java": "package cs171; class Unfinished {",
}


@pytest.mark.parametrize(
    ("files", "tries"),
    [
        pytest.param(UCI_JAVA, 1, id="uci-java"),
        pytest.param({"MyAI.cpp": code.UCI_CPP}, 1, id="uci-cpp"),
        pytest.param({"Agent.cc": ""} | HOLDER, 2, id="holder", marks=pytest.mark.slow),
    ],
)
def test_each_shell_plays_as_the_policy_does_by_itself(files, tries, compilers):
    write("my agent", files)
    flags = f"--rules classic --seed 3 --trials {N_TRIALS} --tries {tries} --workers 1 --out r.csv"
    assert main(["run", "--agent", f"my agent/{next(iter(files))}", *flags.split()]) == 0
    assert load("r.csv")["score"].tolist() == [score for score in expected() for _ in range(tries)]


LITE = """
import java.util.Random;
class AgentFunction {
    private final Random random = new Random();
    public int process(TransferPercept tp) {
        if (tp.getGlitter()) return Action.GRAB;
        if (tp.getBump()) return Action.TURN_RIGHT;
        if (tp.getBreeze()) return 99;
        if (tp.getScream()) return Action.TURN_LEFT;
        if (tp.getStench()) return Action.SHOOT;
        return random.nextBoolean() || Math.random() < 0.5 ? Action.GO_FORWARD : Action.TURN_LEFT;
    }
}
"""


@pytest.mark.slow
def test_a_wumpus_lite_agent_gets_each_sense_and_the_trials_random_numbers(compilers):
    write(".", {"AgentFunction.java": LITE})
    tables = [run_trials("AgentFunction.java", Rules(), 30, seed=1, workers=1) for _ in range(2)]
    assert tables[0]["actions"].tolist() == tables[1]["actions"].tolist()

    reflexes = {
        "glitter": "GRAB",
        "bump": "TURN_RIGHT",
        "breeze": "NO_OP",
        "scream": "TURN_LEFT",
        "stench": "SHOOT",
    }
    seen = set()
    for row in tables[0].itertuples():
        game = trial_game(Rules(), 1, row.trial)
        for action in actions_in(row.actions, row.steps):
            sense = next((sense for sense in reflexes if getattr(game.percept, sense)), None)
            assert action.name in ([reflexes[sense]] if sense else ["GO_FORWARD", "TURN_LEFT"])
            seen.add((sense, action.name))
            game.step(action)
    assert len(seen) == 7


@pytest.mark.slow
def test_compile_errors_exceptions_and_crashes_reach_the_students_pages(compilers):
    thinks = 'System.out.println("CLIMB");'
    files = {
        "typo/src/MyAI.java": code.UCI_JAVA.replace(thinks, "List<String> names;"),
        "typo/src/Policy.java": code.JAVA_POLICY,
        "thrower/MyAI.java": code.UCI_JAVA.replace(thinks, "int[] none = {}; if (glitter) none[1]++;"),
        "thrower/Policy.java": code.JAVA_POLICY,
        "spinner/MyAI.java": code.UCI_JAVA.replace(thinks, "while (glitter);"),
        "spinner/Policy.java": code.JAVA_POLICY,
        "crasher/MyAI.cpp": code.UCI_CPP.replace('printf("thinking");', "if (glitter) *(int*) 0 = 1;"),
        "crasher/old.zip": zipped({f"{'long' * 100}.hpp": ""}),
        "thrower/bin/old.jar": "damaged",
        "unlinked/MyAI.cpp": code.UCI_CPP.replace("MyAI::MyAI() {}", ""),
    }
    write("class", files)
    command = f"mark class --rules classic --seed 3 --trials {N_TRIALS} --time-limit 1 --graded 0"
    assert main(command.split()) == 0

    results = load("marks/results.csv").set_index("agent")
    causes = {
        "thrower": "raised java.lang.ArrayIndexOutOfBoundsException: Index 1 out of bounds for length 0 "
        "at MyAI.java, line 4",
        "spinner": "ran past the time limit",
        "crasher": "crashed: Segmentation fault",
    }
    for student, cause in causes.items():  # each loses the games with a glitter, and no others
        own = results.loc[student]
        assert own["score"].tolist() == [-1000 if score > 900 else score for score in expected()]
        assert {error[: len(cause)] for error in own["error"]} == {"", cause}

    typo = results.loc["typo"].iloc[0]
    assert typo["error"] == "could not start: it does not compile: src/MyAI.java:4: error: cannot find symbol"
    assert "List&lt;String&gt; names;" in Path("marks/pages/typo.html").read_text(encoding="utf-8")
    unlinked = results.loc["unlinked"].iloc[0]
    assert "MyAI::MyAI()" in json.loads(unlinked["notes"])["traceback"]
    assert "wumpus-submission" not in unlinked["error"] + unlinked["notes"]


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        ({"MyAI.java": code.UCI_JAVA}, "install default-jdk-headless"),
        ({"MyAI.cpp": code.UCI_CPP}, "install g++"),
    ],
)
def test_a_missing_or_broken_compiler_stops_the_marking_at_once(files, advice, monkeypatch, capsys):
    write(".", {"class/ada.py": code.FUNCTION, "g++": "#!/bin/sh\nexit 1"})
    write("class/bo", files)
    Path("g++").chmod(0o700)
    monkeypatch.setenv("PATH", str(Path.cwd()))
    assert main(["mark", "class", "--rules", "classic", "--trials", "2"]) == 2
    assert advice in capsys.readouterr().err
    assert not Path("marks").exists()
