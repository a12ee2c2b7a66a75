"""Users' agents: finding them, importing them, and adapting them to our protocol.

Start with `user_agent`, which says what `--agent` may name, and then `protocols`, the table of the ways in
which an agent may be written.

    user_agent              a file, a module, a command or a policy, and the agent that it builds
    folders                 a class's submissions, and the agent of each
    downloads, archives     whose files are whose in a course system's download; listing and reading files
    entry_file, notebooks   the file to play in a submission; a notebook as a Python file
    protocols               recognising an agent, in its source and in its module
    adapters, actions       each course's protocol behind ours, and its spellings of the actions
    constructors            calling a class that wants the board's size, or more
    program                 the line protocol, for an agent in any language
    compiled, shells, shims compiling and playing the courses' agents in Java and C++
    source                  what code shows without being run: its imports, its digest, the files it names
    modules, stand_ins      importing a user's file afresh, and the courses' helper modules that it may lack
"""
