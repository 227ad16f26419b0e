#include "runtime/calls/launcher.h"

#include "runtime/error.h"

namespace sprat::runtime {
namespace {

constexpr SpratFinding nothing_found{.element = ~0ULL};

bool may_merge_axes(const Operation &call) {
    const SpratKernel &kernel = *call.kernel;
    if (!(kernel.flags & SPRAT_KERNEL_POSITION_BLIND)) return false;
    return !kernel.combine || ((kernel.flags & SPRAT_KERNEL_ANY_ORDER) && call.kept == KeptAxes{});
}

Error finding_error(const Operation &call, const SpratFinding &finding) {
    const SpratCheck &check = call.kernel->checks[finding.check];
    const std::string fault = check.kind == SPRAT_CHECK_DIVISOR
                                  ? "integer division by zero"
                                  : text("subscript ", finding.value, " is outside ",
                                         check.kind == SPRAT_CHECK_ARRAY ? "array '" : "gather '", check.subject,
                                         "' of extent ", finding.limit);
    const Axes element = position_of(static_cast<long>(finding.element), dense_strides(call.extent));
    return Error(text(call.name, ": ", fault, ", at element ", shape_text(element, call.rank),
                      call.site.sprat_line > 0 ? " of the call at " + site_text(call.site) : ""),
                 check.site);
}

} // namespace

void Launcher::prepare(Operation &call, int device, Shape shape) {
    call_ = &call;
    device_ = device;
    spread_ = machine_[device].device->spread(*call.kernel, product(call.extent));
    try {
        operands_.gather(call, device);
        SpratDomain &domain = call.launch.domain() = plan_domain(shape);
        domain.rank = call.rank;
        domain.finding = call.kernel->check_count > 0 ? start_finding() : nullptr;
    } catch (const DeviceFault &) {
        throw;
    } catch (const Error &) {
        operands_.abandon();
        scratch_.release();
        throw;
    }
    operands_.commit();
}

SpratDomain Launcher::plan_domain(Shape shape) {
    if (const SpratPass *pass = call_->kernel->pass) return pass_tiling(call_->extent, *pass, call_->sweeps);
    const Axes extent = shape == Shape::Free && may_merge_axes(*call_) ? operands_.merged_extent() : call_->extent;
    if (!call_->kernel->combine)
        return map_tiling(extent, spread_.tiles, call_->kernel->vectorised, call_->kernel->flags & SPRAT_KERNEL_UNEVEN);
    reduction_.plan(*call_, extent, spread_, machine_[device_], scratch_);
    return reduction_.first_domain();
}

void Launcher::launch() {
    Device &device = *machine_[device_].device;
    if (call_->kernel->combine) return reduction_.launch(*call_, operands_, device);
    device.launch(*call_->kernel, call_->launch.domain(), spread_);
}

void Launcher::finish() {
    const SpratFinding finding = call_->launch.domain().finding ? read_finding() : nothing_found;
    scratch_.release();
    if (finding.element != nothing_found.element) throw finding_error(*call_, finding);
    if (!call_->kernel->combine) return;
    const long bytes = reduction_.deliver(*call_, *machine_[device_].device);
    if (device_ != host) machine_[device_].bytes_out += bytes;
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
