#include "runtime/ranks/divided_rows.h"

#include "runtime/calls/irregular.h"
#include "runtime/pieces/merging.h"
#include "runtime/pieces/partials.h"
#include "runtime/ranks/lookups.h"

#include <cstring>
#include <numeric>

namespace sprat::runtime {
namespace {

class OwnRows {
public:
    OwnRows(const Cluster &cluster, Operation &call)
        : cluster_(cluster), shares_(cluster.shares), exchange_(cluster.exchange), call_(call),
          me_(cluster.peers.rank()),
          division_(call, [this](const Stream &stream) { return shares_.of(stream).ownership; }),
          rows_(division_.rows_of(me_)), partials_(cluster.machine), copies_(count()), wholes_(count()) {}

    void run() {
        if (kernel().combine) partials_.plan(without_results(call_));
        plan_pieces();
        const bool interior_waits = bring_wholes();
        for (int i = 0; i < count(); ++i) {
            if (!division_.operand(i) || mode(i) == SPRAT_REDUCE) continue;
            if (division_.operand(i)->follows_rows)
                bring_rows(i);
            else if (writes(mode(i)))
                make_own_copy(i);
        }
        if (relays_chains()) receive_chains();
        for (Piece &piece : pieces_) {
            if (&piece != &pieces_.front() || !has_interior_ || interior_waits) exchange_.finish();
            launch(piece);
        }
        exchange_.finish();
        if (relays_chains()) send_chains();
        for (int i = 0; i < count(); ++i)
            if (division_.operand(i) && spans_domain(mode(i)) && writes(mode(i))) return_rows(i);
        exchange_.finish();
        for (int i = 0; i < count(); ++i)
            if (division_.operand(i) && mode(i) == SPRAT_SCATTER) merge_scatter(i);
        if (appends(kernel())) join_appends();
        if (kernel().combine) reduce();
    }

private:
    struct Piece {
        Rows rows;
        Frame frame;
        std::vector<Argument> arguments;
    };

    [[nodiscard]] const SpratKernel &kernel() const { return *call_.kernel; }
    [[nodiscard]] int count() const { return kernel().parameter_count; }
    [[nodiscard]] SpratMode mode(int index) const { return kernel().parameters[index].mode; }
    [[nodiscard]] int axis() const { return division_.cutting().axis; }

    void plan_pieces() {
        if (rows_.count() == 0) return;
        const Rows inner = kernel().flags & SPRAT_KERNEL_IRREGULAR ? Rows() : division_.interior(me_);
        has_interior_ = inner.count() > 0;
        for (const Rows rows : has_interior_
                                   ? std::array{inner, Rows{rows_.first, inner.first}, Rows{inner.last, rows_.last}}
                                   : std::array{rows_, Rows(), Rows()}) {
            if (rows.count() == 0) continue;
            Piece &piece = pieces_.emplace_back(
                Piece{rows,
                      {call_.extent, rows.first, division_.cutting().unit, kernel().combine ? &partials_ : nullptr},
                      call_.arguments});
            piece.frame.operands.resize(count());
            for (int i = 0; i < count(); ++i) {
                Argument &argument = piece.arguments[i];
                argument.last_use = false;
                if (mode(i) == SPRAT_REDUCE) argument = {};
                if (spans_domain(mode(i))) argument.layout.extent[axis()] = rows.count();
                if (kernel().parameters[i].element_size == 0) argument.stream = nullptr; // its shape is enough
            }
        }
    }

    /// Whether an earlier piece may overwrite what a later one reads of it.
    [[nodiscard]] bool is_endangered(int index) const {
        const View &read = division_.operand(index)->view;
        for (int other = 0; other < count() && pieces_.size() > 1; ++other) {
            const Argument &written = call_.arguments[other];
            if (other == index || written.stream != read.stream || !writes(mode(other)) || writes(mode(index)))
                continue;
            if (overlap(read.layout, written.layout) &&
                !(mode(index) == SPRAT_IN && same_elements(read.layout, written.layout)))
                return true;
        }
        return false;
    }

