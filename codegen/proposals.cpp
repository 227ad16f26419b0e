#include "codegen/proposals.h"

#include <algorithm>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <set>
#include <utility>

namespace sprat::codegen {
namespace {

constexpr std::size_t most_parts = 12;
constexpr std::size_t most_fusions = 16; // each takes as long to compile as any other kernel
constexpr std::size_t most_remarks = 40; // on one kernel

using Parts = std::span<const ir::Part>;

bool share_a_stream(Parts earlier, Parts later) {
    std::set<int> streams;
    for (const ir::Part &part : earlier)
        for (const ir::CallSite::Argument &argument : part.call->arguments)
            if (argument.stream) streams.insert(*argument.stream);
    const auto is_shared = [&](const ir::CallSite::Argument &one) {
        return one.stream && streams.contains(*one.stream);
    };
    return std::ranges::any_of(
        later, [&](const ir::Part &part) { return std::ranges::any_of(part.call->arguments, is_shared); });
}

/// Whether the next call after this one, which is alone in its sequence, might be another sweep over its result.
bool may_feed_itself(const ir::Kernel &kernel, const ir::CallSite &call) {
    for (std::size_t reader = 0; reader < call.arguments.size(); ++reader) {
        const ir::CallSite::Argument &read = call.arguments[reader];
        if (kernel.parameters[reader].mode != ir::Mode::Gather) continue;
        if (!read.is_fixed || std::ranges::count(call.arguments, read.stream, &ir::CallSite::Argument::stream) > 1)
            return true;
    }
    return false;
}

class Proposer {
public:
    explicit Proposer(Plan &plan) : plan_(plan) {
        for (std::size_t i = 0; i < plan.kernels.size(); ++i)
            if (!plan.kernels[i].is_combine) indices_[plan.kernels[i].written.name] = i;
    }

    void fuse(const ir::Sequence &sequence) {
        std::vector<ir::Part> parts;
        for (const ir::CallSite &call : sequence) {
            const auto index = indices_.find(call.kernel);
            const ir::Part next{index == indices_.end() ? nullptr : &plan_.kernels[index->second].written, &call};
            if (const std::optional<std::string> obstacle = parts.empty() ? std::nullopt : obstacle_to(parts, next)) {
                remark(*parts.back().call, fmt::format("not fused with {}: {}", call.kernel, *obstacle), true);
                fuse_whole_and_pieces(std::exchange(parts, {}));
            }
            if (next.kernel) parts.push_back(next);
        }
        fuse_whole_and_pieces(parts);
    }

    void repeat_stencils(const std::vector<ir::Sequence> &sequences) {
        for (std::size_t index = 0, count = plan_.kernels.size(); index < count; ++index) {
            const KernelPlan &stencil = plan_.kernels[index];
            if (!is_written_by_user(index) || stencil.is_bulky() || !ir::is_stencil(stencil.written)) continue;
            const bool repeats = may_repeat(stencil.written, sequences);
            std::variant<PassPlan, std::string> pass = "no call here repeats it";
            if (repeats) pass = plan_pass(stencil.written, stencil.ranks.domain);
            if (auto *planned = std::get_if<PassPlan>(&pass))
                add_pass(index, std::move(*planned));
            else
                plan_.remarks[index].push_back(
                    {"one sweep for each pass on a GPU: " + std::get<std::string>(pass), repeats});
        }
    }

private:
    bool is_written_by_user(std::size_t index) const {
        const auto found = indices_.find(plan_.kernels[index].written.name);
        return found != indices_.end() && found->second == index;
    }

    std::size_t index_of(const ir::Part &part) const { return indices_.at(part.call->kernel); }

    void remark(const ir::CallSite &call, const std::string &text, bool is_refusal) {
        std::vector<Remark> &remarks = plan_.remarks[indices_.at(call.kernel)];
        if (remarks.size() < most_remarks)
            remarks.push_back({fmt::format("line {}: {}", call.location.line, text), is_refusal});
        else if (remarks.size() == most_remarks)
            remarks.push_back({"its later calls are not listed"});
    }

    std::optional<std::string> obstacle_to(Parts parts, const ir::Part &next) const {
        if (!next.kernel) return "it is defined in another file";
        if (auto obstacle = ir::obstacle_to_fusion(parts, next)) return obstacle;
        if (parts.size() == most_parts) return fmt::format("at most {} calls are fused", most_parts);
        return loss(plan_.kernels[index_of(parts.front())], plan_.kernels[index_of(next)]);
    }

