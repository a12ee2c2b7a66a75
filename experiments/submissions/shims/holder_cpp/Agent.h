// The header of an agent that has no members of its own.
#pragma once

#include "Action.h"
#include "Percept.h"

class Agent {
public:
    Agent();
    ~Agent();
    void Initialize();
    Action Process(Percept& percept);
    void GameOver(int score);
};
