#include "runtime/ranks/joint_report.h"

#include "runtime/text.h"

#include <unistd.h>

#include <cmath>
#include <cstring>
#include <map>
#include <set>
#include <utility>

namespace sprat::runtime {
namespace {

/// Writes values to a message, or reads them from one, so that one list of fields serves both ways.
class Wire {
public:
    Wire(Peers::Message &message, bool reads) : message_(message), reads_(reads) {}

    void operator()(auto &...values) { (pass(values), ...); }

private:
    template <class T>
        requires std::is_arithmetic_v<T>
    void pass(T &number) {
        if (!reads_) message_.resize(next_ + sizeof number);
        reads_ ? std::memcpy(&number, &message_[next_], sizeof number)
               : std::memcpy(&message_[next_], &number, sizeof number);
        next_ += sizeof number;
    }
    void pass(std::ranges::range auto &items) {
        std::size_t size = items.size();
        pass(size);
        items.resize(size);
        for (auto &item : items) pass(item);
    }
    void pass(Report::Device &one) {
        (*this)(one.name, one.opened, one.joules, one.energy_source, one.bytes_in, one.bytes_out, one.peak_bytes);
    }
    void pass(Report::Kernel::Use &one) { (*this)(one.device, one.calls, one.seconds); }
    void pass(Report::Kernel::Variant &one) { (*this)(one.name, one.uses); }
    void pass(Report::Kernel &one) { (*this)(one.name, one.file, one.line, one.uses, one.variants); }
    void pass(RankReport &one) {
        Report::Rank &rank = one.rank;
        (*this)(rank.node, rank.threads, rank.gpus, rank.peak_bytes, rank.messages, rank.bytes_sent, rank.collectives,
                rank.kernel_seconds, rank.waiting_seconds);
        (*this)(one.node, one.gpus, one.idle_watts, one.cpu_busy_watts);
        (*this)(one.report.seconds, one.report.joules, one.report.devices, one.report.kernels, one.report.notes,
                one.report.error);
    }

