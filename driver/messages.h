// What spratc says for itself. Errors in a source are the front end's.
#pragma once

#include <csignal>
#include <cstring>
#include <fmt/format.h>
#include <stdexcept>

namespace sprat::driver {

inline void print_error(std::string_view message) { fmt::print(stderr, "spratc: error: {}\n", message); }

inline void print_warning(std::string_view message) { fmt::print(stderr, "spratc: warning: {}\n", message); }

inline void print_note(std::string_view message) { fmt::print(stderr, "spratc: note: {}\n", message); }

/// For a process of the build that a signal ended.
inline void print_stop(int signal) {
    print_error(fmt::format("a compilation step was stopped: {}{}", strsignal(signal),
                            signal == SIGKILL ? ", perhaps for lack of memory" : ""));
}

/// The step's own verdict, or false after printing the exception that ended it.
template <class Step> bool reporting_errors(Step step) {
    try {
        return step();
    } catch (const std::logic_error &fault) {
        print_error(fmt::format("a fault in spratc itself: {}", fault.what()));
    } catch (const std::exception &failure) {
        print_error(failure.what());
    }
    return false;
}

} // namespace sprat::driver
