#pragma once

#include "energy/units.h"
#include "runtime/devices/opencl/api.h"

#include <array>
#include <optional>

namespace sprat::runtime::opencl {

/// The work-items of a launch, and of each of its groups.
struct Range {
    std::array<std::size_t, 3> items{1, 1, 1}, group{1, 1, 1};
};

/// The first and the last of some launches.
struct Stretch {
    Owned<cl_event> first, last;

    /// Nothing until they are over. Throws Error if they failed.
    [[nodiscard]] std::optional<energy::Seconds> time() const;
};

/// An open device, and the queue that orders all its work. Its functions throw Error.
class Session {
public:
    explicit Session(cl_device_id opened);

    template <class T> [[nodiscard]] T ask(cl_device_info what) const {
        return number_from<T>(api.clGetDeviceInfo, device, what);
    }
    [[nodiscard]] std::string ask_text(cl_device_info what) const {
        return text_from(api.clGetDeviceInfo, device, what);
    }
    [[nodiscard]] cl_context context() const { return context_.get(); }
    [[nodiscard]] cl_command_queue queue() const { return queue_.get(); }

    /// Null if there is no room. It starts as `contents`, if that is given.
    [[nodiscard]] Owned<cl_mem> make_buffer(long bytes, const void *contents = nullptr) const;
    /// Returns its status.
    [[nodiscard]] cl_int enqueue(cl_kernel kernel, const Range &range);
    /// `count` work-items or a few more, in a line.
    [[nodiscard]] Range line_of(cl_kernel kernel, long count) const;
    [[nodiscard]] std::size_t largest_group(cl_kernel kernel) const;
    void set_argument(cl_kernel kernel, cl_uint index, const auto &value) const {
        check(api.clSetKernelArg(kernel, index, sizeof value, &value),
              "pass a kernel its arguments"); // NOLINT(bugprone-sizeof-expression)
    }
    /// A kernel of the runtime's own, on a line of work-items.
    void run(cl_kernel kernel, long count, const auto &...arguments) {
        cl_uint index = 0;
        (set_argument(kernel, index++, arguments), ...);
        check(enqueue(kernel, line_of(kernel, count)), "launch a kernel");
    }

    void begin_stretch() { stretch_.emplace(); }
    Stretch end_stretch();
    void flush() const { check(api.clFlush(queue()), "start the device's work"); }
    void wait() const { check(api.clFinish(queue()), "finish the device's work"); }

    cl_device_id device;
    const Api &api;

private:
    Owned<cl_context> context_;
    Owned<cl_command_queue> queue_;
    std::optional<Stretch> stretch_;
    long launches_ = 0;
    Owned<cl_event> round_before_;
};

} // namespace sprat::runtime::opencl
