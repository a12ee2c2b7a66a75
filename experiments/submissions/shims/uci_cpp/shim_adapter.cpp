// UC Irvine's agent, for main.cpp. The student's file is included before this one.

namespace wumpus_shim {

static ::MyAI* agent;

void begin_try() {
    if (!agent) agent = new ::MyAI();
}

const char* choose(bool stench, bool breeze, bool glitter, bool bump, bool scream) {
    switch (static_cast< ::Agent*>(agent)->getAction(stench, breeze, glitter, bump, scream)) {
        case ::Agent::TURN_LEFT: return "TURN_LEFT";
        case ::Agent::TURN_RIGHT: return "TURN_RIGHT";
        case ::Agent::FORWARD: return "GO_FORWARD";
        case ::Agent::SHOOT: return "SHOOT";
        case ::Agent::GRAB: return "GRAB";
        case ::Agent::CLIMB: return "CLIMB";
        default: return "NO_OP";
    }
}

void end_try(int) {}

void end_world() {}

}
