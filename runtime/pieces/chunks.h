#pragma once

#include "runtime/calls/recovery.h"
#include "runtime/pieces/divided_call.h"

namespace sprat::runtime {

/// Runs a call on a GPU that has no room for its streams. They stay on the host, and pass through two small slots:
/// while the GPU works on one, the other's results go back and its next rows arrive.
class Chunks {
public:
    Chunks(Machine &machine, Storage &storage, Recovery &recovery, DividedCall &divided)
        : machine_(machine), storage_(storage), recovery_(recovery), divided_(divided),
          operands_(machine, storage, on_host_) {}

    /// The call `runs_in_chunks`. Returns false, with no value changed, if even the least chunks do not fit beside the
    /// streams that every element may use.
    bool run(Operation &call, int gpu);

private:
    /// The GPU's memory for one argument.
    struct Stage {
        std::array<std::byte *, 2> slots{};
        bool is_resident = false; ///< it has one slot, with all that the call uses
    };

    [[nodiscard]] const SpratParameter &parameter(int index) const { return whole_.kernel->parameters[index]; }
    [[nodiscard]] int count() const { return whole_.kernel->parameter_count; }

    bool find_room();
    bool reserve(long rows);
    [[nodiscard]] bool is_resident(int index) const;
    [[nodiscard]] long least_bytes() const;
    [[nodiscard]] bool wraps_round(Rows rows) const;
    [[nodiscard]] long slot_bytes(int index, long rows) const;
    [[nodiscard]] Box staged_box(int index, Rows rows) const;

    void run_pieces();
    void stage(int index, Operation &launch, const Box &box, std::byte *slot, std::vector<Transfer> &returns);
    Piece &begin_piece(const Operation &on_gpu, Rows rows, int slot);
    void end_oldest_piece();

    Machine &machine_;
    Storage &storage_;
    Recovery &recovery_;
    DividedCall &divided_;
    Scratch on_host_, on_gpu_;
    Operands operands_;
    Operation whole_; ///< with operands in the host's memory
    int gpu_ = host;
    long units_at_once_ = 0, pushed_ = 0;
    long hopeless_bytes_ = std::numeric_limits<long>::max(); ///< the least that even an emptied GPU has lacked
    std::vector<Stage> stages_;
    std::vector<std::byte *> chains_; ///< of scans at rank 1, which go on from one chunk to the next
};

} // namespace sprat::runtime
