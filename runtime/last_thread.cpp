#include "runtime/last_thread.h"

#include "runtime/text.h"
#include "runtime/threads.h"

#include <cstdlib>
#include <dirent.h>
#include <sys/prctl.h>
#include <thread>
#include <unistd.h>

namespace sprat::runtime::last_thread {
namespace {

constexpr unsigned main_ended = 1, driver_loaded = 2, both = main_ended | driver_loaded;
std::atomic<unsigned> events = 0;

bool program_has_threads() {
    DIR *tasks = opendir("/proc/self/task");
    if (!tasks) return true;
    bool found = false;
    while (const dirent *task = readdir(tasks)) {
        if (parse_integer(task->d_name).value_or(getpid()) == getpid()) continue;
        const std::string name = read_small_file(text("/proc/self/task/", task->d_name, "/comm"));
        found = found || !(name.starts_with("sprat-") || name.starts_with("cuda"));
    }
    closedir(tasks);
    return found;
}

void watch() {
    // One look can miss a thread that starts as its parent ends.
    for (int empty_looks = 0; empty_looks < 2; empty_looks = program_has_threads() ? 0 : empty_looks + 1)
        std::this_thread::sleep_for(idle_lifetime);
    std::exit(0);
}

void note(unsigned event) {
    const unsigned before = events.fetch_or(event);
    if (before == both || (before | event) != both) return;
    static auto *const watcher = new BackgroundThread; // it outlives every destructor
    watcher->start("sprat-exit", watch);
}

} // namespace

void note_main_ended() { note(main_ended); }
void note_driver_loaded() { note(driver_loaded); }

StartingDriver::StartingDriver() {
    prctl(PR_GET_NAME, own_name_.data());
    prctl(PR_SET_NAME, "sprat-driver");
}

StartingDriver::~StartingDriver() {
    prctl(PR_SET_NAME, own_name_.data());
    note_driver_loaded();
}

} // namespace sprat::runtime::last_thread
