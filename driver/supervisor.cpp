#include "driver/supervisor.h"

#include "driver/messages.h"

#include <csignal>
#include <llvm/Support/CrashRecoveryContext.h>
#include <optional>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace sprat::driver {
namespace {

// Parsers and passes recurse as deep as the source nests. Only the part that is used takes memory.
constexpr unsigned stack_bytes = 512U << 20;

/// One that is ignored, as under nohup, stays so.
sigset_t watched_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGTSTP}) {
        struct sigaction action{};
        sigaction(signal, nullptr, &action);
        if (action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
    }
    return signals;
}

void mask_signals(int how) {
    const sigset_t signals = watched_signals();
    sigprocmask(how, &signals, nullptr);
}

/// The worker leads a process group, so that one signal reaches all that nvcc and the linker have started.
[[noreturn]] void be_worker(pid_t supervisor, const std::filesystem::path &folder, const std::function<bool()> &work) {
    setpgid(0, 0);
    std::signal(SIGRTMIN, [](int) { kill(0, SIGKILL); });
    prctl(PR_SET_PDEATHSIG, SIGRTMIN);
    if (getppid() != supervisor) _exit(1);
    // The group is not the terminal's, and a file that is too large is an error like any other.
    for (const int signal : {SIGTTIN, SIGTTOU, SIGXFSZ}) std::signal(signal, SIG_IGN);
    mask_signals(SIG_UNBLOCK);
    setenv("TMPDIR", folder.c_str(), 1);
    bool succeeded = false;
    llvm::CrashRecoveryContext().RunSafelyOnThread([&] { succeeded = reporting_errors(work); }, stack_bytes);
    _exit(succeeded ? 0 : 1);
}

/// Gives the signal that asked spratc to stop, or nothing once the worker has ended. It is not reaped, so that its
/// number cannot pass to another group.
std::optional<int> watch(pid_t worker) {
    const sigset_t signals = watched_signals();
    for (;;) {
        siginfo_t ending{};
        if (waitid(P_PID, worker, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0) return std::nullopt;
        const int signal = sigwaitinfo(&signals, nullptr);
        if (signal == SIGTSTP) {
            kill(-worker, SIGSTOP);
            raise(SIGSTOP);
            kill(-worker, SIGCONT);
        } else if (signal > 0 && signal != SIGCHLD) {
            return signal;
        }
    }
}

/// Gives the worker's status.
int end_group(pid_t worker) {
    kill(-worker, SIGKILL);
    int status = -1;
    waitpid(worker, &status, 0);
    while (waitpid(-worker, nullptr, 0) > 0) continue;
    return status;
}

} // namespace

HeldSignals::HeldSignals() { mask_signals(SIG_BLOCK); }
HeldSignals::~HeldSignals() { mask_signals(SIG_UNBLOCK); }

bool supervise(const std::filesystem::path &folder, const std::function<bool()> &work) {
    std::signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1); // so that the children of those that are killed can be waited for too
    const pid_t supervisor = getpid(), worker = fork();
    if (worker < 0) throw std::system_error(errno, std::generic_category(), "cannot start a process");
    if (worker == 0) be_worker(supervisor, folder, work);
    setpgid(worker, worker);
    const std::optional<int> interruption = watch(worker);
    const int status = end_group(worker);
    prctl(PR_SET_CHILD_SUBREAPER, 0);

    if (interruption) throw Interruption{*interruption};
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGPIPE) throw Interruption{SIGPIPE};
    if (WIFSIGNALED(status)) print_stop(WTERMSIG(status));
    return status == 0;
}

} // namespace sprat::driver
