#include "runtime/entries/outcome.h"

#include <pthread.h>

namespace sprat::runtime::outcome {
namespace {

thread_local constinit SpratStatus latest = SPRAT_OK;

struct Texts {
    std::string message, report;
};

/// Not thread_local, which `exit` would destroy before the caller's static objects have freed their streams.
Texts &texts() {
    static const pthread_key_t key = [] {
        pthread_key_t made{};
        if (pthread_key_create(&made, [](void *kept) { delete static_cast<Texts *>(kept); }) != 0)
            throw std::bad_alloc();
        return made;
    }();
    if (!pthread_getspecific(key)) pthread_setspecific(key, new Texts);
    return *static_cast<Texts *>(pthread_getspecific(key));
}

} // namespace

SpratStatus status() { return latest; }

const char *message() { return latest == SPRAT_OK ? "" : texts().message.c_str(); }

SpratStatus succeed() { return latest = SPRAT_OK; }

SpratStatus record(const Failure &failure) {
    texts().message = failure.line();
    return latest = failure.status;
}

const char *keep_report(std::string report) { return (texts().report = std::move(report)).c_str(); }

} // namespace sprat::runtime::outcome
