"""World files. docs/world-files.md describes the three formats."""
