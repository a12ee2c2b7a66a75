// A square in Holder's simulator.
#pragma once

struct Location {
    int X, Y;

    Location() : X(0), Y(0) {}
    Location(int x, int y) : X(x), Y(y) {}

    bool operator==(const Location& other) const { return X == other.X && Y == other.Y; }
};

inline bool Adjacent(const Location& a, const Location& b) {
    return (a.X - b.X) * (a.X - b.X) + (a.Y - b.Y) * (a.Y - b.Y) == 1;
}
