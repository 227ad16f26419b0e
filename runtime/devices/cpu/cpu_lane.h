#pragma once

#include "runtime/devices/cpu/cpu_device.h"

namespace sprat::runtime {

/// A thread with a CPU device of its own. It starts when it is first needed, and ends after a while without jobs.
class CpuLane : public Lane {
public:
    CpuLane(const Settings &settings, Futex &bell) : device_(settings), bell_(bell) {}
    ~CpuLane() override;

    void start(Job job) override;
    std::optional<Seconds> poll() override;

private:
    enum State : std::uint32_t { Absent, Idle, Working, Stopping };

    void run_job();
    void serve();

    CpuDevice device_;
    Futex &bell_;
    Job job_;
    Seconds taken_;
    std::exception_ptr failure_;
    Futex state_ = Absent;
    BackgroundThread thread_;
};

} // namespace sprat::runtime
