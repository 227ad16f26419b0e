// spratc links with --wrap=main and --wrap=exit, so that queued calls finish before any exit handler runs.
// Nothing else refers to this object, so a program that is linked without those options leaves it out.

#include "runtime/last_thread.h"
#include "runtime/pipelines/pipeline.h"
#include "runtime/process.h"
#include "runtime/ranks/job.h"

#pragma weak sprat_network

namespace {

/// Before the program's own constructors, which may print or use streams.
[[gnu::constructor(102)]] void start_ranks() {
    if (const SpratNetwork *volatile network = &sprat_network) sprat::runtime::Job::start(*network);
}

void leave_with(int status) {
    if (sprat::runtime::Job *job = sprat::runtime::Job::current()) job->note_status(status);
    sprat::runtime::process::prepare_for_exit();
}

/// A key's destructor runs at pthread_exit, and not at exit.
void notice_pthread_exit() {
    static pthread_key_t key;
    const auto ended = [](void *) { sprat::runtime::last_thread::note_main_ended(); };
    if (pthread_key_create(&key, ended) == 0) pthread_setspecific(key, &key);
}

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses these names
extern "C" {

int __real_main(int count, char **arguments, char **environment);
[[noreturn]] void __real_exit(int status);

int __wrap_main(int count, char **arguments, char **environment) {
    notice_pthread_exit();
    const int status = __real_main(count, arguments, environment);
    leave_with(status);
    return status;
}

[[noreturn]] void __wrap_exit(int status) {
    sprat::runtime::Pipeline::finish_earlier_items();
    leave_with(status);
    __real_exit(status);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
