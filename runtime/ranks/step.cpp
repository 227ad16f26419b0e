#include "runtime/ranks/step.h"

#include "runtime/text.h"

#include <cstring>

namespace sprat::runtime {

Step::Step(const char *call, SpratSite site, const Axes &call_extent, int call_rank)
    : extent(call_extent), rank(call_rank), line(site.sprat_line) {
    const std::string_view called = call, path = site.sprat_file ? site.sprat_file : "";
    called.copy(name.data(), name.size() - 1);
    path.copy(file.data(), file.size() - 1, path.size() - std::min(path.size(), file.size() - 1));
    add(called.data(), std::ssize(called));
}

void Step::add(const void *bytes, long size) {
    for (long done = 0; done < size; done += sizeof(std::uint64_t)) {
        std::uint64_t word = 0;
        std::memcpy(&word, static_cast<const std::byte *>(bytes) + done, std::min<long>(size - done, sizeof word));
        add(word);
    }
}

void Step::add(const Layout &layout) {
    add(layout.offset);
    for (int axis = 0; axis < axes; ++axis) add(layout.extent[axis]), add(layout.stride[axis]);
}

std::string Step::doing() const {
    if (kind != Kind::Call) return text("ends, with status ", status);
    return text("calls ", name.data(), rank > 0 ? " on shape " + shape_text(extent, rank) : "",
                line > 0 ? " at " + place() : "");
}

std::string Step::place() const { return line > 0 ? text(file.data(), ":", line) : "sprat"; }

} // namespace sprat::runtime
