#include "runtime/devices/cuda/mover.h"

#include <cstring>

namespace sprat::runtime::cuda {
namespace {

constexpr long stage_bytes = 8L << 20;
constexpr long stage_alignment = 64;
constexpr const char *move_data = "copy data on the GPU";

void for_each_stageful(const Transfer &transfer, auto &&visit) {
    for (long begin = 0; begin < transfer.bytes(); begin += stage_bytes)
        transfer.for_each_part(begin, std::min(begin + stage_bytes, transfer.bytes()), visit);
}

Copy2d::End end_of(const std::byte *data, long pitch, Side side) {
    Copy2d::End end{.side = side, .pitch = static_cast<std::size_t>(pitch)};
    if (side == Side::Host) end.host = data;
    if (side == Side::Device) end.device = address_of(data);
    return end;
}

bool repeats_every(std::size_t period, Bytes element) {
    return element.size() % period == 0 &&
           std::equal(element.begin() + static_cast<long>(period), element.end(), element.begin());
}

} // namespace

void Mover::upload(const Transfer &from_host) {
    for_each_stageful(from_host, [&](const Plane &part) {
        std::byte *staged = reserve(part.bytes());
        cpu_.copy(Transfer({staged, part.from, part.row_bytes, part.rows, part.row_bytes, part.from_pitch}));
        enqueue({part.to, staged, part.row_bytes, part.rows, part.to_pitch, part.row_bytes}, Side::Device, Side::Host);
    });
}

void Mover::download(const Transfer &to_host) {
    for_each_stageful(to_host, [&](const Plane &part) {
        std::byte *staged = reserve(part.bytes());
        enqueue({staged, part.from, part.row_bytes, part.rows, part.row_bytes, part.from_pitch}, Side::Host,
                Side::Device);
        stages_[current_].arrivals.push_back(
            {part.to, staged, part.row_bytes, part.rows, part.to_pitch, part.row_bytes});
    });
    for (std::size_t age = 1; age < stages_.size(); ++age) {
        Stage &earlier = stages_[(current_ + age) % stages_.size()];
        if (!earlier.arrivals.empty()) session_.wait_for(earlier.emptied);
        unpack(earlier);
    }
    session_.wait(queue_);
    unpack(stages_[current_]);
}

std::byte *Mover::reserve(long bytes) {
    if (stages_[current_].used + bytes > stage_bytes) next_stage();
    Stage &stage = stages_[current_];
    if (!stage.data) {
        stage.emptied = session_.make_event(event_blocking | event_untimed);
        stage.data = session_.allocate_pinned(stage_bytes);
    }
    if (!stage.data) {
        stage.pageable.resize(stage_bytes);
        stage.data = stage.pageable.data();
    }
    std::byte *place = stage.data + stage.used;
    stage.used += round_up(bytes, stage_alignment);
    return place;
}

void Mover::next_stage() {
    session_.record(stages_[current_].emptied, queue_);
    current_ = (current_ + 1) % stages_.size();
    Stage &stage = stages_[current_];
    if (stage.used > 0) session_.wait_for(stage.emptied);
    unpack(stage);
}

void Mover::unpack(Stage &stage) {
    if (stage.arrivals.empty() && &stage != &stages_[current_]) return; // an upload may still be reading it
    for (const Plane &plane : stage.arrivals) cpu_.copy(Transfer(plane));
    stage.arrivals.clear();
    stage.used = 0;
}

void Mover::copy(const Transfer &within) {
    for (long index = 0; index < within.planes(); ++index) enqueue(within.plane(index), Side::Device, Side::Device);
}

void Mover::enqueue(const Plane &plane, Side to, Side from) {
    const Driver &driver = session_.driver;
    if (plane.to_pitch == plane.row_bytes && plane.from_pitch == plane.row_bytes)
        return enqueue_row(plane.to, plane.from, plane.bytes(), to, from);
    if (plane.rows == 1 || std::max(plane.to_pitch, plane.from_pitch) > session_.max_pitch()) {
        for (long row = 0; row < plane.rows; ++row)
            enqueue_row(plane.to + row * plane.to_pitch, plane.from + row * plane.from_pitch, plane.row_bytes, to,
                        from);
        return;
    }
    const Copy2d copy{end_of(plane.from, plane.from_pitch, from), end_of(plane.to, plane.to_pitch, to),
                      static_cast<std::size_t>(plane.row_bytes), static_cast<std::size_t>(plane.rows)};
    const Result result = driver.copy_2d(&copy, queue_);
    if (result != invalid_value) return driver.check(result, move_data);
    // The driver may refuse pitches that it did not choose. The copy that takes any runs on the default queue.
    session_.wait(queue_);
    driver.check(driver.copy_2d_unaligned(&copy), move_data);
    driver.check(driver.queue_wait(nullptr), move_data);
}

void Mover::enqueue_row(std::byte *target, const std::byte *source, long bytes, Side to, Side from) {
    const Driver &driver = session_.driver;
    driver.check(from == Side::Host ? driver.upload(address_of(target), source, bytes, queue_)
                 : to == Side::Host ? driver.download(target, address_of(source), bytes, queue_)
                                    : driver.copy(address_of(target), address_of(source), bytes, queue_),
                 move_data);
}

void Mover::fill(const Transfer &target, Bytes element) {
    const Plane first = target.plane(0);
    const bool settable = set_plane(first, element);
    if (!settable) fill_by_doubling(first, element);
    for (long index = 1; index < target.planes(); ++index) {
        Plane plane = target.plane(index);
        plane.from = first.to;
        if (!settable || !set_plane(plane, element)) enqueue(plane, Side::Device, Side::Device);
    }
}

/// Uses the driver's own fills, if the element is a repeated byte or word.
bool Mover::set_plane(const Plane &plane, Bytes element) {
    const Driver &driver = session_.driver;
    const Address to = address_of(plane.to);
    const bool flat = plane.rows == 1;
    if (!flat && plane.to_pitch > session_.max_pitch()) return false;
    if (repeats_every(1, element)) {
        const auto byte = std::to_integer<unsigned char>(element[0]);
        driver.check(flat ? driver.set_8(to, byte, plane.row_bytes, queue_)
                          : driver.set_2d_8(to, plane.to_pitch, byte, plane.row_bytes, plane.rows, queue_),
                     move_data);
        return true;
    }
    if (!repeats_every(4, element) || to % 4 != 0) return false;
    unsigned word = 0;
    std::memcpy(&word, element.data(), sizeof word);
    driver.check(flat ? driver.set_32(to, word, plane.row_bytes / 4, queue_)
                      : driver.set_2d_32(to, plane.to_pitch, word, plane.row_bytes / 4, plane.rows, queue_),
                 move_data);
    return true;
}

void Mover::fill_by_doubling(const Plane &plane, Bytes element) {
    upload(Transfer(plane.to, element.data(), std::ssize(element)));
    for (long done = std::ssize(element); done < plane.row_bytes; done *= 2)
        enqueue_row(plane.to + done, plane.to, std::min(done, plane.row_bytes - done), Side::Device, Side::Device);
    for (long done = 1; done < plane.rows; done *= 2)
        enqueue({plane.to + done * plane.to_pitch, plane.to, plane.row_bytes, std::min(done, plane.rows - done),
                 plane.to_pitch, plane.to_pitch},
                Side::Device, Side::Device);
}

} // namespace sprat::runtime::cuda
