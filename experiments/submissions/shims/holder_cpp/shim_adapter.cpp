// Holder's agent, for main.cpp. The student's file is included before this one.

namespace wumpus_shim {

static ::Agent* agent;

void begin_try() {
    if (!agent) agent = new ::Agent();
    agent->Initialize();
}

const char* choose(bool stench, bool breeze, bool glitter, bool bump, bool scream) {
    static ::Percept percept;
    percept.Stench = stench;
    percept.Breeze = breeze;
    percept.Glitter = glitter;
    percept.Bump = bump;
    percept.Scream = scream;
    switch (agent->Process(percept)) {
        case ::GOFORWARD: return "GO_FORWARD";
        case ::TURNLEFT: return "TURN_LEFT";
        case ::TURNRIGHT: return "TURN_RIGHT";
        case ::GRAB: return "GRAB";
        case ::SHOOT: return "SHOOT";
        case ::CLIMB: return "CLIMB";
        default: return "NO_OP";
    }
}

void end_try(int score) { agent->GameOver(score); }

void end_world() { delete agent; }

}
