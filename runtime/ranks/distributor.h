#pragma once

#include "runtime/ranks/divided_rows.h"
#include "runtime/ranks/job.h"

#include <set>

namespace sprat::runtime {

/// Stands between the window and the engine when there are several ranks. It makes of each operation on the program's
/// streams some messages, and some operations on this rank's shares. Only the thread with the turn uses it.
class Distributor {
public:
    Distributor(Job &job, Engine &engine, Machine &machine, StreamTable &streams);

    void execute(Operation &operation);

    // As Engine's.
    void read(const View &view, const void *dense, SpratSite site);
    void write(const View &view, void *dense, SpratSite site);
    void get(Stream &stream, long offset, void *value, SpratSite site);
    void set(Stream &stream, long offset, const void *value, SpratSite site);
    void write_back(Stream &stream, SpratSite site);
    void wait();

    /// Counts each of the program's calls once, and says which were not divided.
    void amend(Report &report) const;

private:
    void step(Step described, const auto &work);
    Step describe(const char *call, SpratSite site, const View &view);
    Step describe(Operation &operation);
    void call(Operation &call);
    void store_identities(const Operation &call);
    void copy(const View &to, const View &from);
    void run_locally(Operation &call, bool is_first);
    void gather(const View &view, std::byte *dense);

    Job &job_;
    Peers &peers_;
    Engine &engine_;
    Shares shares_;
    Exchange exchange_{shares_, peers_};
    Cluster cluster_;
    const KernelRecord *latest_record_ = nullptr;
    std::unordered_map<const KernelRecord *, std::vector<long>> later_pieces_; ///< on each device
    std::map<std::pair<std::string_view, std::string_view>, long> undivided_;  ///< calls, by kernel and reason
    std::set<std::string_view> without_variants_;
};

} // namespace sprat::runtime
