#pragma once

#include "runtime/calls/operation.h"
#include "runtime/devices/opencl/memory.h"

namespace sprat::runtime::opencl {

/// Makes of one of the runtime's launches the several that SpratOpenCl describes.
class Launches {
public:
    Launches(Session &session, Memory &memory, Program &support);

    /// Returns false, with nothing changed, if the device lacks the memory or the registers. Throws Error.
    bool run(const SpratKernel &kernel, Program &program, const SpratDomain &launch);

private:
    void translate_pointers();
    bool reserve_work();
    void enqueue(const std::string &entry, const Range &range);
    void enqueue_line(const std::string &entry, long count);
    void run_entries();
    void run_map();
    void run_sort();
    void run_scan(int parameter);
    void find_offsets(long first, long count);
    void deliver_finding();
    long sort_items();

    Session &session_;
    Memory &memory_;
    Program &support_;
    Owned<cl_mem> work_, found_;
    long work_bytes_ = 0;

    const SpratKernel *kernel_ = nullptr;
    Program *program_ = nullptr;
    LaunchBlock launch_;
    std::vector<cl_mem> buffers_;
    bool has_begun_ = false;
};

} // namespace sprat::runtime::opencl
