#pragma once

#include "fake_cuda.h"

#include <list>

namespace sprat::test {

/// A copy of one of the kernels in kernels.h that can be given variants, which are closures.
class Tuned {
public:
    /// What a variant is given. A value parameter has no array.
    struct Call {
        SpratContext context;
        std::vector<SpratArray> arrays;

        /// Of a stream of rank 3 or less, with positions counted as if it had rank 3.
        [[nodiscard]] Word &at(int parameter, long i, long j, long k) const;
        void for_each(int parameter, const std::function<void(long, long, long)> &visit) const;
    };
    using Body = std::function<int(const Call &)>;
    enum Kind : bool { WithBody, Task };

    Tuned(const SpratKernel &original, const char *name, Kind kind);
    Tuned(const Tuned &) = delete;
    Tuned &operator=(const Tuned &) = delete;
    ~Tuned();

    Tuned &cpu(const char *name, Body body, std::vector<long> tunes = {});
    /// On the fake driver, it runs when its stream gets that far.
    Tuned &cuda(const char *name, Body body = {}, std::vector<long> tunes = {});

    SpratKernel kernel;

private:
    struct Entry {
        SpratVariant variant;
        std::vector<long> tunes;
        std::size_t slot;
    };

    Tuned &add(const char *name, bool is_cuda, Body body, std::vector<long> tunes);

    SpratVariant *first_ = nullptr;
    std::list<Entry> entries_;
};

/// What `move` does.
int copy_elements(const Tuned::Call &call);

} // namespace sprat::test
