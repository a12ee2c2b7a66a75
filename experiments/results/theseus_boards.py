from experiments.results import theseus


def narrate(recording, agent_name):  # type: ignore  # MOVED: use theseus.narrate(game, actions, agent_name)
    return theseus.narrate(*recording, agent_name)
