"""The headings of Holder's simulator."""

RIGHT, UP, LEFT, DOWN = range(4)
