#pragma once

#include "runtime/calls/reduction.h"
#include "runtime/calls/sorting.h"
#include "runtime/variants/arguments.h"

namespace sprat::runtime {

/// Runs one kernel call, whose domain is not empty, on one device. The three steps are apart so that the middle one
/// can be timed alone.
class Launcher {
public:
    Launcher(Machine &machine, Storage &storage) : machine_(machine), operands_(machine, storage, scratch_) {}

    /// Whether a kernel that is blind to position may be given its domain with fewer axes.
    enum class Shape : bool { Free, Kept };

    /// Moves data and builds the launch. After OutOfMemory the call can still run elsewhere.
    void prepare(Operation &call, int device, Shape shape = Shape::Free);
    void launch() { launch(*machine_[device_].device); }
    /// On that device, or on what one of its lanes gives a job.
    void launch(Device &device);
    /// In place of that, for a map or a reduction: each launch in turn, and then null. Later ones are of `combine`.
    const SpratDomain *aim_pass(long index) {
        if (!kernel().combine) return index == 0 ? &call_->launch.domain() : nullptr;
        return index < reduction_.passes() ? &reduction_.aim_pass(index, *call_, operands_) : nullptr;
    }
    /// Between those two, for a variant: has its `spread` say how much of the processor it uses.
    void measure_share() { measures_ = true; }
    /// Gives the host its results, and throws what a checked kernel found, or that too much was appended.
    void finish();

    [[nodiscard]] const SpratKernel &kernel() const { return *call_->kernel; }
    [[nodiscard]] const Spread &spread() const { return spread_; }
    [[nodiscard]] std::span<const Operand> operands() const { return operands_.all(); }

private:
    void prepare_variant();
    void prepare_in_frame();
    SpratDomain plan_domain(Shape shape);
    SpratFinding *start_finding();
    std::optional<Error> finish_append();
    [[nodiscard]] SpratFinding read_finding();

    Machine &machine_;
    Scratch scratch_;
    Operands operands_;
    Reduction reduction_;
    Sorting sorting_;
    std::vector<Transfer> returns_;
    VariantArguments arguments_;
    VariantCall variant_;
    bool measures_ = false;
    Operation *call_ = nullptr;
    int device_ = host;
    Spread spread_;
};

} // namespace sprat::runtime
