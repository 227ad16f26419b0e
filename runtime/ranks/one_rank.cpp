#include "runtime/ranks/one_rank.h"

namespace sprat::runtime {
namespace {

bool runs_on_any_cpu(const Operation &call) {
    if (!is_task(*call.kernel)) return true;
    int bit = 0;
    for (const SpratVariant *variant = *call.kernel->variants; variant; variant = variant->next, ++bit)
        if (!variant->is_cuda && (call.variants >> bit & 1)) return true;
    return false;
}

/// The owner of the first element that it writes, so that tasks on different tiles run on different ranks. Rank 0 is
/// the one that prints, and the likeliest to have a GPU.
int rank_for(const Cluster &cluster, const Operation &call) {
    if ((call.kernel->flags & SPRAT_KERNEL_PRINTS) || !runs_on_any_cpu(call)) return 0;
    for (int i = 0; i < call.kernel->parameter_count; ++i)
        if (const Argument &argument = call.arguments[i];
            writes(call.kernel->parameters[i].mode) && argument.has_data())
            return static_cast<int>(
                cluster.shares.of(*argument.stream).ownership.holders(argument.layout, {0, 1}).first);
    return 0;
}

} // namespace

void run_on_one_rank(const Cluster &cluster, Operation &call) {
    const std::span<const SpratParameter> parameters = parameters_of(*call.kernel);
    const int runner = rank_for(cluster, call);
    const bool is_runner = runner == cluster.peers.rank();
    Operation local = call;
    std::vector<LocalStream> temporaries;
    std::vector<std::vector<Holding>> copies(parameters.size());
    const auto has_data = [&](int i) { return parameters[i].element_size > 0 && call.arguments[i].has_data(); };

    for (int i = 0; i < std::ssize(parameters); ++i) {
        if (!has_data(i)) continue;
        const Argument &argument = call.arguments[i];
        const Box bounds = addressed(call, i);
        const View view{argument.stream, argument.layout.part(bounds)};
        const Range all{0, bounds.volume()};
        if (!is_runner) {
            if (reads(parameters[i].mode)) cluster.exchange.serve(view, all, runner);
        } else if (covers(cluster.shares.own(view).range, all)) {
            local.arguments[i] = {cluster.shares.own(argument).view};
        } else {
            Stream &copy =
                *temporaries.emplace_back(cluster.shares.temporary(*view.stream, view.layout.extent, view.layout.rank));
            copies[i] = {holding_in(copy, view.layout, all)};
            if (reads(parameters[i].mode)) cluster.exchange.fetch(view, all, copies[i]);
            Axes start = bounds.low;
            for (long &position : start) position = -position;
            local.arguments[i] = {{&copy, whole_of(copy).layout.part(Box::at(start, argument.layout.extent))}};
        }
    }
    cluster.exchange.finish();
    local.is_part = true;
    if (is_runner) cluster.run(local, true);

    for (int i = 0; i < std::ssize(parameters); ++i) {
        if (!has_data(i) || !writes(parameters[i].mode)) continue;
        const Range all{0, call.arguments[i].layout.length()};
        if (!copies[i].empty()) cluster.exchange.deliver(call.arguments[i], all, copies[i]);
        cluster.exchange.accept(call.arguments[i], all, runner);
    }
    cluster.exchange.finish();
    for (int i = 0; i < std::ssize(parameters); ++i)
        if (void *result = call.arguments[i].result)
            cluster.peers.share(
                {static_cast<std::byte *>(result), static_cast<std::size_t>(parameters[i].element_size)}, runner);
    if (call.appended) cluster.peers.share(std::as_writable_bytes(std::span(call.appended, 1)), runner);
}

} // namespace sprat::runtime
