// Speaks the line protocol for a student's C++ agent, in one world.
//
// The course's adapter defines the functions in `wumpus_shim`. It is compiled apart from this file, so that
// the system's headers cannot clash with the student's names.

#undef main  // the compiler is told to rename any main of the student's

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <exception>

namespace wumpus_shim {
void begin_try();
const char* choose(bool stench, bool breeze, bool glitter, bool bump, bool scream);
void end_try(int score);
void end_world();
}

static FILE* requests;
static FILE* replies;

// The protocol keeps the real streams to itself. This runs before the constructors of the student's globals.
__attribute__((constructor(101))) static void take_over_streams() {
    requests = fdopen(dup(0), "r");
    replies = fdopen(dup(1), "w");
#ifdef _WIN32
    dup2(open("NUL", O_RDONLY), 0);
#else
    dup2(open("/dev/null", O_RDONLY), 0);
#endif
    dup2(2, 1);
}

static void answer_requests() {
    char word[32];
    while (fscanf(requests, "%31s", word) == 1) {
        int number, senses[5];
        if (!strcmp(word, "start") && fscanf(requests, " protocol=%*d seed=%d", &number) == 1) {
            srand(number);
            wumpus_shim::begin_try();
        } else if (!strcmp(word, "percept")) {
            for (int& sense : senses) fscanf(requests, "%d", &sense);
            fprintf(replies, "%s\n", wumpus_shim::choose(senses[0], senses[1], senses[2], senses[3], senses[4]));
            fflush(replies);
        } else if (!strcmp(word, "end") && fscanf(requests, "%*s %d", &number) == 1) {
            wumpus_shim::end_try(number);
        }
        fscanf(requests, "%*[^\n]");  // the rest of the line
    }
    wumpus_shim::end_world();
}

int main() {
    try {
        answer_requests();
    } catch (const std::exception& error) {
        fprintf(replies, "error an exception: %.500s\n", error.what());
    } catch (...) {
        fprintf(replies, "error an exception\n");
    }
    fflush(replies);
    return 0;
}
