#include "runtime/process.h"

#include "runtime/failure.h"
#include "runtime/last_thread.h"
#include "runtime/ranks/joint_report.h"

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>

extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char sprat_in_library;

namespace sprat::runtime::process {

std::atomic<Runtime *> running = nullptr;

namespace {

// None of this is ever destroyed: other threads and exit handlers may use streams to the last moment.
std::mutex start_mutex;
std::atomic<bool> forked = false, has_callers = false;
std::atomic<const ReportFile *> report_file = nullptr, trace_file = nullptr;
std::atomic<const std::string *> first_error = nullptr;
std::atomic<bool> past_exit_handlers = false;
thread_local bool stopping = false;

std::string current_error_line(SpratSite site) {
    const Failure failure = current_failure(site);
    if (failure.status == SPRAT_INVALID_SETTING || failure.site.sprat_line > 0) return failure.line();
    return "sprat: error: " + failure.message;
}

/// Returns whether it is the run's first error. A queued call's error is thrown again and again, but printed once.
bool print_error(const std::string &line) {
    const std::string *first = nullptr;
    auto kept = std::make_unique<const std::string>(line);
    const bool is_first = first_error.compare_exchange_strong(first, kept.get());
    if (is_first) static_cast<void>(kept.release());
    Job *job = Job::current();
    if (job) job->peers().note_failure(line);
    if (job && job->peers().rank() > 0) return is_first; // most likely rank 0 has the same, and its end will tell
    if (is_first || (*first != line && stopping)) {
        std::fflush(stdout);
        std::fprintf(stderr, "%s\n", line.c_str());
    }
    return is_first;
}

void open_files(const Settings &settings) {
    if (!settings.report_path.empty() && !report_file) report_file = new ReportFile(settings.report_path);
    if (settings.trace_path.empty() || trace_file) return;
    auto file = std::make_unique<const ReportFile>(settings.trace_path, "SPRAT_TRACE");
    if (report_file && file->collides_with(*report_file))
        throw energy::SettingError("SPRAT_TRACE: error: SPRAT_REPORT names the same file; give each its own");
    trace_file = file.release();
}

void write_files(const Report &report) {
    if (const ReportFile *file = report_file) file->write(to_json(report));
    if (const ReportFile *file = trace_file) file->write(to_trace(report));
}

/// `runtime` is null on a rank where it never started.
void write_report(Runtime *runtime) {
    const DefaultFloatingPoint environment;
    Report report = runtime ? runtime->finish() : Report();
    if (const std::string *error = first_error) report.error = *error;
    if (Job *job = Job::current(); job && job->seat(0).wants_report)
        gather_report(*job, report, runtime ? &runtime->settings() : nullptr);
    if (!runtime) return;
    std::fflush(stdout);
    if (runtime->settings().report_table) std::fputs(to_table(report).c_str(), stderr);
    write_files(report);
}

/// From inside a call, a rank cannot pass its error on. If rank 0 has the same one, it ends the job meanwhile.
void tell_error_alone(Job *job) {
    const std::string *error = first_error;
    if (!error || !job || job->peers().rank() == 0) return;
    sleep(1);
    std::fprintf(stderr, "%s (on rank %d)\n", error->c_str(), job->peers().rank());
}

/// Runs after the program's exit handlers and its own destructors, which may use streams.
[[gnu::destructor(101)]] void finish() {
    Runtime *runtime = running;
    Job *job = Job::current();
    if (InCall::active || InVariant::active) return tell_error_alone(job);
    if (!runtime && !job) return Job::finish();
    past_exit_handlers = true;
    bool failed_late = false;
    const auto attempt = [&](const auto &step) {
        try {
            step();
        } catch (const std::exception &) {
            print_error(current_error_line({}));
            failed_late = true;
        }
    };
    if (runtime) attempt([&] { runtime->prepare_for_exit(); });
    if (job) job->end(first_error);
    if (runtime ? runtime->settings().reports_at_exit() : job->seat(0).wants_report)
        attempt([&] { write_report(runtime); });
    Job::finish();
    if (is_guest() || (!failed_late && (stopping || !first_error))) return; // else this exit has the wrong status
    std::fflush(nullptr);
    _exit(1);
}

/// The report of a run that could not start.
void report_failure(const Settings &settings, const std::string &message) {
    write_files({.policy = std::string(name(settings.policy)),
                 .objective = std::string(name(settings.objective)),
                 .profile = settings.profile.path,
                 .simulated = settings.profile.simulation.has_value(),
                 .error = message});
}

void forget_in_child() {
    if (!running && std::unique_lock(start_mutex, std::try_to_lock)) return; // every start has failed
    forked = true;
    running = nullptr;
}

void after_loading_driver() {
    std::atexit(prepare_for_exit); // exit handlers run newest first, so this comes before the driver's
    last_thread::note_driver_loaded();
}

void refuse_forked_child(const char *call) {
    if (forked) fail(call, ": streams cannot be used in a child that was forked after the first stream was made");
}

Runtime &start_with(const std::function<void(Settings &)> &change) {
    const DefaultFloatingPoint environment;
    Settings settings = read_settings();
    settings.has_callers = has_callers;
    Job *job = Job::current();
    if (job) job->adjust(settings);
    change(settings);
    open_files(settings);
    [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, forget_in_child);
    try {
        Hardware hardware = find_hardware(settings);
        if (job) job->divide_gpus(hardware, settings);
        auto *const started = new Runtime(settings, std::move(hardware), after_loading_driver, job);
        if (settings.has_callers) started->contain_failures();
        race_detector::hand_over(running);
        running = started;
        if (has_callers) started->contain_failures(); // some may have been loaded meanwhile
    } catch (const Error &error) {
        report_failure(settings, error.what());
        throw;
    }
    return *running;
}

/// A library cannot wrap `exit`, but that destroys its thread's own objects before it runs any handler.
struct ExitWatch {
    ~ExitWatch() { prepare_for_exit(); }
};

} // namespace

Runtime &start(const char *call) {
    refuse_forked_child(call);
    const std::lock_guard lock(start_mutex);
    return running ? *running : start_with([](Settings &) {});
}

void change_settings(const char *call, const std::function<void(Settings &)> &change) {
    refuse_forked_child(call);
    const std::lock_guard lock(start_mutex);
    if (Runtime *runtime = running)
        runtime->change_settings(change);
    else
        start_with(change);
}

void admit_callers() {
    if (forked) return;
    if (is_guest() && gettid() == getpid()) {
        [[maybe_unused]] static thread_local const ExitWatch watch;
    }
    has_callers = true;
    if (Runtime *runtime = running) runtime->contain_failures();
}

bool is_forked_child() { return forked; }

bool is_guest() { return &sprat_in_library != nullptr; }

void stop_at(SpratSite site) {
    const bool is_first = print_error(current_error_line(site));
    if (!is_first && !stopping && !forked) {
        // Another thread is on its way out. An exit handler of the program may be waiting for this one.
        std::this_thread::sleep_for(std::chrono::seconds(5));
        _exit(1);
    }
    stopping = true;
    if (past_exit_handlers) _exit(1);
    std::exit(1);
}

void prepare_for_exit() {
    Runtime *runtime = running;
    if (!runtime || InCall::active || InVariant::active) return;
    try {
        runtime->prepare_for_exit();
    } catch (const std::exception &) {
        if (is_guest())
            print_error(current_error_line({})); // nobody is left to ask for its status
        else if (!first_error)
            stop_at({});
    }
}

} // namespace sprat::runtime::process
