from pathlib import Path

import pytest

from examples.adventure import main
from tests.fake_models import act

WALKTHROUGH = ["n", "go east", "take key", "W", "unlock door with key", "open door", "north", "take cheese"]


def test_the_story_is_won_with_the_scaffolds_help_and_replays(story, server, empty_folder, capsys):
    server.script = [*map(act, [*WALKTHROUGH[:4], "tool:map", "tool:inventory", *WALKTHROUGH[4:]])]
    main([story, "--transcript", "cellar.jsonl"])
    printed = capsys.readouterr().out
    assert "You have won" in printed and "in 8 turns" in printed  # so peeking took none
    *_, map_text, _, inventory = server.seen[6].turns
    assert "Hall (you are here). Tried: north went nowhere; east led to Kitchen. Untried: south" in map_text
    assert "Kitchen. Tried: west led to Hall." in map_text
    assert "brass key" in inventory
    assert not any("Cellar." in seen.turns[-1] or "wumpus" in seen.system for seen in server.seen[:7])

    server.stop()
    main([story, "--replay", "cellar.jsonl"])
    assert capsys.readouterr().out == printed


def test_a_model_cannot_reach_outside_the_story(story, server, empty_folder, capsys):
    commands = ["save", "look. script on", "restart", "q", "\\help", "é" * 500, "undo"]
    server.script = [*map(act, commands), "no", "no"]
    main([story, "--steps", "8", "--without", "scaffold", "--base-url", server.url, "--model", "tiny"])
    printed = capsys.readouterr().out
    assert printed.count("not available here") == 4
    assert "> wait\nTime passes" in printed and "scored 0 out of a possible 10" in printed
    assert not list(Path().iterdir())


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "no Z-machine story"), (b"\x05" + b"\xff" * 99, "cut short")]
)
def test_what_is_no_story_is_refused(content, cause, tmp_path, capsys):
    (tmp_path / "story.z5").write_bytes(content)
    with pytest.raises(SystemExit, match="2"):
        main([str(tmp_path / "story.z5")])
    assert cause in capsys.readouterr().err
