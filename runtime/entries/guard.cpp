#include "runtime/entries/guard.h"

#include "runtime/process.h"

namespace sprat::runtime {

bool Guard::run(void (*function)(void *), void *frame) {
    if (_setjmp(way_back_) != 0) return false;
    function(frame);
    return true;
}

void Guard::note_made(const Runtime &runtime, const SpratStream &stream, Origin origin) {
    if (made_.size() == made_.capacity()) {
        std::erase_if(made_, [&](const Made &made) { return !runtime.is_live(made.stream); });
        made_.reserve(2 * made_.size() + 8);
    }
    made_.push_back({stream, origin});
}

/// Before the jump, while memory on the function's stack can still take what is written back.
void Guard::free_streams() {
    Runtime *runtime = process::running;
    for (const Made &made : made_) {
        try {
            if (!runtime || !runtime->is_live(made.stream)) continue;
            made.origin == Origin::Declared ? runtime->leave(made.stream) : runtime->free(callers_site, made.stream);
        } catch (const std::exception &) { // the first failure is the one to tell
        }
    }
}

void Guard::abandon() {
    free_streams();
    _longjmp(way_back_, 1);
}

} // namespace sprat::runtime
