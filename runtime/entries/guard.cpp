#include "runtime/entries/guard.h"

#include "runtime/process.h"

namespace sprat::runtime {

/// Streams are left only if an exception from a callback is passing through.
Guard::~Guard() {
    free_streams();
    innermost_ = outer_;
}

bool Guard::run(void (*function)(void *), void *frame) {
    stack_base_ = __builtin_frame_address(0);
    if (_setjmp(way_back_) != 0) return false;
    function(frame);
    made_.clear();
    return true;
}

bool Guard::dies_with_function(const void *memory) const {
    return std::less<const void *>()(__builtin_frame_address(0), memory) &&
           std::less<const void *>()(memory, stack_base_);
}

void Guard::note_made(const Runtime &runtime, const SpratStream &stream, bool is_written_back) {
    if (made_.size() == made_.capacity()) {
        std::erase_if(made_, [&](const Made &made) { return !runtime.is_live(made.stream); });
        made_.reserve(2 * made_.size() + 8);
    }
    made_.push_back({stream, is_written_back});
}

void Guard::free_streams() {
    Runtime *runtime = process::running;
    for (const Made &made : made_) {
        try {
            if (!runtime || !runtime->is_live(made.stream)) continue;
            made.is_written_back ? runtime->free(callers_site, made.stream) : runtime->leave(made.stream);
        } catch (const std::exception &) { // the first failure is the one to tell
        }
    }
    made_.clear();
}

void Guard::abandon() {
    if (before_freeing_) before_freeing_();
    free_streams();
    _longjmp(way_back_, 1);
}

} // namespace sprat::runtime
