#include "runtime/devices/opencl/launches.h"

#include "runtime/devices/compact.h"

#include <cstring>

namespace sprat::runtime::opencl {
namespace {

// These are as in prelude/opencl/ and support.h.
constexpr long run_length = 16, counts_in_a_sum = 64, digit_values = 256;
enum ScanStep : std::uint8_t { OfGroups, OfRuns, OfParts, OfLevel, OfChain, Finish };
using FoundWords = std::array<std::uint64_t, 8>;
constexpr FoundWords none_found{~0UL, ~0UL, ~0UL, ~0UL, ~0UL, ~0UL, ~0UL, ~0UL};

struct Refused {};

/// Where its operand has the pointers that the kernel uses.
std::vector<std::size_t> pointers_of(SpratMode mode) {
    switch (mode) {
    case SPRAT_IN: return {offsetof(SpratElements, source)};
    case SPRAT_INOUT: return {offsetof(SpratElements, target), offsetof(SpratElements, source)};
    case SPRAT_SCAN: return {offsetof(SpratElements, target), offsetof(SpratScan, chains)};
    case SPRAT_APPEND: return {offsetof(SpratAppend, target), offsetof(SpratAppend, count)};
    default: return {0};
    }
}

bool counts_pushes(const SpratKernel &kernel) { return kernel.opencl.needs & SPRAT_NEEDS_COUNTING; }

long bytes_for_offsets(long count) { return 8 * (count + count / (counts_in_a_sum - 1) + counts_in_a_sum); }

} // namespace

Launches::Launches(Session &session, Memory &memory, Program &support)
    : session_(session), memory_(memory), support_(support),
      found_(session.make_buffer(sizeof none_found, &none_found)) {
    if (!found_) fail("the device has no free memory");
}

bool Launches::run(const SpratKernel &kernel, Program &program, const SpratDomain &launch) {
    kernel_ = &kernel;
    program_ = &program;
    has_begun_ = !begins_call(kernel, launch);
    launch_.resize(kernel.launch_size);
    std::memcpy(launch_.data(), &launch, kernel.launch_size);
    translate_pointers();
    if (!reserve_work()) return false;
    try {
        run_entries();
    } catch (const Refused &) {
        return false;
    }
    if (launch.finding) deliver_finding();
    return true;
}

void Launches::translate_pointers() {
    buffers_.clear();
    for (const SpratParameter &parameter : parameters_of(*kernel_)) {
        if (parameter.element_size == 0) continue;
        for (const std::size_t member : pointers_of(parameter.mode)) {
            std::byte *place = launch_.data() + parameter.offset + member;
            const void *address = nullptr;
            std::memcpy(static_cast<void *>(&address), place, sizeof address);
            const auto [buffer, offset] = memory_.find(address);
            buffers_.push_back(buffer);
            std::memcpy(place, &offset, sizeof offset);
        }
    }
}

long Launches::sort_items() {
    constexpr long least_keys = 512, most_items = 1 << 16;
    return std::min(divide_up(launch_.domain().extent[last_axis], least_keys), most_items);
}

bool Launches::reserve_work() {
    if (!(kernel_->flags & SPRAT_KERNEL_IRREGULAR)) return true;
    const Box box = box_of(launch_.domain());
    const long columns = box.extent()[last_axis];
    long bytes = kernel_->flags & SPRAT_KERNEL_SORTS ? bytes_for_offsets(digit_values * sort_items())
                 : counts_pushes(*kernel_)           ? bytes_for_offsets(divide_up(box.volume(), run_length))
                                                     : 0;
    const long lasts =
        box.volume() / columns * (divide_up(columns, 4) + divide_up(columns, 128) + divide_up(columns, SPRAT_PART));
    for (const SpratParameter &parameter : parameters_of(*kernel_))
        if (parameter.mode == SPRAT_SCAN) bytes = std::max(bytes, lasts * parameter.element_size);
    if (bytes <= work_bytes_) return true;
    work_.reset();
    work_ = session_.make_buffer(bytes);
    work_bytes_ = work_ ? bytes : 0;
    return work_ != nullptr;
}

void Launches::enqueue(const std::string &entry, const Range &range) {
    cl_kernel kernel = (*program_)[entry];
    Owned<cl_mem> in_memory;
    if (kernel_->opencl.needs & SPRAT_NEEDS_LAUNCH_IN_MEMORY) {
        in_memory = session_.make_buffer(kernel_->launch_size, launch_.data());
        if (!in_memory) fail("the device has no room for a kernel's arguments");
        session_.set_argument(kernel, 0, in_memory.get());
    } else {
        check(session_.api.clSetKernelArg(kernel, 0, kernel_->launch_size, launch_.data()),
              "pass a kernel its arguments");
    }
    session_.set_argument(kernel, 1, work_.get());
    session_.set_argument(kernel, 2, found_.get());
    for (cl_uint index = 3; cl_mem buffer : buffers_) session_.set_argument(kernel, index++, buffer);
    const cl_int status = session_.enqueue(kernel, range);
    if (!has_begun_ && (status == CL_OUT_OF_RESOURCES || status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                        status == CL_INVALID_WORK_GROUP_SIZE))
        throw Refused(); // NOLINT(hicpp-exception-baseclass): it goes no further than `run`
    check(status, "launch a kernel");
    has_begun_ = has_begun_ || entry != "count";
}

void Launches::enqueue_line(const std::string &entry, long count) {
    enqueue(entry, session_.line_of((*program_)[entry], count));
}

void Launches::run_entries() {
    const SpratDomain &domain = launch_.domain();
    if (kernel_->flags & SPRAT_KERNEL_SORTS) return run_sort();
    if (counts_pushes(*kernel_)) {
        const long runs = divide_up(box_of(domain).volume(), run_length);
        enqueue_line("count", runs);
        find_offsets(0, runs);
        enqueue_line("run", runs);
    } else if (kernel_->combine && !(kernel_->flags & SPRAT_KERNEL_ORDERED)) {
        const auto items = static_cast<std::size_t>(round_up(tile_count(domain) * domain.lanes, SPRAT_MAX_LANES));
        enqueue("run", {{items, 1, 1}, {SPRAT_MAX_LANES, 1, 1}});
    } else {
        run_map();
    }
    for (int i = 0; i < kernel_->parameter_count; ++i)
        if (kernel_->parameters[i].mode == SPRAT_SCAN) run_scan(i);
}

/// Groups have few shapes, since some drivers compile a kernel again for each.
void Launches::run_map() {
    constexpr long most_groups = 65535, threads = 256, wide = 128, narrow = 32;
    const SpratDomain &domain = launch_.domain();
    const Axes extent = box_of(domain).extent();
    const long rows = extent[2], planes = extent[0] * extent[1];
    const bool compact = is_compact(*kernel_, domain) && rows <= most_groups && planes <= most_groups;
    const char *entry = compact ? "run_compact" : "run";
    const long pack = compact ? kernel_->opencl.pack : 1, across = divide_up(extent[last_axis] + pack - 1, pack);
    const long group = std::min(threads, static_cast<long>(session_.largest_group((*program_)[entry])));
    const long width = std::min(group, rows == 1 ? threads : across >= 8 * wide ? wide : narrow);
    const long height = rows == 1 ? 1 : group / width;
    const auto sizes = [](auto... numbers) { return std::array{static_cast<std::size_t>(numbers)...}; };
    enqueue(entry, {sizes(round_up(across, width), round_up(std::min(rows, most_groups), height),
                          std::min(planes, most_groups)),
                    sizes(width, height, 1)});
}

void Launches::run_sort() {
    SpratDomain &domain = launch_.domain();
    if (domain.round == 0) return; // each round counts for itself
    const long items = domain.tiles[last_axis] = sort_items();
    domain.tile[last_axis] = divide_up(domain.extent[last_axis], items);
    enqueue_line("count", items);
    find_offsets(0, digit_values * items);
    enqueue_line("run", items);
}

void Launches::run_scan(int parameter) {
    SpratDomain &domain = launch_.domain();
    const long columns = box_of(domain).extent()[last_axis], rows = box_of(domain).volume() / columns;
    const auto step = [&](ScanStep which, long width) {
        domain.round = which;
        enqueue_line(text("scan", parameter), rows * divide_up(columns, width));
    };
    step(OfGroups, 4);
    step(OfRuns, 128);
    if (domain.extent[last_axis] > 128) step(OfParts, SPRAT_PART);
    if (domain.extent[last_axis] > SPRAT_PART) {
        domain.sweeps = 0;
        for (long entries = divide_up(domain.end[last_axis], SPRAT_PART) / 32; entries > 0;
             entries /= 32, ++domain.sweeps)
            step(OfLevel, SPRAT_PART);
        step(OfChain, SPRAT_PART);
    }
    step(Finish, 4);
}

/// Turns some counts in `work_` into the sums of those before them.
void Launches::find_offsets(long first, long count) {
    const long sums = divide_up(count, counts_in_a_sum);
    if (sums > 1) {
        session_.run(support_["sum_counts"], sums, work_.get(), first, count);
        find_offsets(first + count, sums);
    }
    session_.run(support_["spread_offsets"], sums, work_.get(), first, count);
}

void Launches::deliver_finding() {
    FoundWords words{};
    const auto move_words = [&](auto transfer, auto *place) {
        check(transfer(session_.queue(), found_.get(), CL_TRUE, 0, sizeof words, place, 0, nullptr, nullptr),
              "read what a kernel found");
    };
    move_words(session_.api.clEnqueueReadBuffer, &words);
    if (words == none_found) return;
    const auto part = [&](int word) { return words[word] & 0xffffff; };
    const auto joined = [&](int first) {
        return static_cast<long>(part(first) | part(first + 1) << 24 | part(first + 2) << 48);
    };
    const SpratFinding finding{words[0], joined(2), joined(5), static_cast<int>(part(1))};
    memory_.upload(Transfer(launch_.domain().finding, &finding, sizeof finding));
    move_words(session_.api.clEnqueueWriteBuffer, &none_found);
}

} // namespace sprat::runtime::opencl
