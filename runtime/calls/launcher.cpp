#include "runtime/calls/launcher.h"

#include "runtime/calls/frame.h"
#include "runtime/calls/irregular.h"
#include "runtime/error.h"
#include "runtime/variants/variants.h"

namespace sprat::runtime {
namespace {

constexpr SpratFinding nothing_found{.element = ~0ULL};

bool sorts(const SpratKernel &kernel) { return kernel.flags & SPRAT_KERNEL_SORTS; }

bool may_merge_axes(const Operation &call) {
    const SpratKernel &kernel = *call.kernel;
    if (!(kernel.flags & SPRAT_KERNEL_POSITION_BLIND)) return false;
    return !kernel.combine || ((kernel.flags & SPRAT_KERNEL_ANY_ORDER) && call.kept == KeptAxes{});
}

std::string element_text(const Operation &call, long row_major) {
    return shape_text(position_of(row_major, dense_strides(call.extent)), call.rank);
}

std::string fault_text(const Operation &call, const SpratCheck &check, const SpratFinding &finding) {
    if (check.kind == SPRAT_CHECK_DIVISOR) return "integer division by zero";
    if (check.kind == SPRAT_CHECK_CONFLICT)
        return text("scatter '", check.subject, "' is assigned another value in the same place by element ",
                    element_text(call, finding.value));
    const char *kind = check.kind == SPRAT_CHECK_ARRAY    ? "array"
                       : check.kind == SPRAT_CHECK_GATHER ? "gather"
                                                          : "scatter";
    return text("subscript ", finding.value, " is outside ", kind, " '", check.subject, "' of extent ", finding.limit);
}

Error finding_error(const Operation &call, const SpratFinding &finding) {
    const SpratCheck &check = call.kernel->checks[finding.check];
    return Error(text(call.name, ": ", fault_text(call, check, finding), ", at element ",
                      element_text(call, static_cast<long>(finding.element)),
                      call.site.sprat_line > 0 ? " of the call at " + site_text(call.site) : ""),
                 check.site);
}

} // namespace

void Launcher::prepare(Operation &call, int device, Shape shape) {
    call_ = &call;
    device_ = device;
    returns_.clear();
    spread_ = call.variant ? Spread{.share = call.variant->record->on[device].share}
                           : machine_[device].device->spread(*call.kernel, product(call.extent));
    try {
        operands_.gather(call, device);
        if (call.variant) return prepare_variant();
        if (call.frame) return prepare_in_frame();
        SpratDomain &domain = call.launch.domain() = plan_domain(shape);
        domain.rank = call.rank;
        domain.finding = call.kernel->check_count > 0 ? start_finding() : nullptr;
        if ((kernel().flags & SPRAT_KERNEL_IRREGULAR) && !sorts(kernel()))
            attach_state(call, machine_[device], scratch_);
        operands_.commit();
    } catch (const DeviceFault &) {
        throw;
    } catch (const Error &) {
        operands_.abandon();
        scratch_.release();
        throw;
    }
}

void Launcher::prepare_variant() {
    call_->launch.domain().finding = nullptr;
    operands_.commit();
    arguments_.describe(*call_);
    for (int i = 0; i < kernel().parameter_count; ++i)
        if (kernel().parameters[i].mode != SPRAT_VALUE) arguments_.locate(i, operands_.place(i));
    variant_ = variant_call_of(*call_, machine_.is_simulated());
    variant_.arguments = arguments_.pointers();
    measures_ = false;
}

void Launcher::prepare_in_frame() {
    aim_at_box(*call_, {.high = call_->extent}, call_->frame->partials,
               {device_, machine_[device_], spread_, scratch_, returns_});
    operands_.commit();
}

SpratDomain Launcher::plan_domain(Shape shape) {
    if (const SpratPass *pass = call_->kernel->pass) return pass_tiling(call_->extent, *pass, call_->sweeps);
    if (sorts(kernel())) return sorting_.plan(*call_, spread_, machine_[device_], scratch_);
    const Axes extent = shape == Shape::Free && may_merge_axes(*call_) ? operands_.merged_extent() : call_->extent;
    if (!call_->kernel->combine) return tiling_of(kernel(), extent, spread_);
    reduction_.plan(*call_, extent, irregular_tiling(kernel(), extent, spread_), spread_, machine_[device_], scratch_);
    return reduction_.first_domain();
}

void Launcher::launch(Device &device) {
    if (call_->variant) return void(spread_.share = device.run_variant(variant_, measures_).value_or(spread_.share));
    if (sorts(kernel())) return sorting_.launch(*call_, spread_, device);
    if (call_->kernel->combine && !call_->frame) return reduction_.launch(*call_, operands_, device);
    device.launch(*call_->kernel, call_->launch.domain(), spread_);
}

void Launcher::finish() {
    const SpratFinding finding = call_->launch.domain().finding ? read_finding() : nothing_found;
    const std::optional<Error> overflow = appends(kernel()) ? finish_append() : std::nullopt;
    for (const Transfer &transfer : returns_) machine_.copy(host, device_, transfer);
    scratch_.release();
    if (finding.element != nothing_found.element) throw finding_error(*call_, finding);
    if (overflow) throw Error(*overflow);
    if (!call_->kernel->combine || call_->frame) return;
    const long bytes = reduction_.deliver(*call_, *machine_[device_].device);
    if (device_ != host) machine_[device_].bytes_out += bytes;
}

std::optional<Error> Launcher::finish_append() {
    const int index = append_index(kernel());
    long count = 0;
    machine_.copy(host, device_, Transfer(&count, call_->operand<SpratAppend>(index).count, sizeof count));
    operands_.note_appended(index, count);
    return give_count(*call_, count);
}

SpratFinding *Launcher::start_finding() {
    std::byte *place = scratch_.take(machine_[device_].pool, sizeof(SpratFinding));
    machine_.copy(device_, host, Transfer(place, &nothing_found, sizeof(SpratFinding)));
    return reinterpret_cast<SpratFinding *>(place);
}

SpratFinding Launcher::read_finding() {
    SpratFinding finding{};
    machine_.copy(host, device_, Transfer(&finding, call_->launch.domain().finding, sizeof finding));
    return finding;
}

} // namespace sprat::runtime
