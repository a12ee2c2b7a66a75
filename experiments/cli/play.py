"""The play command. The game itself is in `terminal_game`."""

from __future__ import annotations

from experiments.cli import options
from experiments.cli.options import Args, Commands, add_command


def add_commands(commands: Commands) -> None:
    flags = add_command(commands, "play", play)
    add = flags.add_argument
    add("--belief", action="store_true", help="begin with the belief shown; b toggles it")
    add("--hints", "--hint", action="store_true", help="begin with the planner's advice shown; h toggles it")
    options.add_seed_flag(flags, "the world and the slips")
    options.add_world_flags(flags, "play this world file, or one from this folder")
    options.add_known_worlds_flag(flags)
    options.add_rules_flags(flags)


def play(args: Args) -> None:
    """Play a game yourself, and see your regret move by move."""
    from experiments.cli.terminal_game import TerminalGame
    from experiments.interactive.session import PlaySession
    from experiments.runner.known_worlds import WorldList
    from experiments.runner.seeds import checked_seed, trial_game
    from experiments.runner.worlds import check_possible, rules_on

    seed = checked_seed(args.seed)
    worlds = options.worlds_from(args)
    rules = options.rules_from(args, args.fp, worlds)
    known_worlds = None
    if worlds:
        given = worlds[seed % len(worlds)]
        game = trial_game(rules_on(given.world, rules), seed, 0, world=given.world)
        if args.known_worlds:
            known_worlds = WorldList.of([listed.world for listed in worlds]).told(rules, game.rules)
        else:
            check_possible(given, rules)
    elif args.known_worlds:
        raise ValueError("known worlds are those that are given, so --known-worlds needs --world")
    else:
        game = trial_game(rules, seed, 0)
    terminal = TerminalGame(PlaySession(game, known_worlds), args.belief, args.hints)
    terminal.play()
    terminal.review(seed)
