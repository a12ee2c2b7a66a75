// A starter agent in C++. It grabs what glitters, goes on while it senses no danger, and then walks back.
//
//     g++ -O2 -o my_agent examples/my_agent.cpp
//     wumpus run --agent exec:./my_agent --rules classic
//
// Standard output is for actions alone. Print anything else to std::cerr.

#include <iostream>
#include <map>
#include <sstream>
#include <string>
#include <utility>

struct Percept {
    bool stench, breeze, glitter, bump, scream;
};

using Rules = std::map<std::string, std::string>;  // such as rules["max_steps"] and rules["seed"]

class Agent {
public:
    explicit Agent(Rules rules = {}) : rules_(std::move(rules)) {}

    std::string process(const Percept& percept) {
        if (percept.bump) --distance_;  // the last move did not happen
        if (percept.glitter) {
            returning_ = true;
            return "GRAB";
        }
        returning_ = returning_ || percept.stench || percept.breeze || percept.bump;
        if (!returning_) {
            ++distance_;
            return "GO_FORWARD";
        }
        if (rules_["may_climb"] != "true") return "NO_OP";
        if (distance_ <= 0) return "CLIMB";
        if (turns_ < 2) {
            ++turns_;
            return "TURN_LEFT";
        }
        --distance_;
        return "GO_FORWARD";
    }

private:
    Rules rules_;
    int distance_ = 0, turns_ = 0;
    bool returning_ = false;
};

int main() {
    Agent agent;
    for (std::string line, kind; std::getline(std::cin, line);) {
        std::istringstream words(line);
        words >> kind;
        if (kind == "start") {
            Rules rules;
            for (std::string setting; words >> setting;) {
                auto equals = setting.find('=');
                rules[setting.substr(0, equals)] = setting.substr(equals + 1);
            }
            agent = Agent(rules);
        } else if (kind == "percept") {
            Percept percept{};
            words >> percept.stench >> percept.breeze >> percept.glitter >> percept.bump >> percept.scream;
            std::cout << agent.process(percept) << std::endl;  // std::endl flushes, which the game waits for
        }
    }
}
