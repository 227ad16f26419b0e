#include "runtime/ranks/peers.h"

#include "runtime/text.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <numeric>
#include <thread>

namespace sprat::runtime {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

enum Tag : std::uint8_t { StepsTag, NoticeTag, FirstDataTag };
constexpr long largest_message = 1L << 30; // MPI counts in an int
constexpr std::size_t most_steps_ahead = 1 << 14, most_unfinished_sends = 4096;
constexpr std::chrono::nanoseconds eager_wait = 200us, brief_wait = 500us, busy_wait = 2ms, longest_nap = 1ms,
                                   stall = 1s, patience = 5s;

template <class T> Peers::Message message_of(const T &value, std::size_t bytes = sizeof(T)) {
    const auto *first = reinterpret_cast<const std::byte *>(&value);
    return {first, first + bytes};
}

} // namespace

Peers::Peers(const SpratNetwork &network, int rank, int size) : network_(network), rank_(rank), size_(size) {
    network_.receive(&arriving_, sizeof arriving_, (rank + size - 1) % size, StepsTag, &batch_request_);
    network_.receive(&notice_, sizeof notice_, SPRAT_ANY_RANK, NoticeTag, &notice_request_);
}

// ---- Steps ----

void Peers::begin(const Step &step) {
    ++steps_;
    history_ = (std::rotl(history_, 17) ^ step.hash) * 0x9e3779b97f4a7c15;
    own_.push_back(unsent_.steps[unsent_.count++] = step);
    if (unsent_.count < steps_in_a_batch) return;
    send_steps();
    listen(false);
    await([this] { return own_.size() < most_steps_ahead && sending_.size() < most_unfinished_sends; });
}

void Peers::send_steps() {
    if (unsent_.count == 0) return;
    post((rank_ + 1) % size_, StepsTag, message_of(unsent_, sizeof unsent_.count + unsent_.count * sizeof(Step)));
    unsent_.count = 0;
}

void Peers::listen(bool is_stalled) {
    std::erase_if(sending_, [&](Sending &one) {
        std::erase_if(one.requests, [&](SpratRequest &request) { return network_.test(&request) != SPRAT_PENDING; });
        return one.requests.empty();
    });
    has_notice_ = has_notice_ || (rank_ == 0 && network_.test(&notice_request_) == SPRAT_COMPLETE);
    // Until rank 0 has come as far, it may have more to print.
    if (has_notice_ && (steps_ >= notice_.step || is_stalled)) end_all(notice_.line.data(), notice_.status);
    while (network_.test(&batch_request_) == SPRAT_COMPLETE) {
        theirs_.insert(theirs_.end(), arriving_.steps.begin(),
                       arriving_.steps.begin() + std::min(arriving_.count, steps_in_a_batch));
        network_.receive(&arriving_, sizeof arriving_, (rank_ + size_ - 1) % size_, StepsTag, &batch_request_);
    }
    for (; !is_ending_ && !own_.empty() && !theirs_.empty(); own_.pop_front(), theirs_.pop_front())
        if (own_.front().hash != theirs_.front().hash) compare(own_.front(), theirs_.front());
}

/// Two steps that differ.
void Peers::compare(const Step &own, const Step &theirs) {
    const int other = (rank_ + size_ - 1) % size_;
    is_ending_ = true;
    if (const std::string *failure = failure_) abandon(*failure, 1);
    const bool is_first = rank_ < other;
    const Step &first = is_first ? own : theirs, &second = is_first ? theirs : own;
    const std::string line = text(
        (first.kind == Step::Kind::Call ? first : second).place(), ": error: the ranks disagree: rank ",
        std::min(rank_, other), " ", first.doing(), ", but rank ", std::max(rank_, other), " ",
        first.doing() == second.doing() ? "makes that call with other values, streams or views (either may be at fault)"
                                        : second.doing(),
        "; every rank must make the same calls with the same values");
    if (theirs.kind == Step::Kind::Failure) await_end(line, 1); // that rank has the better message
    abandon(line, std::max({own.status, theirs.status, 1}));
}

// ---- Messages ----

/// Those of ranks that disagree then seldom meet.
int Peers::tag() const { return static_cast<int>(FirstDataTag + steps_ % (long{SPRAT_MOST_TAG} - FirstDataTag)); }

void Peers::post(int to, int tag, Message message) {
    Sending &sending = sending_.emplace_back(Sending{std::move(message)});
    for (long done = 0, bytes = std::ssize(sending.message); done < bytes; done += largest_message)
        network_.send(sending.message.data() + done, static_cast<int>(std::min(bytes - done, largest_message)), to, tag,
                      &sending.requests.emplace_back());
}

void Peers::send(int to, Message message) {
    ++tally_.messages;
    tally_.bytes += std::ssize(message);
    post(to, tag(), std::move(message));
}

void Peers::receive(int from, std::span<std::byte> into) {
    for (long done = 0; done < std::ssize(into); done += largest_message)
        network_.receive(into.data() + done, static_cast<int>(std::min(std::ssize(into) - done, largest_message)), from,
                         tag(), &arrivals_.emplace_back());
}

void Peers::await_arrivals() {
    for (SpratRequest &request : arrivals_) await(request);
    arrivals_.clear();
    // Some networks move a large message only while its sender calls MPI.
    await([this] {
        return std::ranges::none_of(sending_, [](const Sending &one) { return one.message.size() > (2 << 10); });
    });
    if (!sending_.empty()) listen(false);
}

