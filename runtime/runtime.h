#pragma once

#include "runtime/accounts/pipeline_log.h"
#include "runtime/calls/engine.h"
#include "runtime/calls/window.h"

namespace sprat::runtime {

class Distributor;
class Job;

/// The language's calls, for any thread. Each is checked at once and throws Error; none ends the process.
///
/// A call that may be queued takes its site, since it may fail later; the others take it for the report. `host_bytes`
/// is as in abi.h.
class Runtime {
public:
    /// `after_opening` is as for Machine. With a job, streams are divided among its ranks.
    Runtime(Settings settings, Hardware hardware, std::function<void()> after_opening = {}, Job *job = nullptr);
    ~Runtime();

    SpratStream make(Origin origin, SpratSite site, ElementType type, Numbers extents, void *borrowed = nullptr,
                     long host_bytes = SPRAT_SIZE_UNKNOWN);
    void leave(const SpratStream &declared);
    /// Ends the stream even if its data cannot be written back.
    void free(SpratSite site, const SpratStream &stream);

    [[nodiscard]] bool is_live(const SpratStream &stream) const { return streams_.find(unpack(stream)) != nullptr; }
    [[nodiscard]] SpratShape shape(const SpratStream &stream, const char *call) const;
    /// Throws unless those are its elements.
    void expect(const SpratStream &stream, ElementType type, const char *call) const;

    void read(const SpratStream &stream, const void *dense, long host_bytes, SpratSite site = {});
    void write(const SpratStream &stream, void *dense, long host_bytes, SpratSite site = {});
    void get(const SpratStream &stream, Numbers indices, void *value, SpratSite site = {});
    void set(const SpratStream &stream, Numbers indices, const void *value, SpratSite site = {});
    void fill(SpratSite site, const SpratStream &stream, const void *value);
    void copy(SpratSite site, const SpratStream &to, const SpratStream &from);

    [[nodiscard]] SpratStream view(const SpratStream &stream, Numbers ranges) const;
    [[nodiscard]] SpratStream slice(const SpratStream &stream, long index) const;
    [[nodiscard]] SpratStream reshape(const SpratStream &stream, Numbers extents) const;
    [[nodiscard]] long rank(const SpratStream &stream) const;
    [[nodiscard]] long extent(const SpratStream &stream, long dimension) const;
    [[nodiscard]] long length(const SpratStream &stream) const;

    /// Returns how many values the kernel appended.
    long call(SpratSite site, const SpratKernel &kernel, const SpratArgument *arguments);
    void sync();

    struct BatchedCall {
        SpratSite site;
        const SpratKernel *kernel; ///< one that `runs_abreast`
        const SpratArgument *arguments;
        std::optional<Error> failure;
    };
    /// Makes calls of several threads, in any order and in few launches, and returns how many.
    long call_together(std::span<BatchedCall *const> calls);
    /// Between these, the host waits only for the calls on the stream that it uses. In a program, a failure ends only
    /// its own call, so that earlier items can finish, and the second throws any that no item has met.
    void begin_pipeline();
    void end_pipeline();
    /// For a result that a call of `kernel` has left in a stream of one element.
    void get_result(const SpratStream &stream, void *value, const char *kernel, SpratSite site);
    [[nodiscard]] bool has_gpu() const { return machine_.size() > 1; }
    /// Nothing on a simulated machine, whose clock is not the host's.
    [[nodiscard]] std::optional<Seconds> real_time() const {
        return machine_.is_simulated() ? std::nullopt : std::optional(machine_.now());
    }
    PipelineLog &pipelines() { return pipelines_; }

    /// See Window.
    void contain_failures() {
        if (!distributor_) window_.contain_failures(); // other ranks would wait for the rest of a call that failed
    }
    /// Waits for earlier calls, and then lets `change` alter the policy or the objective.
    void change_settings(const std::function<void(Settings &)> &change);
    /// Waits for earlier calls, and reports on them.
    Report report_so_far();

    /// Finishes all calls and leaves the devices that exit handlers cannot use. Streams still work afterwards.
    void prepare_for_exit();
    /// Ends the run, and throws no Error. Call `sync` first to learn of a late one.
    Report finish();

    [[nodiscard]] const Settings &settings() const { return settings_; }

private:
    void submit(Operation::Kind kind, SpratSite site, const char *name, const auto &describe);
    Window::Turn turn_for(const Journal::Visit &visit, const SpratStream &stream);
    void with_data(const Journal::Visit &visit, const SpratStream &stream, const auto &work);

    long call_with_fetched_value(SpratSite site, const SpratKernel &kernel, const SpratArgument *arguments, int index);
    Report explained_report();

    Settings settings_;
    Machine machine_;
    StreamTable streams_;
    VariantArguments variant_arguments_; ///< for whichever thread is submitting
    std::vector<Operation> batched_;     ///< for the thread with the turn
    PipelineLog pipelines_;
    std::atomic<int> running_pipelines_ = 0;
    Engine engine_{settings_, machine_, streams_,
                   [this](const Operation &operation) { return window_.blame(operation); }};
    std::unique_ptr<Distributor> distributor_;
    Window window_;
};

} // namespace sprat::runtime