    static std::optional<std::string> loss(const KernelPlan &one, const KernelPlan &other) {
        if (one.is_bulky() || other.is_bulky()) return "together they would be too long";
        if (one.vectors.empty() != other.vectors.empty()) return "together they would not be vectorised";
        if (one.gpu_obstacle.has_value() != other.gpu_obstacle.has_value())
            return "together they could not run on a GPU";
        return std::nullopt;
    }

    /// Calls that share no stream may well have different domains, and then only the pieces are of use.
    void fuse_whole_and_pieces(Parts parts) {
        add_fusion(parts);
        std::size_t first = 0;
        for (std::size_t cut = 1; cut < parts.size(); ++cut) {
            if (share_a_stream(parts.first(cut), parts.subspan(cut))) continue;
            add_fusion(parts.subspan(first, cut - first));
            first = cut;
        }
        if (first > 0) add_fusion(parts.subspan(first));
    }

    void add_fusion(Parts parts) {
        if (parts.size() < 2) return;
        ir::Fusion fusion = ir::fuse(parts);
        Proposal proposal{.links = std::move(fusion.links)};
        std::vector<std::string_view> names;
        for (const ir::Part &part : parts) {
            proposal.parts.push_back(index_of(part));
            names.push_back(part.call->kernel);
        }
        const std::optional<std::string> obstacle = build(std::move(proposal), std::move(fusion.kernel));
        std::string text =
            fmt::format("{}fused with {}", obstacle ? "not " : "", fmt::join(names.begin() + 1, names.end(), ", "));
        if (obstacle)
            text += ": " + *obstacle;
        else if (!fusion.temporaries.empty())
            text +=
                fmt::format("; {} never stored", fusion.temporaries.size() == 1
                                                     ? "1 temporary is"
                                                     : fmt::format("{} temporaries are", fusion.temporaries.size()));
        remark(*parts.front().call, text, obstacle.has_value());
    }

    std::optional<std::string> build(Proposal proposal, ir::Kernel fused) {
        const auto is_same = [&](const Proposal &other) {
            return other.parts == proposal.parts && other.links == proposal.links;
        };
        if (std::ranges::any_of(plan_.proposals, is_same)) return std::nullopt;
        if (plan_.proposals.size() == most_fusions)
            return fmt::format("one file has at most {} fused kernels", most_fusions);
        KernelPlan planned = plan_kernel(std::move(fused), plan_.options);
        if (auto obstacle = loss(plan_.kernels[proposal.parts.front()], planned)) return obstacle;
        proposal.kernel = plan_.add(std::move(planned));
        plan_.proposals.push_back(std::move(proposal));
        return std::nullopt;
    }

    static bool may_repeat(const ir::Kernel &kernel, const std::vector<ir::Sequence> &sequences) {
        bool is_called = false;
        for (const ir::Sequence &calls : sequences) {
            for (std::size_t i = 0; i < calls.size(); ++i) {
                if (calls[i].kernel != kernel.name) continue;
                is_called = true;
                if (calls.size() == 1 ? may_feed_itself(kernel, calls[i]) : i > 0 && calls[i - 1].kernel == kernel.name)
                    return true;
            }
        }
        return !is_called && !kernel.is_static; // its callers are in other files
    }

    void add_pass(std::size_t stencil, PassPlan pass) {
        plan_.remarks[stencil].push_back({fmt::format("up to {} sweeps for each pass on a GPU", pass.most_sweeps)});
        KernelPlan kernel{.written = pass.pass.interface, .scalar = pass.pass.body};
        kernel.ranks = ir::allowed_ranks(kernel.written);
        kernel.gpu_obstacle = plan_.kernels[stencil].gpu_obstacle;
        plan_.proposals.push_back(
            {.kernel = plan_.add(std::move(kernel)), .parts = {stencil}, .pass = std::move(pass)});
    }

    Plan &plan_;
    std::map<std::string, std::size_t> indices_; ///< Of the user's kernels
};

} // namespace

void propose(const std::vector<ir::Sequence> &sequences, Plan &plan) {
    Proposer proposer(plan);
    for (const ir::Sequence &sequence : sequences) proposer.fuse(sequence);
    proposer.repeat_stencils(sequences);
}

} // namespace sprat::codegen