    /// `local` starts at position `first` of a gather's argument, or of the domain.
    void bind(Piece &piece, int index, View local, const Axes &first, std::optional<long> reach) const {
        local.layout.frame_before = {};
        local.layout.frame_extent = local.layout.extent;
        static_cast<View &>(piece.arguments[index]) = local;
        if (mode(index) == SPRAT_GATHER)
            piece.frame.operands[index].window = {call_.arguments[index].layout, division_.operand(index)->bounds,
                                                  first, reach};
    }

    Stream &temporary(int index, const Axes &extent) {
        const View &view = division_.operand(index)->view;
        return *temporaries_.emplace_back(shares_.temporary(*view.stream, extent, view.layout.rank));
    }

    // ---- Before the launches ----

    void bring_rows(int index) {
        const View &view = division_.operand(index)->view;
        for (Piece &piece : pieces_) place_rows(piece, index);
        if (!reads(mode(index))) return;
        const auto [near, far] = division_.need(index, rows_);
        for (const int other : division_.neighbours(index, me_)) {
            const Division::Need theirs = division_.need(index, division_.rows_of(other));
            exchange_.serve(view, theirs.near, other);
            exchange_.serve(view, theirs.far, other);
        }
        if (copies_[index].empty()) return;
        exchange_.fetch(view, near, copies_[index]);
        exchange_.fetch(view, far, copies_[index]);
    }

    void place_rows(Piece &piece, int index) {
        const Division::Operand &operand = *division_.operand(index);
        const auto [near, far] = division_.need(index, piece.rows);
        const Rows rows{near.first / operand.row_length, near.last / operand.row_length};
        const Box box = division_.cutting().part({.high = operand.view.layout.extent}, rows);
        Axes first = operand.bounds.low;
        first[axis()] += rows.first;
        // An idle lane might wrap to the other end, which another rank has.
        const bool wraps = mode(index) == SPRAT_GATHER && kernel().parameters[index].reach[axis()].wraps;
        const bool is_whole = near.count() == operand.view.layout.length();
        const bool nears_end = wraps && !is_whole && call_.rank == 1 && near.last == operand.view.layout.length();
        const std::optional<long> reach = wraps && is_whole ? std::nullopt : std::optional(operand.reach);
        if (!nears_end && division_.is_local(index, piece.rows, me_) &&
            (&piece == &pieces_.front() || !is_endangered(index))) {
            const View own = shares_.own(operand.view).view;
            return bind(piece, index, {own.stream, own.layout.part(box)}, first, reach);
        }
        // The rows from the other end go after the near ones, and the window ends after them.
        Axes extent = box.extent();
        extent[axis()] += far.count() / operand.row_length + (nears_end ? idle_lanes : 0);
        Stream &copy = temporary(index, extent);
        copies_[index].push_back(holding_in(copy, operand.view.layout, near));
        if (far.count() > 0) copies_[index].push_back(holding_in(copy, operand.view.layout, far, near.count()));
        const bool is_bent = far.count() > 0 || nears_end;
        bind(piece, index, whole_of(copy), first, is_bent ? std::nullopt : reach);
        if (is_bent) piece.frame.operands[index].window->bounds.high[axis()] = first[axis()] + extent[axis()];
    }

    /// Values come first, since they may say where gathers read. Returns whether anything has yet to come.
    bool bring_wholes() {
        Lookups lookups(cluster_, call_, division_);
        for (const bool is_gather : {false, true}) {
            for (int i = 0; i < count(); ++i) {
                if (!division_.operand(i) || division_.operand(i)->follows_rows || writes(mode(i))) continue;
                if ((mode(i) == SPRAT_GATHER) != is_gather) continue;
                const Lookups::Found found = lookups.bring(i, is_endangered(i));
                temporaries_.push_back(found.copy);
                for (Piece &piece : pieces_) bind(piece, i, found.view, found.first, std::nullopt);
            }
        }
        return exchange_.is_awaiting();
    }