    Peers::Message &message_;
    bool reads_;
    std::size_t next_ = 0;
};

template <class T> T &find_or_add(std::vector<T> &items, const T &like, const auto &is_same) {
    const auto found = std::ranges::find_if(items, [&](const T &item) { return is_same(item, like); });
    return found != items.end() ? *found : items.emplace_back(like);
}

constexpr auto same_name = [](const auto &a, const auto &b) { return a.name == b.name; };

/// Ranks run their rows of a call at the same time, so each figure is that of the rank with the most.
void join_uses(std::vector<Report::Kernel::Use> &uses, const std::vector<Report::Kernel::Use> &more) {
    for (const Report::Kernel::Use &use : more) {
        Report::Kernel::Use &joint =
            find_or_add(uses, use, [](const auto &a, const auto &b) { return a.device == b.device; });
        joint.calls = std::max(joint.calls, use.calls);
        joint.seconds = std::max(joint.seconds, use.seconds);
    }
}

void join_kernels(Report &report, const Report &more) {
    for (const Report::Kernel &kernel : more.kernels) {
        Report::Kernel &joint = find_or_add(report.kernels, kernel, [](const auto &a, const auto &b) {
            return a.name == b.name && a.file == b.file && a.line == b.line;
        });
        join_uses(joint.uses, kernel.uses);
        for (const Report::Kernel::Variant &variant : kernel.variants)
            join_uses(find_or_add(joint.variants, variant, same_name).uses, variant.uses);
    }
}

/// Every processor idles for the whole run. Ranks add to that on a CPU, but a meter sees all of them at once.
void join_energy(Report &report, std::span<const RankReport> ranks) {
    struct Processor {
        double idle_watts = 0, most_watts = 0, added = 0;
    };
    std::map<std::pair<std::string, std::uint64_t>, Processor> processors;
    std::map<std::uint64_t, double> base_watts;
    for (const RankReport &rank : ranks) {
        double rest = rank.report.joules;
        for (std::size_t index = 0; index < rank.report.devices.size(); ++index) {
            const Report::Device &device = rank.report.devices[index];
            Processor &processor = processors[{device.name, index == 0 ? rank.node : rank.gpus}];
            const bool adds_up = index == 0 && device.energy_source != "rapl";
            const double added = device.joules - rank.idle_watts[index] * rank.report.seconds;
            const bool is_first = processor.most_watts == 0;
            processor = {rank.idle_watts[index], adds_up ? rank.cpu_busy_watts : INFINITY,
                         adds_up                                                   ? processor.added + added
                         : is_first || std::abs(added) > std::abs(processor.added) ? added
                                                                                   : processor.added};
            rest -= device.joules;
        }
        if (rank.report.seconds > 0) base_watts[rank.node] = rest / rank.report.seconds;
    }
    report.joules = 0;
    for (const auto &[node, watts] : base_watts) report.joules += watts * report.seconds;
    for (const auto &[which, processor] : processors) {
        const double joules =
            std::fmin(processor.idle_watts * report.seconds + processor.added, processor.most_watts * report.seconds);
        find_or_add(report.devices, {which.first}, same_name).joules += joules;
        report.joules += joules;
    }
}

void join_notes(Report &report, std::span<const RankReport> ranks) {
    constexpr std::size_t most_notes = 200;
    report.notes.clear();
    std::set<std::string_view> seen;
    for (const RankReport &rank : ranks) {
        for (const std::string &note : rank.report.notes) {
            if (seen.size() == most_notes || !seen.insert(note).second) continue;
            const auto count = std::ranges::count_if(
                ranks, [&](const RankReport &other) { return std::ranges::count(other.report.notes, note) > 0; });
            const std::string others = count > 1 ? " and " + counted(count - 1, "other", "others") : "";
            report.notes.push_back(
                count == std::ssize(ranks) ? note : text("rank ", &rank - ranks.data(), others, ": ", note));
        }
    }
    report.notes.emplace_back(
        "switches, models, predictions, movements, energy by cause and the timeline are rank 0's alone");
}

} // namespace

void join_reports(Report &report, std::span<const RankReport> ranks) {
    for (Report::Device &device : report.devices) device = {device.name, false, 0, device.energy_source};
    for (const RankReport &rank : ranks) {
        report.seconds = std::max(report.seconds, rank.report.seconds);
        report.ranks.push_back(rank.rank);
        if (report.error.empty()) report.error = rank.report.error;
        join_kernels(report, rank.report);
        for (const Report::Device &device : rank.report.devices) {
            Report::Device &joint =
                find_or_add(report.devices, {device.name, false, 0, device.energy_source}, same_name);
            if (device.opened && !std::exchange(joint.opened, true)) joint.energy_source = device.energy_source;
            joint.bytes_in += device.bytes_in;
            joint.bytes_out += device.bytes_out;
            joint.peak_bytes = std::max(joint.peak_bytes, device.peak_bytes);
        }
    }
    join_energy(report, ranks);
    join_notes(report, ranks);
}

void gather_report(Job &job, Report &report, const Settings *settings) {
    Peers &peers = job.peers();
    std::array<char, 256> node{};
    gethostname(node.data(), node.size() - 1);
    const Peers::Tally &tally = peers.tally();
    RankReport own{{.seconds = report.seconds,
                    .joules = report.joules,
                    .devices = report.devices,
                    .kernels = report.kernels,
                    .notes = report.notes,
                    .error = report.error},
                   {.node = node.data(),
                    .messages = tally.messages,
                    .bytes_sent = tally.bytes,
                    .collectives = tally.collectives,
                    .waiting_seconds = tally.waiting.count()},
                   job.seat(peers.rank()).node,
                   job.seat(peers.rank()).gpus};
    for (int index = 0; settings && index < std::ssize(report.devices); ++index) {
        const energy::Figures &figures = settings->profile.figures;
        own.idle_watts.push_back((index == 0 ? figures.cpu.idle : figures.gpu(index - 1).idle).value.value());
        own.cpu_busy_watts = figures.cpu.busy.value.value();
        own.rank.threads = settings->threads;
        own.rank.peak_bytes = std::max(own.rank.peak_bytes, report.devices[index].peak_bytes);
        if (index > 0 && report.devices[index].opened) own.rank.gpus.push_back(report.devices[index].name);
    }
    for (const Report::Kernel &kernel : report.kernels)
        for (const Report::Kernel::Use &use : kernel.uses) own.rank.kernel_seconds += use.seconds;

    Peers::Message message;
    Wire(message, false)(own);
    std::vector<Peers::Message> messages = peers.gather(message);
    if (peers.rank() > 0) return;
    std::vector<RankReport> ranks(messages.size());
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) Wire(messages[rank], true)(ranks[rank]);
    join_reports(report, ranks);
}

} // namespace sprat::runtime
