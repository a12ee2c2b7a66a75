"""The built-in agents, each in a module or package of its own. `planners.registry` names them.

Read them in the order of Russell and Norvig's chapter 2, from the simplest:

    reflex            sra, the simple reflex agent; and random, which is one reflex
    model_based       mra, the model-based reflex agent
    utility           uba, the utility-based agent; and expectimax, the same with the textbook's search
    learning          rla, the learning agent

The others stand alone:

    knowledge_based   kba, which steps only where logic proves it safe
    monte_carlo       despot and qmdp, which plan by simulation
    pomcp             pomcp, which does too, by Monte-Carlo tree search
    language          lba, which asks a language model
    policy            a learned policy as an agent
    policy_graph      a stored policy graph as an agent

The agent that plays pomdp-py's planners is with that library's other adapters, in `planners.pomdp`.
"""
