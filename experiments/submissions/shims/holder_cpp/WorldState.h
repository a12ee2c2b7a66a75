// The state of Holder's simulator, in which students keep what they know.
#pragma once

#include <vector>

#include "Location.h"
#include "Orientation.h"

struct WorldState {
    int worldSize;
    Location agentLocation, wumpusLocation, goldLocation;
    Orientation agentOrientation;
    std::vector<Location> pitLocations;
    bool agentAlive, agentHasArrow, agentHasGold, agentInCave, wumpusAlive;
};
