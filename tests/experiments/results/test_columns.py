"""Every setting of `Rules` is a flag and a column, and both lead back to the same rules."""

import argparse

import pytest

from experiments.cli import main
from experiments.cli.options import rules_from
from experiments.cli.solving import add_bound_flags
from experiments.results.columns import COLUMN_OF, COLUMNS, rules_columns, rules_in
from experiments.runner.flags import flags_of, rules_flags
from tests.random_rules import CHANGES, SEVERAL, random_rules
from wumpus import Rules
from wumpus.presets import GAMES
from wumpus.rules import SETTINGS

ALL_RULES = [
    Rules(),
    Rules(1 / 3, (5, 3), 0, 1000, True),
    Rules(pit_probability=0.2),
    Rules.classic(),
    Rules.classic(pits=2, max_steps=50),
    Rules.classic(3, 0.0, pit_probability=0.0),
    *map(Rules.named, GAMES),
    Rules.named("uci", size=(5, 7), least_score=None, hide_size=False),
    Rules.named("hcmus", wumpuses=2, apart=["gold-pit"], sizes={"4..5": 2, 8: 1}, size=None),
    *(random_rules(seed, CHANGES + SEVERAL) for seed in range(30)),
]


def parsed(words):
    parser = argparse.ArgumentParser()
    add_bound_flags(parser)
    args = parser.parse_args(words)
    return rules_from(args, args.fp)


@pytest.mark.parametrize("rules", ALL_RULES, ids=str)
def test_flags_and_columns_lead_back_to_the_rules(rules):
    assert parsed(rules_flags(rules)) == rules
    assert rules_in({name: cell for name, cell in rules_columns(rules).items() if cell is not None}) == rules


@pytest.mark.parametrize("command", ["run", "play", "bound", "export"])
def test_every_setting_has_a_flag_and_a_column(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    words = capsys.readouterr().out.split()
    assert all(flags_of(name)[0] in words and COLUMN_OF[name] in COLUMNS for name in SETTINGS)


@pytest.mark.parametrize("text", ["0.123", "0,123", "123/1000", "12.3%", " 12,3 % "])
def test_a_number_may_be_written_in_several_ways(text):
    assert parsed(["--pit-probability", text]).pit_probability == 0.123
