#pragma once

#include "runtime/device.h"
#include "runtime/devices/cuda/session.h"

namespace sprat::runtime::cuda {

/// Moves data to, from and within a GPU. The host's side goes through a ring of pinned buffers, so that the CPU packs
/// or unpacks one while the link carries another. The context must be current.
class Mover {
public:
    Mover(Session &session, Queue queue, Device &cpu) : session_(session), queue_(queue), cpu_(cpu) {}

    void upload(const Transfer &from_host);
    void download(const Transfer &to_host);
    void copy(const Transfer &within);
    void fill(const Transfer &target, Bytes element);

private:
    struct Stage {
        std::byte *data = nullptr;
        std::vector<std::byte> pageable; ///< where nothing can be pinned; the driver then copies more slowly
        long used = 0;
        Event emptied = nullptr;     ///< after the last copy that uses it
        std::vector<Plane> arrivals; ///< from here to their places on the host
    };

    std::byte *reserve(long bytes);
    void next_stage();
    void unpack(Stage &stage);
    void enqueue(const Plane &plane, Side to, Side from);
    void enqueue_row(std::byte *target, const std::byte *source, long bytes, Side to, Side from);
    bool set_plane(const Plane &plane, Bytes element);
    void fill_by_doubling(const Plane &plane, Bytes element);

    Session &session_;
    Queue queue_;
    Device &cpu_;
    std::array<Stage, 3> stages_;
    std::size_t current_ = 0;
};

} // namespace sprat::runtime::cuda
