// The actions of Holder's simulator. Students rely on its headers for <vector> and the namespace.
#pragma once

#include <vector>

using namespace std;

enum Action { GOFORWARD, TURNLEFT, TURNRIGHT, GRAB, SHOOT, CLIMB };

using ActionList = vector<Action>;

inline void PrintAction(Action) {}  // what a student prints is dropped
