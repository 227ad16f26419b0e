#pragma once

#include "runtime/calls/operation.h"
#include "runtime/streams/storage.h"

namespace sprat::runtime {

/// The positions that a gather's reads can land on, after its edge rule, counted from its argument's first element.
Box gather_reach(const SpratParameter &parameter, const Layout &argument, const Box &domain);
inline Box gather_reach(const SpratParameter &parameter, const Layout &argument, const Axes &domain) {
    return gather_reach(parameter, argument, Box{.high = domain});
}

/// One argument of a call, as the launch will see it.
struct Operand {
    /// How a call comes to read the values from before it.
    enum class Remedy {
        None,
        Copy, ///< this is read from a copy
        Swap, ///< this is written to the stream's spare buffer
    };

    View used;  ///< what is read or written; without a stream if that is nothing
    Box bounds; ///< what the kernel may address, from the argument's first element
    std::byte *source = nullptr, *target = nullptr;
    Remedy remedy = Remedy::None;
    Spare spare;
    Box written;               ///< for a swap, in the stream's grid
    bool awaits_count = false; ///< it is appended to, and only what that writes will change hands
};

/// Puts a call's streams in one memory, so that nothing it reads overlaps what it writes except element for element.
class Operands {
public:
    Operands(Machine &machine, Storage &storage, Scratch &scratch)
        : machine_(machine), storage_(storage), scratch_(scratch) {}

    /// Who brings what is read, and claims what is written.
    enum class Mover : bool { This, Caller };

    /// Brings what is read, and finds memory for all else. It changes no value, so it may fail or be abandoned.
    void gather(Operation &call, int memory, Mover mover = Mover::This);
    void abandon();

    /// Whether something that the call reads had to be kept from what it writes.
    [[nodiscard]] bool has_remedies() const {
        return std::ranges::any_of(operands_, [](const Operand &one) { return one.remedy != Operand::Remedy::None; });
    }

    /// For a kernel that is blind to position: the domain with as few axes as the operands allow.
    Axes merged_extent();

    /// Hands what is written over to the launch, which must follow, and writes all operands but results into it.
    void commit();

    /// After the launch.
    void note_appended(int index, long count);

    [[nodiscard]] std::span<const Operand> all() const { return operands_; }
    [[nodiscard]] Strided target(int index) const { return {operands_[index].target, strides_[index]}; }
    /// Where it is written, or else read.
    [[nodiscard]] Strided place(int index) const {
        return {operands_[index].target ? operands_[index].target : operands_[index].source, strides_[index]};
    }

private:
    [[nodiscard]] const SpratParameter &parameter(int index) const { return call_->kernel->parameters[index]; }
    [[nodiscard]] int count() const { return call_->kernel->parameter_count; }

    void describe(int index);
    [[nodiscard]] bool endangers(int writer, int reader) const;
    void protect_readers(int writer);
    [[nodiscard]] bool swap_pays(int writer, long elements_to_copy) const;
    void plan_copy(int reader);
    void make_copy(int reader);
    void claim(int writer);
    void write_operand(int index);
    void write_scatter(int index, SpratScatter &scatter) const;
    void write_window(int index, SpratWindow &window) const;

    Machine &machine_;
    Storage &storage_;
    Scratch &scratch_;
    Operation *call_ = nullptr;
    int memory_ = host;
    Mover mover_ = Mover::This;
    std::vector<Operand> operands_;
    std::vector<Axes> strides_, merging_;
};

} // namespace sprat::runtime
