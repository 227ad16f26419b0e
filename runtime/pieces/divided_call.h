#pragma once

#include "runtime/accounts/ledger.h"
#include "runtime/pieces/partials.h"

#include <deque>

namespace sprat::runtime {

/// Some rows of a call, as one launch on one device.
struct Piece {
    int device = host;
    Rows rows;
    Operation call;
    Spread spread;
    Scratch scratch;
    std::vector<Transfer> returns; ///< to the host, once it has run
    long mark = 0;                 ///< of its launch, on a GPU
    bool has_copies = false;       ///< of scatters, which its GPU's later pieces use too
};

/// What all the ways of running a call in pieces have in common: tiles, reductions and accounts.
class DividedCall {
public:
    DividedCall(Machine &machine, Storage &storage, Ledger &ledger)
        : machine_(machine), storage_(storage), ledger_(ledger), partials_(machine) {}

    /// One call. When it ends, even by an exception, the pieces' memory is released and every overlap is over.
    class [[nodiscard]] Scope {
    public:
        Scope(DividedCall &divided, Operation &call);
        Scope(const Scope &) = delete;
        Scope &operator=(const Scope &) = delete;
        ~Scope() { divided_.end(); }

    private:
        DividedCall &divided_;
    };

    [[nodiscard]] const Cutting &cutting() const { return cutting_; }
    /// The call with no arguments for its results, which pieces leave to `finish`.
    [[nodiscard]] const Operation &without_results() const { return without_results_; }
    std::deque<Piece> &pieces() { return pieces_; }

    /// The part of the latest call's rows that a device ran.
    [[nodiscard]] double share_of(int device) const {
        return static_cast<double>(rows_run_[device]) / static_cast<double>(cutting_.rows);
    }

    void begin_overlap(int gpu);

    /// A piece of `prepared`, whose operands are the whole call's. They may be changed until `aim`.
    Piece &add(const Operation &prepared, int device, Rows rows);
    /// Gives it its domain and the memory that it needs besides its streams. Throws OutOfMemory.
    void aim(Piece &piece);
    /// At most what that takes on a GPU.
    [[nodiscard]] long working_bytes(long rows) const;
    void launch(Piece &piece);
    /// Waits for it, and fetches what it returns.
    void collect(Piece &piece);
    /// How many values a piece that has been collected pushed.
    long pushed_by(Piece &piece);

    /// What is still as it was before the call, even once pieces have run.
    enum class Intact : std::uint8_t { Nothing, SwappedStreams, OtherMemories };

    /// Calls `work()`, which launches pieces. Should it fail after the first, what it was to write is lost, so that
    /// the call can start again only if it does not read that.
    void running(const auto &work, Intact intact = Intact::Nothing) {
        try {
            work();
        } catch (const LaunchRefused &refused) {
            spoil(refused.what(), intact);
            throw;
        } catch (const DeviceFault &fault) {
            if (intact != Intact::OtherMemories) spoil(fault.what(), intact); // else all is lost that should be
            throw;
        } catch (const Error &error) {
            spoil(error.what(), intact);
            throw;
        }
    }

    /// Once every piece has been launched, and if the kernel reduces, collected.
    void finish();

private:
    void begin(Operation &call);
    void end();
    static void narrow(Piece &piece, const Box &box);
    void store_results();
    void spoil(const char *why, Intact intact);

    Machine &machine_;
    Storage &storage_;
    Ledger &ledger_;
    Partials partials_;
    Operation *call_ = nullptr;
    Operation without_results_;
    Cutting cutting_;
    std::deque<Piece> pieces_;
    std::vector<long> rows_run_; ///< on each device
    std::vector<int> overlapping_;
};

} // namespace sprat::runtime