    /// Of a scatter or an append.
    void make_own_copy(int index) {
        if (pieces_.empty()) return;
        const Layout &layout = division_.operand(index)->view.layout;
        Stream &copy =
            temporary(index, mode(index) == SPRAT_APPEND ? Axes{1, 1, 1, most_pushes(call_, rows_)} : layout.extent);
        wholes_[index] = {whole_of(copy), {0, product(copy.extent)}};
        if (mode(index) == SPRAT_SCATTER)
            shares_.fill(wholes_[index], neutral_element(kernel().parameters[index]).data());
        bind(pieces_.front(), index, wholes_[index].view, {}, std::nullopt);
    }

    /// A scan along the only dimension goes from rank to rank.
    [[nodiscard]] bool relays_chains() const {
        return call_.rank == 1 && !pieces_.empty() && (kernel().flags & SPRAT_KERNEL_ORDERED);
    }

    void receive_chains() {
        for (int i = 0; i < count(); ++i) {
            if (mode(i) != SPRAT_SCAN) continue;
            std::vector<unsigned long long> &chain =
                chains_.emplace_back(chain_words(kernel().parameters[i], call_.extent[last_axis]));
            pieces_.front().frame.operands[i].chain = chain;
            if (rows_.first > 0)
                cluster_.peers.receive(static_cast<int>(division_.ranks_with({rows_.first - 1, rows_.first}).first),
                                       std::as_writable_bytes(std::span(chain)));
        }
    }

    void send_chains() {
        if (rows_.last == division_.cutting().rows) return;
        for (const std::vector<unsigned long long> &chain : chains_) {
            const Bytes bytes = std::as_bytes(std::span(chain));
            cluster_.peers.send(static_cast<int>(division_.ranks_with({rows_.last, rows_.last + 1}).first),
                                {bytes.begin(), bytes.end()});
        }
    }

    void launch(Piece &piece) {
        Operation part = call_;
        part.arguments = piece.arguments;
        part.extent[axis()] = piece.rows.count();
        part.variants = 0; // they would not know where their rows lie
        part.is_part = true;
        part.appended = call_.appended ? &pushed_ : nullptr;
        if (kernel().combine || !(kernel().flags & SPRAT_KERNEL_POSITION_BLIND)) part.frame = &piece.frame;
        cluster_.run(part, &piece == &pieces_.front());
    }

    // ---- After them ----

    /// Those that were written in copies go to their owners.
    void return_rows(int index) {
        const View &view = division_.operand(index)->view;
        if (!copies_[index].empty()) exchange_.deliver(view, division_.need(index, rows_).near, copies_[index]);
        for (const int other : division_.neighbours(index, me_))
            exchange_.accept(view, division_.need(index, division_.rows_of(other)).near, other);
    }

    /// Each owner takes in the ranks' copies of its part, in their order.
    void merge_scatter(int index) {
        const Division::Operand &operand = *division_.operand(index);
        const Holding own = shares_.own(operand.view);
        const long bytes = own.range.count() * operand.view.stream->element_size;
        std::deque<Peers::Message> copies;
        for (int rank = 0; rank < cluster_.peers.size(); ++rank) {
            if (!pieces_.empty())
                exchange_.send(rank, operand.ownership.held(operand.view.layout, rank), {&wholes_[index], 1});
            if (bytes == 0 || division_.rows_of(rank).count() == 0) continue;
            Peers::Message &copy = copies.emplace_back(bytes);
            rank == me_ ? shares_.pack(wholes_[index], own.range, copy.data()) : cluster_.peers.receive(rank, copy);
        }
        exchange_.finish();
        Peers::Message merged(bytes);
        shares_.pack(own, own.range, merged.data());
        for (const Peers::Message &copy : copies)
            merge_copy(kernel().parameters[index], {merged.data(), {0, 0, 0, 1}}, copy.data(),
                       {1, 1, 1, own.range.count()});
        shares_.unpack(own, own.range, merged.data());
    }

