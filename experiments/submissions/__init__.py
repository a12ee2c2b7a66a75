"""Users' agents: finding them, importing them, and adapting them to our protocol.

Start with `user_agent`, which says what `--agent` may name, and then `protocols`, the table of the ways in
which an agent may be written.

    user_agent              a file, a module, a command or a policy, and the agent that it builds
    folders, archives       a folder of students' submissions, and the file to play in each
    protocols               recognising an agent, in its source and in its module
    adapters, actions       each course's protocol behind ours, and its spellings of the actions
    constructors            calling a class that wants the board's size, or more
    program                 the line protocol, for an agent in any language
    source                  what code shows without being run: its imports, its digest, the files it names
    modules, stand_ins      importing a user's file afresh, and the courses' helper modules that it may lack
"""
