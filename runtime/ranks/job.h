#pragma once

#include "runtime/devices/registry.h"
#include "runtime/ranks/peers.h"

#include <sys/types.h>

namespace sprat::runtime {

/// This process as one of several ranks: how it starts, what it gets of its node, and how it ends.
class Job {
public:
    /// Where a rank runs, as far as sharing goes.
    struct Seat {
        std::uint64_t node = 0;
        std::uint64_t gpus = 0; ///< equal for ranks of one node that see the same GPUs
        std::array<std::uint64_t, most_threads / 64> cores{};
        bool wants_report = false;
    };

    /// Before `main`. With one rank there is no job.
    static void start(const SpratNetwork &network);
    /// Null in a forked child too.
    static Job *current();
    /// Ends MPI, if it was started. With a job, that comes after `end`.
    static void finish();

    Peers &peers() { return peers_; }
    [[nodiscard]] const Seat &seat(int rank) const { return seats_[rank]; }

    /// Gives this rank its part of the node's cores, and leaves the report to rank 0.
    void adjust(Settings &settings) const;
    /// Marks the GPUs that other ranks take.
    void divide_gpus(Hardware &hardware, const Settings &settings) const;

    /// The program is exiting with that.
    void note_status(int status) { status_ = status; }
    /// A call failed on this rank alone, so the others cannot finish it.
    void note_broken() { is_broken_ = true; }
    /// Waits until all ranks have come to their ends. Each error is printed once.
    void end(const std::string *error);

private:
    Job(const SpratNetwork &network, int rank, int ranks);

    Peers peers_;
    std::vector<Seat> seats_;
    int status_ = 0;
    std::atomic<bool> is_broken_ = false;
};

/// The threads for one rank: each core counts by how many ranks of the node may use it.
int threads_for(std::span<const Job::Seat> seats, int rank);
/// Whether a GPU is that of the rank which is `place` among the `ranks` that see it. With too few, only `must_have`
/// makes them share.
bool takes_gpu(int gpu, int gpus, int place, int ranks, bool must_have);

} // namespace sprat::runtime