bool Peers::is_complete(SpratRequest &request) {
    const SpratProgress progress = network_.test(&request);
    if (progress != SPRAT_FAILED) return progress == SPRAT_COMPLETE;
    send_steps(); // most likely the ranks disagree on its size, which the steps will show
    for (const Time start = Steady::now(); Steady::now() - start < patience; std::this_thread::sleep_for(longest_nap))
        listen(true);
    abandon(text("sprat: error: a message to rank ", rank_, " failed in MPI"), 1);
}

void Peers::await(SpratRequest &request) {
    await([&] { return is_complete(request); });
}

/// It sleeps once that costs little time, since MPI's own waits keep a core busy.
void Peers::await(const std::function<bool()> &is_over) {
    if (is_over()) return;
    const Time start = Steady::now();
    for (auto waited = 0ns; !is_over(); waited = Steady::now() - start) {
        if (waited > brief_wait) send_steps();
        listen(waited > stall);
        if (const std::string *failure = failure_; failure && waited > patience) abandon(*failure, 1);
        if (waited < eager_wait) continue; // a neighbour's halo is usually this close, and a yield may take longer
        if (waited < busy_wait)
            std::this_thread::yield();
        else
            std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(waited / 64, longest_nap));
    }
    tally_.waiting += Steady::now() - start;
}

// ---- All ranks together ----

/// Every collective begins with this one, whose form never changes, so no two of different kinds can meet.
void Peers::share(std::span<std::byte> bytes, int from) {
    std::array<unsigned long, 8> words{history_, ~history_};
    const std::span<std::byte> payload = std::as_writable_bytes(std::span(words).subspan(2));
    const bool rides_along = bytes.size() <= payload.size();
    std::ranges::fill(payload, ~std::byte{});
    if (rides_along && rank_ == from) std::ranges::copy(bytes, payload.begin());
    SpratRequest request{};
    network_.least(words.data(), words.size(), &request);
    await(request);
    ++tally_.collectives;
    if (words[0] != ~words[1]) await_end("sprat: error: the ranks disagree on their calls", 1);
    if (rides_along) return void(std::ranges::copy(payload.first(bytes.size()), bytes.begin()));
    for (long done = 0; done < std::ssize(bytes); done += largest_message) {
        network_.broadcast(bytes.data() + done, static_cast<int>(std::min(std::ssize(bytes) - done, largest_message)),
                           from, &request);
        await(request);
    }
}

void Peers::gather(std::byte *all, const std::function<long(int)> &offset_of) {
    agree();
    std::vector<int> bytes(size_), offsets(size_);
    for (long start = 0, total = offset_of(size_); start < total; start += largest_message) {
        const auto within = [&](int rank) {
            return static_cast<int>(std::clamp(offset_of(rank) - start, 0L, largest_message));
        };
        for (int rank = 0; rank < size_; ++rank)
            offsets[rank] = within(rank), bytes[rank] = within(rank + 1) - offsets[rank];
        SpratRequest request{};
        network_.gather(all + start, bytes.data(), offsets.data(), &request);
        await(request);
        ++tally_.collectives;
    }
}

std::vector<Peers::Message> Peers::gather(const Message &own) {
    std::vector<long> ends(size_ + 1);
    ends[rank_ + 1] = std::ssize(own);
    gather(reinterpret_cast<std::byte *>(&ends[1]), [](int rank) { return rank * long{sizeof(long)}; });
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    Message all(ends.back());
    std::ranges::copy(own, all.begin() + ends[rank_]);
    gather(all.data(), [&](int rank) { return ends[rank]; });
    std::vector<Message> each;
    each.reserve(size_);
    for (int rank = 0; rank < size_; ++rank) each.emplace_back(all.begin() + ends[rank], all.begin() + ends[rank + 1]);
    return each;
}

void Peers::finish() {
    send_steps();
    await([this] { return own_.empty() && sending_.empty(); });
    network_.cancel(&batch_request_);
    network_.cancel(&notice_request_);
    network_.finish();
}

// ---- Parting ways ----

void Peers::note_failure(const std::string &line) {
    if (!failure_) failure_ = new std::string(line);
}

void Peers::abandon(const std::string &line, int status) {
    const std::string *failure = failure_;
    const std::string marked = failure && *failure == line && rank_ > 0 ? text(line, " (on rank ", rank_, ")") : line;
    if (rank_ == 0) end_all(line, status);
    Notice notice{steps_, status};
    marked.copy(notice.line.data(), notice.line.size() - 1);
    post(0, NoticeTag, message_of(notice));
    is_ending_ = true;
    await_end(marked, status);
}

/// Another rank should end them all soon. If none does, this one will.
void Peers::await_end(const std::string &line, int status) {
    send_steps();
    for (const Time start = Steady::now(); Steady::now() - start < 2 * patience;
         std::this_thread::sleep_for(longest_nap))
        listen(true);
    end_all(line, status);
}

void Peers::end_all(const std::string &line, int status) {
    std::fflush(nullptr);
    const std::string *failure = failure_;
    if (rank_ > 0 || !failure || !line.starts_with(*failure)) std::fprintf(stderr, "%s\n", line.c_str());
    std::this_thread::sleep_for(50ms); // for the launcher to pass that on
    network_.abort(status);
    _exit(status);
}

} // namespace sprat::runtime
