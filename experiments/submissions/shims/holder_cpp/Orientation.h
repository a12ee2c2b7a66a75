// The headings of Holder's simulator.
#pragma once

enum Orientation { RIGHT, UP, LEFT, DOWN };

inline void PrintOrientation(Orientation) {}
