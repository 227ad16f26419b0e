#include "tuned.h"

namespace sprat::test {
namespace {

constexpr std::size_t most_closures = 32;

struct Closure {
    const SpratKernel *kernel = nullptr;
    Tuned::Body body;
    bool is_cuda = false;
};

std::array<Closure, most_closures> closures;

int run_closure(const Closure &closure, const SpratContext &context, const void *const *arguments) {
    Tuned::Call call{context};
    for (const SpratParameter &parameter : parameters_of(*closure.kernel)) {
        const void *argument = arguments[call.arrays.size()];
        call.arrays.push_back(parameter.mode == SPRAT_VALUE ? SpratArray{}
                                                            : *static_cast<const SpratArray *>(argument));
    }
    if (!closure.is_cuda) return closure.body(call);
    FakeCuda::queue_work(context.cuda_stream, [call, body = closure.body] { body(call); });
    return 0;
}

constexpr auto runners = []<std::size_t... slot>(std::index_sequence<slot...>) {
    return std::array{+[](const SpratContext *context, const void *const *arguments) {
        return run_closure(closures[slot], *context, arguments);
    }...};
}(std::make_index_sequence<most_closures>());

long along(const long *numbers, int rank, int from_last, long otherwise) {
    return from_last < rank ? numbers[rank - 1 - from_last] : otherwise;
}

} // namespace

Word &Tuned::Call::at(int parameter, long i, long j, long k) const {
    const SpratArray &array = arrays[parameter];
    return static_cast<Word *>(
        array.data)[i * along(array.stride, array.rank, 2, 0) + j * along(array.stride, array.rank, 1, 0) + k];
}

void Tuned::Call::for_each(int parameter, const std::function<void(long, long, long)> &visit) const {
    const SpratArray &array = arrays[parameter];
    for (long i = 0; i < along(array.extent, array.rank, 2, 1); ++i)
        for (long j = 0; j < along(array.extent, array.rank, 1, 1); ++j)
            for (long k = 0; k < along(array.extent, array.rank, 0, 1); ++k) visit(i, j, k);
}

Tuned::Tuned(const SpratKernel &original, const char *name, Kind kind) : kernel(renamed(original, name)) {
    kernel.variants = &first_;
    if (kind == Task) kernel.flags = SPRAT_KERNEL_TASK;
}

Tuned::~Tuned() {
    for (const Entry &entry : entries_) closures[entry.slot] = {};
}

Tuned &Tuned::cpu(const char *name, Body body, std::vector<long> tunes) {
    return add(name, false, std::move(body), std::move(tunes));
}
Tuned &Tuned::cuda(const char *name, Body body, std::vector<long> tunes) {
    return add(name, true, std::move(body), std::move(tunes));
}

Tuned &Tuned::add(const char *name, bool is_cuda, Body body, std::vector<long> tunes) {
    const std::size_t slot = std::ranges::find(closures, nullptr, &Closure::kernel) - closures.begin();
    closures.at(slot) = {&kernel, std::move(body), is_cuda};
    Entry &entry = entries_.emplace_back(Entry{{&kernel, name, here, is_cuda, runners[slot]}, std::move(tunes), slot});
    entry.variant.tune_count = std::ssize(entry.tunes);
    entry.variant.tunes = entry.tunes.data();
    sprat_add_variant(&entry.variant);
    return *this;
}

int copy_elements(const Tuned::Call &call) {
    call.for_each(1, [&](long i, long j, long k) { call.at(1, i, j, k) = call.at(0, i, j, k); });
    return 0;
}

} // namespace sprat::test
