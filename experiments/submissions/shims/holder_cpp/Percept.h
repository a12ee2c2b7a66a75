// The percept of Holder's simulator.
#pragma once

#include <vector>

using namespace std;

struct Percept {
    bool Stench, Breeze, Glitter, Bump, Scream;

    Percept() : Percept(false, false, false, false, false) {}
    Percept(bool stench, bool breeze, bool glitter, bool bump, bool scream)
        : Stench(stench), Breeze(breeze), Glitter(glitter), Bump(bump), Scream(scream) {}

    void SetPercept(bool stench, bool breeze, bool glitter, bool bump, bool scream) {
        *this = Percept(stench, breeze, glitter, bump, scream);
    }
    void Print() const {}
};

using PerceptList = vector<Percept>;
