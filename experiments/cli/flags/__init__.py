"""The flags of each command. `common` has the parser, and the flags that several commands share."""
