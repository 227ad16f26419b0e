#include "runtime/ranks/job.h"

#include "energy/text.h"
#include "runtime/devices/cpu/limits.h"
#include "runtime/last_thread.h"
#include "runtime/placement/cache.h"
#include "runtime/text.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace sprat::runtime {
namespace {

const SpratNetwork *started_network = nullptr;
Job *running_job = nullptr;
pid_t job_process = 0;

std::string_view setting(const char *name) {
    const char *value = std::getenv(name);
    return value ? energy::trimmed(value) : "";
}

/// Started by hand, MPI would take half a second to make a job of one rank.
bool has_launcher() {
    constexpr std::array<std::string_view, 8> marks{"OMPI_COMM_", "PMI",   "SLURM_STEP", "MPI_LOCALRANKID",
                                                    "MV2_COMM_",  "PALS_", "ALPS_",      "FLUX_TASK"};
    for (char **entry = environ; entry && *entry; ++entry)
        if (std::ranges::any_of(marks,
                                [&](std::string_view mark) { return std::string_view(*entry).starts_with(mark); }))
            return true;
    return false;
}

Job::Seat own_seat() {
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    // Containers on one machine have names of their own, but one kernel.
    const std::string boot = read_small_file("/proc/sys/kernel/random/boot_id");
    Key key = Key().add(boot.empty() ? name.data() : boot);
    Job::Seat seat{key.value(), key.add(setting("CUDA_VISIBLE_DEVICES")).add(setting("SPRAT_OPENCL")).value()};
    if (sched_getaffinity(0, sizeof seat.cores, reinterpret_cast<cpu_set_t *>(seat.cores.data())) != 0)
        seat.cores.fill(~0UL);
    seat.wants_report = !setting("SPRAT_REPORT").empty() || !setting("SPRAT_TRACE").empty();
    return seat;
}

} // namespace

int threads_for(std::span<const Job::Seat> seats, int rank) {
    const auto may_use = [](const Job::Seat &seat, int core) { return seat.cores[core / 64] >> core % 64 & 1; };
    double cores = 0;
    for (int core = 0; core < most_threads; ++core) {
        if (!may_use(seats[rank], core)) continue;
        const auto shares_it = [&](const Job::Seat &other) {
            return other.node == seats[rank].node && may_use(other, core);
        };
        cores += 1 / static_cast<double>(std::ranges::count_if(seats, shares_it));
    }
    return std::max(static_cast<int>(cores + 1e-6), 1);
}

bool takes_gpu(int gpu, int gpus, int place, int ranks, bool must_have) {
    return gpus >= ranks ? gpu % ranks == place : gpu == (must_have ? place % gpus : place);
}

Job::Job(const SpratNetwork &network, int rank, int ranks) : peers_(network, rank, ranks), seats_(ranks) {
    seats_[rank] = own_seat();
    peers_.gather(reinterpret_cast<std::byte *>(seats_.data()), [](int other) { return other * long{sizeof(Seat)}; });
    peers_.clear_tally();
}

void Job::start(const SpratNetwork &network) {
    if (!has_launcher()) return;
    const last_thread::StartingDriver starting;
    int rank = 0, ranks = 1;
    if (const char *problem = network.start(&rank, &ranks)) {
        std::fprintf(stderr, "sprat: error: %s\n", problem);
        _exit(1);
    }
    started_network = &network;
    job_process = getpid();
    if (ranks > 1) running_job = new Job(network, rank, ranks);
    if (rank == 0) return;
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    close(nowhere);
}

Job *Job::current() { return running_job && getpid() == job_process ? running_job : nullptr; }

void Job::finish() {
    if (!started_network || getpid() != job_process) return;
    running_job ? running_job->peers_.finish() : started_network->finish();
    started_network = nullptr;
}

void Job::adjust(Settings &settings) const {
    const int rank = peers_.rank();
    settings.rank = rank;
    settings.ranks = peers_.size();
    if (setting("SPRAT_THREADS").empty()) {
        // Fewer threads than cores are allowed only by a cgroup's quota, which the node's ranks most likely share.
        const auto neighbours = static_cast<int>(std::ranges::count(seats_, seats_[rank].node, &Seat::node));
        const bool has_quota = settings.threads < threads_for({&seats_[rank], 1}, 0);
        settings.threads =
            std::min(threads_for(seats_, rank), std::max(settings.threads / (has_quota ? neighbours : 1), 1));
    }
    settings.feeds_report = seats_[0].wants_report;
    if (rank == 0) return;
    settings.report_path.clear();
    settings.trace_path.clear();
    settings.report_table = false;
}

void Job::divide_gpus(Hardware &hardware, const Settings &settings) const {
    const std::span<const Seat> before = std::span(seats_).first(peers_.rank());
    const auto count = [&](std::span<const Seat> seats) {
        return static_cast<int>(std::ranges::count(seats, seats_[before.size()].gpus, &Seat::gpus));
    };
    const int gpus = static_cast<int>(hardware.devices.size()) - 1;
    for (int gpu = 0; gpu < gpus; ++gpu)
        if (!takes_gpu(gpu, gpus, count(before), count(seats_), settings.policy == energy::Policy::Gpu))
            hardware.other_ranks_gpus.push_back(gpu + 1);
}

void Job::end(const std::string *error) {
    Step step("exit", {}, {}, 0);
    step.add(0); // no kernel's name gives this
    step.kind = error ? Step::Kind::Failure : Step::Kind::End;
    step.status = error ? 1 : status_ & 0xff;
    if (error && is_broken_) peers_.abandon(*error, 1);
    peers_.begin(step);
    const std::string_view own = error ? *error : std::string_view();
    const auto *first = reinterpret_cast<const std::byte *>(own.data());
    const std::vector<Peers::Message> errors = peers_.gather({first, first + own.size()});
    const int rank = peers_.rank();
    if (error && rank > 0 && std::ranges::find(errors, errors[rank]) == errors.begin() + rank)
        std::fprintf(stderr, "%s (on rank %d)\n", error->c_str(), rank);
}

} // namespace sprat::runtime
