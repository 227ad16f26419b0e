#pragma once

#include "runtime/device.h"
#include "runtime/devices/opencl/programs.h"

namespace sprat::runtime::opencl {

/// A device's buffers, at made-up addresses. Each stands in the middle of 16 TB of its own, so an operand's origin
/// names its buffer even where it lies outside it.
class Memory {
public:
    struct Place {
        cl_mem buffer = nullptr;
        long offset = 0;
    };

    Memory(Session &session, Program &support);

    Buffer allocate(long bytes);
    void free(const Buffer &buffer);
    /// Has no buffer for null, or for what is no longer allocated.
    [[nodiscard]] Place find(const void *address) const;

    void upload(const Transfer &from_host);
    void download(const Transfer &to_host);
    void copy(const Transfer &within);
    void fill(const Transfer &target, Bytes element);

    /// Memory of the host's whose address kernels may use too; see Device. Null if there is no room.
    std::byte *result_area(long bytes);
    void fetch_results();

private:
    void copy_rows(const Plane &plane, Place from, long period);

    Session &session_;
    Program &support_;
    std::vector<Owned<cl_mem>> buffers_;
    std::vector<std::size_t> vacant_;
    long room_, largest_;

    std::vector<std::byte> results_;
    Owned<cl_mem> results_on_device_;
};

} // namespace sprat::runtime::opencl
