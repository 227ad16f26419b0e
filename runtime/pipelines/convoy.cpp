#include "runtime/pipelines/convoy.h"

#include "runtime/at_scope_end.h"
#include "runtime/failure.h"
#include "runtime/race_detector.h"

namespace sprat::runtime {

Seconds Convoy::call(Runtime::BatchedCall call) {
    constexpr std::chrono::milliseconds stall{1};
    const auto arrival = std::chrono::steady_clock::now();
    std::unique_lock lock(mutex_);
    if (!forming_) forming_ = std::make_shared<Batch>();
    const std::shared_ptr<Batch> batch = forming_;
    batch->calls.push_back(&call);
    const long count = std::ssize(batch->calls);

    // The last to come makes them all.
    if (count < expected_) {
        lock.unlock();
        batch->is_made.sleep_while(0, stall);
        lock.lock();
    }
    const bool is_last = forming_ == batch && std::ssize(batch->calls) == count;
    if (is_last) forming_.reset();
    lock.unlock();
    if (is_last) {
        const AtScopeEnd release([&] {
            race_detector::hand_over(batch->is_made);
            batch->is_made = 1;
            batch->is_made.wake();
        });
        if (count < expected_) expected_ = count;
        batch->sent = std::chrono::steady_clock::now();
        try {
            launches_ += runtime_.call_together(batch->calls);
        } catch (const std::exception &) {
            const Failure failure = current_failure({});
            for (Runtime::BatchedCall *each : batch->calls)
                each->failure = Error(failure.message, failure.site, failure.status);
        }
        calls_ += count;
    }
    while (batch->is_made == 0) batch->is_made.sleep_while(0, std::chrono::seconds(1));
    race_detector::take_over(batch->is_made);
    if (call.failure) throw Error(*call.failure);
    return Seconds(std::chrono::duration<double>(batch->sent - arrival).count());
}

void Convoy::count(PipelineTally::Stage &stage) const {
    stage.batched_calls = calls_;
    stage.launches = launches_;
}

} // namespace sprat::runtime