    /// Each rank's values go behind those of the ranks before it.
    void join_appends() {
        const int index = append_index(kernel()), ranks = cluster_.peers.size();
        std::vector<long> ends(ranks + 1);
        ends[me_ + 1] = pushed_;
        cluster_.peers.gather(reinterpret_cast<std::byte *>(&ends[1]),
                              [](int rank) { return rank * long{sizeof(long)}; });
        std::partial_sum(ends.begin(), ends.end(), ends.begin());
        if (call_.appended) *call_.appended = ends.back();
        if (!division_.operand(index)) return;
        const View &view = division_.operand(index)->view;
        const auto landing = [&](int rank) { return common({ends[rank], ends[rank + 1]}, {0, view.layout.length()}); };
        if (landing(me_).count() > 0) {
            const Holding pushes = holding_in(*wholes_[index].view.stream, view.layout, landing(me_));
            exchange_.deliver(view, pushes.range, {&pushes, 1});
        }
        for (int rank = 0; rank < ranks; ++rank) exchange_.accept(view, landing(rank), rank);
        exchange_.finish();
    }

    /// Every rank gets all the tiles' results, and combines them as a single process would.
    void reduce() {
        for (int i = 0; i < count(); ++i)
            if (mode(i) == SPRAT_REDUCE)
                cluster_.peers.gather(partials_.place(i, division_.cutting(), {}).data, [&](int rank) {
                    return partials_.bytes_before(i, division_.cutting(), division_.cut(rank));
                });
        partials_.combine();
        for (int i = 0; i < count(); ++i) {
            const Argument &result = call_.arguments[i];
            if (mode(i) != SPRAT_REDUCE) continue;
            if (result.result) std::memcpy(result.result, partials_.values_of(i), kernel().parameters[i].element_size);
            if (result.has_data())
                shares_.unpack(shares_.own(result), {0, result.layout.length()}, partials_.values_of(i));
        }
    }

    const Cluster &cluster_;
    Shares &shares_;
    Exchange &exchange_;
    Operation &call_;
    int me_;
    Division division_;
    Rows rows_;
    Partials partials_;
    std::deque<Piece> pieces_; ///< the interior first
    bool has_interior_ = false;
    std::vector<std::vector<Holding>> copies_; ///< of each operand that follows the rows
    std::vector<Holding> wholes_;              ///< of a scatter or an append
    std::vector<LocalStream> temporaries_;
    std::deque<std::vector<unsigned long long>> chains_;
    long pushed_ = 0;
};

} // namespace

std::string_view why_undivided(const Operation &call) {
    constexpr long always_small = 4096;
    const SpratKernel &kernel = *call.kernel;
    if (is_task(kernel)) return "it is a task";
    if (kernel.flags & SPRAT_KERNEL_SORTS) return "it is a sort";
    if (kernel.flags & SPRAT_KERNEL_PRINTS) return "it prints";
    if (kernel.check_count > 0) return "it is built with --check";
    if (kernel.combine && ((kernel.flags & SPRAT_KERNEL_ORDERED) || appends(kernel)))
        return "it reduces, and also scans or appends";
    if (kernel.combine && call.rank == 1 && call.kept[last_axis]) return "its result keeps its only dimension";
    for (int i = 0; i < kernel.parameter_count; ++i) {
        if (kernel.parameters[i].mode != SPRAT_SCATTER) continue;
        if (kernel.parameters[i].accumulation.update == SPRAT_ANY_UPDATE) return "a scatter does more than accumulate";
        if (call.arguments[i].layout.length() > std::max(product(call.extent), always_small))
            return "a scatter is larger than the domain";
    }
    return {};
}

void run_own_rows(const Cluster &cluster, Operation &call) { OwnRows(cluster, call).run(); }

} // namespace sprat::runtime
