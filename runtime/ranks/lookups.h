#pragma once

#include "runtime/ranks/divided_rows.h"
#include "runtime/ranks/regions.h"

namespace sprat::runtime {

/// Brings what a call only reads, and not row by row: values in streams, and gathers that may look anywhere. Each rank
/// fetches the regions that its rows can read. If those are most of the argument, it keeps a replica of all of it.
class Lookups {
public:
    /// Where this rank has it, once the exchange has finished.
    struct Found {
        View view;
        Axes first{}; ///< the position of the view's first element
        LocalStream copy;
    };

    Lookups(const Cluster &cluster, Operation &call, const Division &division)
        : cluster_(cluster), call_(call), division_(division), values_(call.arguments.size()) {}

    /// All ranks ask for the same, the values before the gathers. `must_copy` if the call overwrites it too soon.
    Found bring(int index, bool must_copy);

private:
    [[nodiscard]] std::optional<std::vector<Regions>> regions_of_ranks(int index) const;
    Found fetch_regions(const Division::Operand &operand, const std::vector<Regions> &regions, bool must_copy);
    Found replicate(const Division::Operand &operand, bool must_copy);
    [[nodiscard]] Share::Replica *replica_of(const View &view) const;

    const Cluster &cluster_;
    Operation &call_;
    const Division &division_;
    std::vector<Peers::Message> values_; ///< of those in streams that steer a gather
};

} // namespace sprat::runtime
