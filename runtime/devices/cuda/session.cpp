#include "runtime/devices/cuda/session.h"

#include "runtime/error.h"
#include "runtime/threads.h"

namespace sprat::runtime::cuda {
namespace {

// Being woken by the GPU keeps the whole machine idle for about 150 us, which costs as much energy as one core
// spinning for this long.
constexpr std::chrono::microseconds spin_limit{2000};

constexpr const char *finish_work = "finish the GPU's work";

} // namespace

Session::Session(const Driver &started, int ordinal) : driver(started) {
    driver.check(driver.device_get(&device_, ordinal), "find the GPU");
    driver.check(driver.device_attribute(&max_pitch_, attribute_max_pitch, device_), "query the GPU");
    driver.check(driver.context_retain(&context_, device_), "open the GPU");
    try {
        start();
    } catch (...) {
        end();
        throw;
    }
}

void Session::start() {
    const Current current(*this);
    queue_ = make_queue();
    all_done_ = make_event(event_blocking | event_untimed);
}

// The program's own CUDA code may share the context, so releasing it is not enough. Failures change nothing now.
void Session::end() {
    if (driver.context_push(context_) == success) {
        for (const Queue queue : queues_) driver.queue_wait(queue);
        for (const Event event : events_) driver.event_destroy(event);
        for (const Module module : modules_) driver.module_unload(module);
        for (void *memory : pinned_) driver.pinned_free(memory);
        for (const Queue queue : queues_) driver.queue_destroy(queue);
        Context popped = nullptr;
        driver.context_pop(&popped);
    }
    driver.context_release(device_);
}

Session::Current::Current(const Session &session) : driver_(session.driver) {
    driver_.check(driver_.context_push(session.context_), "use the GPU");
}

Session::Current::~Current() {
    Context popped = nullptr;
    driver_.context_pop(&popped);
}

bool Session::reach(const Session &other) {
    int can = 0;
    if (driver.device_reaches(&can, device_, other.device_) != success || !can) return false;
    const Result result = driver.context_reach(other.context_, 0);
    return result == success || result == peer_enabled;
}

Queue Session::make_queue() {
    Queue queue = nullptr;
    driver.check(driver.queue_create(&queue, queue_non_blocking), "make a CUDA stream");
    return queues_.emplace_back(queue);
}

Event Session::make_event(unsigned flags) {
    Event event = nullptr;
    driver.check(driver.event_create(&event, flags), "make a CUDA event");
    return events_.emplace_back(event);
}

Module Session::load_module(const void *image) {
    Module module = nullptr;
    const Result result = driver.module_load(&module, image);
    if (result == out_of_memory) throw OutOfMemory("cannot load its GPU code: out of memory", 0);
    driver.check(result, "load its GPU code");
    return modules_.emplace_back(module);
}

std::byte *Session::allocate_pinned(long bytes) {
    void *memory = nullptr;
    const Result result = driver.pinned_allocate(&memory, bytes, pinned_device_mapped);
    if (result == out_of_memory) return nullptr;
    driver.check(result, "pin host memory for the GPU");
    return static_cast<std::byte *>(pinned_.emplace_back(memory));
}

void Session::record(Event event, Queue queue) const { driver.check(driver.event_record(event, queue), finish_work); }

void Session::follow(Queue queue, Event event) const {
    driver.check(driver.queue_follow(queue, event, 0), finish_work);
}

bool Session::finished(Result query) const {
    if (query == not_ready) return false;
    driver.check(query, finish_work);
    return true;
}

bool Session::reached(Event event) const { return finished(driver.event_query(event)); }

void Session::wait_for(Event blocking_event) const {
    if (!spin_until(spin_limit, [&] { return reached(blocking_event); }))
        driver.check(driver.event_wait(blocking_event), finish_work);
}

void Session::wait(Queue queue) const {
    wait_unless(queue, [] { return false; });
}

void Session::wait_unless(Queue queue, const std::function<bool()> &enough) const {
    if (spin_until(spin_limit, [&] { return enough() || finished(driver.queue_query(queue)); })) return;
    record(all_done_, queue);
    driver.check(driver.event_wait(all_done_), finish_work);
}

} // namespace sprat::runtime::cuda
