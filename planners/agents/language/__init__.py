"""lba, the language-model agent: the wumpus world put into words for the scaffold in `planners.llm`."""
