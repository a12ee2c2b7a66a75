"""The language-model agent: the wumpus world put into words for the scaffold. docs/lba.md has the design."""
