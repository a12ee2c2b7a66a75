// The header of an agent that has no members of its own.
#pragma once

#include "Agent.hpp"

class MyAI : public Agent {
public:
    MyAI();
    Action getAction(bool stench, bool breeze, bool glitter, bool bump, bool scream);
};
