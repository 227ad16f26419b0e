#pragma once

#include "runtime/calls/recovery.h"
#include "runtime/pieces/divided_call.h"

namespace sprat::runtime {

/// Runs a call in pieces on devices that keep its streams, each of which is sent only what its pieces use.
class Split {
public:
    Split(Machine &machine, Storage &storage, Recovery &recovery, DividedCall &divided)
        : machine_(machine), storage_(storage), recovery_(recovery), divided_(divided) {}

    /// `devices` starts with the host, and `shares` has one for each. There must be no reason `why_unsplit`.
    /// Returns false, with nothing changed, if a GPU has no room.
    bool run(Operation &call, std::span<const int> devices, std::span<const double> shares);

    /// On one GPU, which starts on the first of `count` pieces while the others' data is on its way. The kernel is not
    /// irregular. Returns false, with nothing changed, if there is no room or the call reads what it writes.
    bool run_while_uploading(Operation &call, int gpu, long count);

private:
    /// One device's view of the whole call.
    struct Worker {
        Worker(int own, const Operation &whole, Machine &machine, Storage &storage)
            : device(own), call(whole), operands(machine, storage, scratch) {}

        int device;
        Operation call;
        Scratch scratch;
        Operands operands;
        std::deque<Piece *> unfinished;
        bool has_copies = false;
    };

    bool prepared(const auto &steps);
    void enlist(std::span<const int> devices);
    [[nodiscard]] bool has_remedies() const;
    void commit();
    Piece &add(Worker &worker, Rows rows);
    void give_own_copies(Piece &piece);

    void bring(int device, Rows rows);
    void claim(const Piece &piece);
    void start(Piece &piece);
    void take_turns(std::span<const double> shares);

    void finish();
    void merge_scatters(Piece &piece);
    long join_appends();

    Machine &machine_;
    Storage &storage_;
    Recovery &recovery_;
    DividedCall &divided_;
    Operation *call_ = nullptr;
    std::deque<Worker> workers_;
};

} // namespace sprat::runtime
