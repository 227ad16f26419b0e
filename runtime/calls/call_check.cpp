#include "runtime/calls/call_check.h"

#include "runtime/error.h"

#include <cstring>

namespace sprat::runtime {
namespace {

std::string ranks_text(int least, int most) {
    return least == most ? text("rank ", least) : text("rank ", least, " to ", most);
}

std::string domain_text(const Operation &call) { return shape_text(call.extent, call.rank); }

void take_argument(const StreamTable &streams, const SpratParameter &parameter, const SpratArgument &given,
                   Argument &argument, Operation &call) {
    argument.stream = nullptr;
    argument.result = nullptr;
    argument.last_use = given.sprat_last_use != 0;
    if (given.sprat_stream || (parameter.mode != SPRAT_VALUE && parameter.mode != SPRAT_REDUCE)) {
        static_cast<View &>(argument) = streams.resolve(*given.sprat_stream, call.name, parameter.name);
        const ElementType wanted(parameter.element_size, parameter.element_kind),
            held = argument.stream->element_type();
        if (wanted.size != 0 && !wanted.agrees_with(held))
            fail(call.name, ": '", parameter.name, "' takes ", wanted.plural(), ", but its argument holds ",
                 held.plural());
        if (writes(parameter.mode) && argument.stream->origin == Origin::WrappedToRead)
            fail(call.name, ": '", parameter.name, "' is written, but its argument wraps read-only memory");
    } else if (parameter.mode == SPRAT_VALUE) {
        std::memcpy(call.launch.data() + parameter.offset + SPRAT_VALUE_OFFSET, given.sprat_host,
                    parameter.element_size);
    } else {
        argument.result = given.sprat_host;
        call.host_waits = call.host_waits || argument.result;
    }
}

void find_domain(Operation &call) {
    const SpratKernel &kernel = *call.kernel;
    const char *first = nullptr;
    for (int i = 0; i < kernel.parameter_count; ++i) {
        const SpratParameter &parameter = kernel.parameters[i];
        if (!spans_domain(parameter.mode)) continue;
        const Layout &layout = call.arguments[i].layout;
        if (!first) {
            first = parameter.name;
            call.extent = layout.extent;
            call.rank = layout.rank;
        } else if (layout.extent != call.extent || layout.rank != call.rank) {
            fail(call.name, ": shapes differ: '", first, "' has shape ", domain_text(call), ", but '", parameter.name,
                 "' has shape ", shape_text(layout));
        }
    }
    if (call.rank < kernel.min_rank || call.rank > kernel.max_rank)
        fail(call.name, ": the kernel needs a domain of ", ranks_text(kernel.min_rank, kernel.max_rank), ", but '",
             first ? first : "", "' has rank ", call.rank, " and shape ", domain_text(call));
}

/// A task has no domain, so the total length of its streams stands for one.
void find_task_length(Operation &call) {
    long length = 0;
    for (int i = 0; i < call.kernel->parameter_count; ++i)
        if (spans_domain(call.kernel->parameters[i].mode))
            length += std::min(call.arguments[i].layout.length(), 1L << 50);
    call.extent = {1, 1, 1, std::max(length, 1L)};
    call.rank = 1;
}

void check_ranks(const Operation &call, const SpratParameter &parameter, const Layout &layout) {
    const char *mode = parameter.mode == SPRAT_GATHER    ? ": gather '"
                       : parameter.mode == SPRAT_SCATTER ? ": scatter '"
                                                         : ": append '";
    if (layout.rank < parameter.min_rank || layout.rank > parameter.max_rank)
        fail(call.name, mode, parameter.name, "' needs ", ranks_text(parameter.min_rank, parameter.max_rank),
             ", but its argument has rank ", layout.rank, " and shape ", shape_text(layout));
    if (parameter.has_domain_rank && layout.rank != call.rank)
        fail(call.name, mode, parameter.name, "' has relative subscripts, so it needs the domain's rank, ", call.rank,
             ", but its argument has rank ", layout.rank, " and shape ", shape_text(layout));
}

void check_value(const Operation &call, const SpratParameter &parameter, const Layout &layout) {
    if (layout.length() != 1)
        fail(call.name, ": '", parameter.name, "' takes a value or a one-element stream, but its argument has shape ",
             shape_text(layout));
}

KeptAxes kept_by(const Operation &call, const SpratParameter &parameter, const Argument &result) {
    KeptAxes kept{};
    if (!result.stream || result.layout.length() == 1) return kept;
    bool fits = result.layout.rank == call.rank;
    for (int axis = 0; axis < axes; ++axis) {
        kept[axis] = result.layout.extent[axis] != 1;
        fits = fits && (!kept[axis] || result.layout.extent[axis] == call.extent[axis]);
    }
    if (!fits)
        fail(call.name, ": result '", parameter.name, "' has shape ", shape_text(result.layout),
             ", but needs one element, or in each dimension 1 or the extent of the domain ", domain_text(call));
    return kept;
}

std::string result_text(const Operation &call, int index) {
    const Argument &result = call.arguments[index];
    return text("'", call.kernel->parameters[index].name, "' ",
                result.stream ? "has shape " + shape_text(result.layout) : "is one value");
}

void find_kept_axes(Operation &call) {
    int first = -1;
    for (int i = 0; i < call.kernel->parameter_count; ++i) {
        const SpratParameter &parameter = call.kernel->parameters[i];
        const Argument &result = call.arguments[i];
        if (parameter.mode != SPRAT_REDUCE || (!result.stream && !result.result)) continue;
        const KeptAxes kept = kept_by(call, parameter, result);
        if (first < 0) {
            first = i;
            call.kept = kept;
        } else if (kept != call.kept) {
            fail(call.name, ": all results must keep the same dimensions, but ", result_text(call, first), " and ",
                 result_text(call, i));
        }
    }
}

void check_written_apart(const Operation &call, int index) {
    const SpratParameter *parameters = call.kernel->parameters;
    const Argument &argument = call.arguments[index];
    for (int i = 0; i < index; ++i) {
        const Argument &other = call.arguments[i];
        if (other.stream != argument.stream || !writes(parameters[i].mode)) continue;
        if (argument.stream ? argument.has_data() && overlap(other.layout, argument.layout)
                            : argument.result && argument.result == other.result)
            fail(call.name, ": two written arguments overlap: ", result_text(call, i), " and ",
                 result_text(call, index));
    }
}

} // namespace

void check_call(const StreamTable &streams, const SpratKernel &kernel, const SpratArgument *arguments,
                Operation &call) {
    if (kernel.abi_version != SPRAT_ABI_VERSION)
        fail("this kernel was compiled for version ", kernel.abi_version, " of the runtime's interface, not ",
             static_cast<int>(SPRAT_ABI_VERSION), "; compile its file again");
    call.kind = Operation::Kind::Call;
    call.kernel = &kernel;
    call.name = kernel.name;
    call.host_waits = (kernel.flags & SPRAT_KERNEL_PRINTS) || kernel.check_count > 0 || appends(kernel);
    call.rank = 0;
    call.kept = {};
    call.record = nullptr;
    call.device.reset();
    call.variants = 0;
    call.variant = nullptr;
    call.arguments.resize(kernel.parameter_count);
    call.launch.resize(kernel.launch_size);

    for (int i = 0; i < kernel.parameter_count; ++i)
        take_argument(streams, kernel.parameters[i], arguments[i], call.arguments[i], call);
    is_task(kernel) ? find_task_length(call) : find_domain(call);
    if (kernel.combine) find_kept_axes(call);
    for (int i = 0; i < kernel.parameter_count; ++i) {
        const SpratParameter &parameter = kernel.parameters[i];
        const Argument &argument = call.arguments[i];
        if (parameter.mode == SPRAT_GATHER || parameter.mode == SPRAT_SCATTER || parameter.mode == SPRAT_APPEND)
            check_ranks(call, parameter, argument.layout);
        if (parameter.mode == SPRAT_VALUE && argument.stream) check_value(call, parameter, argument.layout);
        if (writes(parameter.mode)) check_written_apart(call, i);
    }
}

} // namespace sprat::runtime
