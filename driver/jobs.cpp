#include "driver/jobs.h"

#include "driver/messages.h"

#include <llvm/Support/Threading.h>
#include <llvm/Support/raw_ostream.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace sprat::driver {
namespace {

void flush_output() {
    std::fflush(nullptr);
    llvm::outs().flush();
}

} // namespace

Jobs::Jobs() : most_at_once_(llvm::hardware_concurrency().compute_thread_count()) {}

void Jobs::start(const std::function<bool()> &step) {
    while (running_.size() >= most_at_once_) wait_for_one();
    if (!succeeded_) return;
    flush_output(); // or the child would print it again
    const pid_t child = fork();
    if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
    if (child == 0) {
        const bool succeeded = reporting_errors(step);
        flush_output();
        _exit(succeeded ? 0 : 1);
    }
    running_.insert(child);
}

bool Jobs::finish() {
    while (!running_.empty()) wait_for_one();
    return succeeded_;
}

void Jobs::wait_for_one() {
    int status = 0;
    const pid_t child = wait(&status);
    if (child < 0 && errno != EINTR) running_.clear(), succeeded_ = false;
    if (child < 0 || running_.erase(child) == 0) return;
    if (WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE) print_stop(WTERMSIG(status));
    succeeded_ = succeeded_ && status == 0;
}

} // namespace sprat::driver
