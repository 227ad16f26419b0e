// OpenCL 1.2, through the table that a driver puts at the start of each of its objects. No library is linked.
#pragma once

#include "runtime/error.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

#include <memory>
#include <utility>

namespace sprat::runtime::opencl {

using Api = cl_icd_dispatch;

template <class Object> const Api &api_of(Object *object) { return **reinterpret_cast<const Api *const *>(object); }

/// Throws Error. `doing` is as in "cannot ...".
inline void check(cl_int status, const char *doing) {
    if (status != CL_SUCCESS) throw Error(text("cannot ", doing, ": OpenCL error ", status), {}, SPRAT_DEVICE_FAILED);
}

struct Release {
    void operator()(cl_context context) const { api_of(context).clReleaseContext(context); }
    void operator()(cl_command_queue queue) const { api_of(queue).clReleaseCommandQueue(queue); }
    void operator()(cl_mem memory) const { api_of(memory).clReleaseMemObject(memory); }
    void operator()(cl_program program) const { api_of(program).clReleaseProgram(program); }
    void operator()(cl_kernel kernel) const { api_of(kernel).clReleaseKernel(kernel); }
    void operator()(cl_event event) const { api_of(event).clReleaseEvent(event); }
};
template <class Handle> using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release>;

/// What one of the clGet...Info functions gives, after its leading arguments; or nothing.
std::string text_from(auto ask, auto... leading) {
    std::size_t size = 0;
    if (ask(leading..., 0, nullptr, &size) != CL_SUCCESS) return {};
    std::string answer(size, '\0');
    if (ask(leading..., size, answer.data(), nullptr) != CL_SUCCESS) return {};
    answer.erase(answer.find_last_not_of(std::string_view(" \n\0", 3)) + 1);
    return answer;
}

/// Likewise, or zero.
template <class T> T number_from(auto ask, auto... leading) {
    T answer{};
    ask(leading..., sizeof answer, &answer, nullptr);
    return answer;
}

} // namespace sprat::runtime::opencl
