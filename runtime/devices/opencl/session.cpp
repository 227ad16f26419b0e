#include "runtime/devices/opencl/session.h"

#include "runtime/streams/box.h"

#include <bit>

namespace sprat::runtime::opencl {

std::optional<energy::Seconds> Stretch::time() const {
    const Api &api = api_of(last.get());
    const auto status = number_from<cl_int>(api.clGetEventInfo, last.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
    if (status > CL_COMPLETE) return std::nullopt;
    check(status, "finish the device's work");
    const auto start =
        number_from<cl_ulong>(api.clGetEventProfilingInfo, (first ? first : last).get(), CL_PROFILING_COMMAND_START);
    const auto end = number_from<cl_ulong>(api.clGetEventProfilingInfo, last.get(), CL_PROFILING_COMMAND_END);
    return energy::Seconds(1e-9 * static_cast<double>(end > start ? end - start : 1));
}

Session::Session(cl_device_id opened) : device(opened), api(api_of(opened)) {
    cl_int status = CL_SUCCESS;
    const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                          ask<cl_context_properties>(CL_DEVICE_PLATFORM), 0};
    context_.reset(api.clCreateContext(properties.data(), 1, &device, nullptr, nullptr, &status));
    check(status, "open the device");
    queue_.reset(api.clCreateCommandQueue(context(), device, CL_QUEUE_PROFILING_ENABLE, &status));
    check(status, "make a queue");
}

Owned<cl_mem> Session::make_buffer(long bytes, const void *contents) const {
    cl_int status = CL_SUCCESS;
    Owned<cl_mem> buffer(api.clCreateBuffer(context(), CL_MEM_READ_WRITE | (contents ? CL_MEM_COPY_HOST_PTR : 0), bytes,
                                            const_cast<void *>(contents), &status));
    // A driver may look for the memory only when it is first used.
    const char zero = 0;
    if (status == CL_SUCCESS && !contents)
        status = api.clEnqueueFillBuffer(queue(), buffer.get(), &zero, 1, 0, 1, 0, nullptr, nullptr);
    if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_RESOURCES ||
        status == CL_OUT_OF_HOST_MEMORY || status == CL_INVALID_BUFFER_SIZE)
        return nullptr;
    check(status, "allocate the device's memory");
    return buffer;
}

cl_int Session::enqueue(cl_kernel kernel, const Range &range) {
    constexpr long round = 256; // the host keeps at most two ahead
    const bool ends_round = !stretch_ && ++launches_ % round == 0;
    cl_event event = nullptr;
    const cl_int status =
        api.clEnqueueNDRangeKernel(queue(), kernel, 3, nullptr, range.items.data(), range.group.data(), 0, nullptr,
                                   stretch_ || ends_round ? &event : nullptr);
    if (status != CL_SUCCESS) return status;
    if (stretch_) {
        if (!stretch_->first) stretch_->first = std::move(stretch_->last);
        stretch_->last.reset(event);
    }
    if (!ends_round) return status;
    const Owned<cl_event> older = std::exchange(round_before_, Owned<cl_event>(event));
    flush();
    if (cl_event awaited = older.get()) check(api.clWaitForEvents(1, &awaited), "finish the device's work");
    return status;
}

std::size_t Session::largest_group(cl_kernel kernel) const {
    return std::bit_floor(std::max<std::size_t>(
        number_from<std::size_t>(api.clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE), 1));
}

Range Session::line_of(cl_kernel kernel, long count) const {
    const std::size_t group = std::min<std::size_t>(largest_group(kernel), 64);
    return {{static_cast<std::size_t>(round_up(count, static_cast<long>(group))), 1, 1}, {group, 1, 1}};
}

Stretch Session::end_stretch() {
    Stretch stretch = std::exchange(stretch_, std::nullopt).value_or(Stretch());
    if (!stretch.last) {
        cl_event marker = nullptr;
        check(api.clEnqueueMarkerWithWaitList(queue(), 0, nullptr, &marker), "time a kernel");
        stretch.last.reset(marker);
    }
    flush();
    return stretch;
}

} // namespace sprat::runtime::opencl
