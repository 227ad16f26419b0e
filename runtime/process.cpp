#include "runtime/process.h"

#include "runtime/last_thread.h"

#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>

namespace sprat::runtime::process {

std::atomic<Runtime *> running = nullptr;

namespace {

// None of this is ever destroyed: other threads and exit handlers may use streams to the last moment.
std::mutex start_mutex;
std::atomic<bool> forked = false;
std::atomic<const ReportFile *> report_file = nullptr, trace_file = nullptr;
std::atomic<const std::string *> first_error = nullptr;
std::atomic<bool> past_exit_handlers = false;
thread_local bool stopping = false;

std::string current_error_line(SpratSite site) {
    std::string message;
    try {
        throw;
    } catch (const energy::SettingError &error) {
        return error.what();
    } catch (const Error &error) {
        if (error.site.sprat_file) site = error.site;
        message = error.what();
    } catch (const std::bad_alloc &) {
        message = "out of memory";
    } catch (const std::exception &error) {
        message = text("internal error in the SPRAT runtime: ", error.what());
    }
    if (!site.sprat_file) return "sprat: error: " + message;
    return text(site.sprat_file, ":", site.sprat_line, ": error: ", message);
}

/// Returns whether it is the run's first error. A queued call's error is thrown again and again, but printed once.
bool print_error(const std::string &line) {
    const std::string *first = nullptr;
    auto kept = std::make_unique<const std::string>(line);
    const bool is_first = first_error.compare_exchange_strong(first, kept.get());
    if (is_first) static_cast<void>(kept.release());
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

void write_report(Runtime &runtime) {
    const DefaultFloatingPoint environment;
    Report report = runtime.finish();
    if (const std::string *error = first_error) report.error = *error;
    std::fflush(stdout);
    if (runtime.settings().report_table) std::fputs(to_table(report).c_str(), stderr);
    write_files(report);
}

/// Runs after the program's exit handlers and its own destructors, which may use streams.
[[gnu::destructor(101)]] void finish() {
    Runtime *runtime = running;
    if (!runtime || InCall::active) return;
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
    attempt([&] { runtime->prepare_for_exit(); });
    if (runtime->settings().explains()) attempt([&] { write_report(*runtime); });
    if (!failed_late && (stopping || !first_error)) return; // else this exit has the wrong status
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
    forked = true;
    running = nullptr;
}

void after_loading_driver() {
    std::atexit(prepare_for_exit); // exit handlers run newest first, so this comes before the driver's
    last_thread::note_driver_loaded();
}

} // namespace

Runtime &start(const char *call) {
    if (forked) fail(call, ": streams cannot be used in a child that was forked after the first stream was made");
    const std::lock_guard lock(start_mutex);
    if (running) return *running;

    const DefaultFloatingPoint environment;
    const Settings settings = read_settings();
    open_files(settings);
    pthread_atfork(nullptr, nullptr, forget_in_child);
    try {
        auto *const started = new Runtime(settings, find_hardware(settings), after_loading_driver);
        race_detector::hand_over(running);
        running = started;
    } catch (const Error &error) {
        report_failure(settings, error.what());
        throw;
    }
    return *running;
}

bool is_forked_child() { return forked; }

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
    if (!runtime || InCall::active) return;
    try {
        runtime->prepare_for_exit();
    } catch (const std::exception &) {
        if (!first_error) stop_at({});
    }
}

} // namespace sprat::runtime::process
