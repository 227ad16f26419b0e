#include "runtime/calls/recovery.h"

#include <cstdio>

namespace sprat::runtime {
namespace {

bool among(std::span<const Argument> arguments, const Stream &stream) {
    return std::ranges::count(arguments, &stream, &Argument::stream) > 0;
}

} // namespace

long distinct_bytes(std::span<const Argument> arguments) {
    long bytes = 0;
    for (std::size_t i = 0; i < arguments.size(); ++i)
        if (arguments[i].has_data() && !among(arguments.first(i), *arguments[i].stream))
            bytes += arguments[i].stream->bytes;
    return bytes;
}

/// Finds out that a call does not fit before any of its data has been sent.
void Recovery::reserve(int device, std::span<const Argument> arguments) {
    for (const Argument &argument : arguments)
        if (argument.has_data()) storage_.reserve(*argument.stream, device);
}

bool Recovery::make_room(int device, std::span<const Argument> arguments, long bytes) {
    if (bytes == 0) return false;
    Shortage &shortage = shortages_[device];
    shortage.seen = true;
    const long needed = distinct_bytes(arguments);
    if (needed >= shortage.too_large) { // emptying the GPU did not help last time, though other programs come and go
        if (++shortage.spared < shortage.patience) return false;
        shortage.patience *= 4;
        shortage.too_large = std::numeric_limits<long>::max();
    }

    std::vector<Stream *> others;
    streams_.for_each([&](Stream &stream) {
        if (stream.bytes > 0 && stream.copies[device].buffer.data && !among(arguments, stream))
            others.push_back(&stream);
    });
    if (others.empty()) {
        const auto lacks_buffer = [&](const Argument &argument) {
            return argument.has_data() && !argument.stream->copies[device].buffer.data;
        };
        // If its streams fit, it was this call's working space that did not, which says nothing about other calls.
        if (std::ranges::any_of(arguments, lacks_buffer)) shortage.too_large = needed;
        return false;
    }

    std::ranges::sort(others, {}, [&](const Stream *stream) { return stream->copies[device].last_use; });
    long freed = 0;
    for (Stream *stream : others) {
        storage_.evacuate(*stream, device);
        ++shortage.evictions;
        freed += stream->bytes;
        if (freed >= bytes) break;
    }
    return true;
}

void Recovery::empty(int device) {
    streams_.for_each([&](Stream &stream) {
        shortages_[device].evictions += stream.copies[device].buffer.data != nullptr;
        storage_.evacuate(stream, device);
    });
    machine_[device].pool.trim();
}

std::string Recovery::write_off(int device, const std::string &why) {
    const std::string failure = text(machine_[device].name, " failed: ", why);
    long damaged = 0;
    streams_.for_each([&](Stream &stream) { damaged += storage_.lose(stream, device, failure); });
    machine_.close(device);
    std::string note =
        text(failure, "; it was not used again, and ",
             damaged == 0 ? "no data was lost"
                          : text("took the only copy of data in ", counted(damaged, "stream", "streams")));
    if (damaged > 0) std::fprintf(stderr, "sprat: warning: %s\n", note.c_str()); // the program may never read it
    return note;
}

std::vector<std::string> Recovery::notes() const {
    std::vector<std::string> notes;
    for (int device = host + 1; device < machine_.size(); ++device)
        if (const long evictions = shortages_[device].evictions; evictions > 0)
            notes.push_back(text(machine_[device].name, " ran short of memory, and sent a stream to the host ",
                                 counted(evictions, "time", "times"), " to make room"));
    return notes;
}

} // namespace sprat::runtime
