// The functions of abi.h for pipelines.

#include "runtime/entries/attempt.h"

namespace {

using namespace sprat::runtime;

thread_local constinit Pipeline *described = nullptr;

Pipeline::Variables listed(int count, const SpratVariable *variables) {
    return {variables, static_cast<std::size_t>(count)};
}

void end_pipeline() {
    const KeepErrno keep;
    attempt({}, "pipeline", [](Runtime &runtime) { runtime.end_pipeline(); });
}

/// In a library's function each worker has a guard, and the first item to fail speaks for them all.
bool run_guarded(Pipeline &pipeline, void (*loop)(void *), void *captured) {
    std::optional<Failure> failure;
    pipeline.run([&] {
        Guard guard([] { Pipeline::worker()->fail(); }); // earlier items may still use what the header made
        if (!guard.run(loop, captured) && Pipeline::worker()->fail())
            failure = {outcome::status(), {}, outcome::message()};
    });
    if (failure) outcome::record(*failure);
    return !failure;
}

} // namespace

void own_sprat_pipeline_describe(SpratSite site, int count, const SpratStage *stages) {
    const KeepErrno keep;
    described = attempt(site, "pipeline", [&](Runtime &runtime) {
        auto pipeline = std::make_unique<Pipeline>(runtime, site, std::span(stages, static_cast<std::size_t>(count)));
        runtime.begin_pipeline();
        return pipeline.release();
    });
}

void own_sprat_pipeline_run(void (*loop)(void *), void *captured) {
    std::unique_ptr<Pipeline> pipeline(std::exchange(described, nullptr));
    if (!pipeline) return;
    Guard *guard = Guard::innermost();
    if (!guard) pipeline->run([&] { loop(captured); });
    const bool has_failed = guard && !run_guarded(*pipeline, loop, captured);
    pipeline.reset();
    end_pipeline();
    if (has_failed) guard->abandon();
}

int own_sprat_pipeline_is_first() { return Pipeline::worker()->is_first(); }

void own_sprat_pipeline_stage(int count, const SpratVariable *variables) {
    if (Pipeline::worker()->enter_stage(listed(count, variables))) return;
    if (Guard *guard = Guard::innermost()) guard->abandon();
    Pipeline::finish_earlier_items(); // one of which ends the process
}

int own_sprat_pipeline_next(int count, const SpratVariable *variables) {
    return Pipeline::worker()->take_next_item(listed(count, variables));
}

void own_sprat_pipeline_end() { Pipeline::worker()->end_input(); }
