#pragma once

#include "runtime/ranks/step.h"
#include "sprat/network.h"

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <list>
#include <vector>

namespace sprat::runtime {

/// Messages between the ranks. One thread at a time uses it. Nothing here throws or hangs: where the ranks have parted
/// ways, it ends them all.
///
/// Each rank sends its steps to the next, which compares them with its own whenever it waits. At the first step that
/// differs anywhere, it differs between some two neighbours. Nothing that the host can see leaves the runtime before
/// all ranks have agreed on every step so far.
class Peers {
public:
    using Message = std::vector<std::byte>;

    Peers(const SpratNetwork &network, int rank, int size);

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int size() const { return size_; }

    /// Comes before any of the step's messages.
    void begin(const Step &step);
    /// Between two ranks, they arrive in the order in which they were sent.
    void send(int to, Message message);
    /// `into` has the message's size, and holds it after `await_arrivals`.
    void receive(int from, std::span<std::byte> into);
    void await_arrivals();

    // All ranks call these together.
    void agree() { share({}, 0); }
    void share(std::span<std::byte> bytes, int from);
    /// Rank r has the bytes from `offset_of(r)` to the next rank's, and gets the others.
    void gather(std::byte *all, const std::function<long(int)> &offset_of);
    std::vector<Message> gather(const Message &own);
    /// Ends MPI.
    void finish();

    /// This rank has met an error, and will wait only briefly for the others from now on. Rank 0 has printed it.
    void note_failure(const std::string &line);
    /// Has rank 0 print the line, if it is new to it, and ends all ranks.
    [[noreturn]] void abandon(const std::string &line, int status);

    struct Tally {
        long messages = 0, bytes = 0; ///< sent to single ranks
        long collectives = 0;
        std::chrono::duration<double> waiting{};
    };
    [[nodiscard]] const Tally &tally() const { return tally_; }
    void clear_tally() { tally_ = {}; }

private:
    using Time = std::chrono::steady_clock::time_point;
    static constexpr std::size_t steps_in_a_batch = 24;

    struct Batch {
        std::size_t count = 0;
        std::array<Step, steps_in_a_batch> steps;
    };
    /// From a rank that cannot go on, to rank 0.
    struct Notice {
        long step = 0;
        int status = 1;
        std::array<char, 2000> line{};
    };
    struct Sending {
        Message message;
        std::vector<SpratRequest> requests;
    };

    [[nodiscard]] int tag() const;
    void post(int to, int tag, Message message);
    void await(const std::function<bool()> &is_over);
    void await(SpratRequest &request);
    bool is_complete(SpratRequest &request);
    void send_steps();
    void listen(bool is_stalled);
    void compare(const Step &own, const Step &theirs);
    [[noreturn]] void await_end(const std::string &line, int status);
    [[noreturn]] void end_all(const std::string &line, int status);

    const SpratNetwork &network_;
    int rank_, size_;
    long steps_ = 0;
    std::uint64_t history_ = 0;
    Batch unsent_, arriving_;
    SpratRequest batch_request_{}, notice_request_{};
    std::deque<Step> own_, theirs_; ///< not yet compared
    Notice notice_;
    bool has_notice_ = false, is_ending_ = false;
    std::list<Sending> sending_;
    std::vector<SpratRequest> arrivals_;
    std::atomic<const std::string *> failure_ = nullptr;
    Tally tally_;
};

} // namespace sprat::runtime
