#include "runtime/devices/cuda/nvml.h"

#include "runtime/error.h"

#include <array>
#include <dlfcn.h>
#include <utility>

namespace sprat::runtime::cuda {
namespace {

constexpr Result not_supported = 3;

void *nvml_function(void *library, const char *symbol) {
    void *address = dlsym(library, symbol);
    if (!address) fail("NVML is too old: it lacks ", symbol);
    return address;
}

Nvml load_nvml() {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY | RTLD_LOCAL);
    if (!library) fail("cannot load NVML: ", dlerror());
    Nvml nvml;
#define SPRAT_NVML_RESOLVE(member, symbol, ...)                                                                        \
    nvml.member = reinterpret_cast<decltype(nvml.member)>(nvml_function(library, #symbol));
    SPRAT_NVML_FUNCTIONS(SPRAT_NVML_RESOLVE)
#undef SPRAT_NVML_RESOLVE
    if (const Result result = nvml.init(); result != success) fail("cannot start NVML: error ", result);
    return nvml;
}

/// As NVML writes it: "GPU-", then groups of 4, 2, 2, 2 and 6 bytes.
std::string uuid_text(const Uuid &uuid) {
    constexpr std::string_view hex = "0123456789abcdef";
    std::string written = "GPU";
    for (std::size_t i = 0; i < std::size(uuid.bytes); ++i) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10) written += '-';
        written += {hex[uuid.bytes[i] / 16], hex[uuid.bytes[i] % 16]};
    }
    return written;
}

class NvmlCounter : public EnergyCounter {
public:
    NvmlCounter(NvmlSource source, std::string uuid, std::string bus_id)
        : source_(std::move(source)), uuid_(std::move(uuid)), bus_id_(std::move(bus_id)) {}

    [[nodiscard]] std::string_view name() const override { return "nvml"; }
    [[nodiscard]] std::string problem() const override { return problem_; }

    std::optional<Joules> read() override {
        if (!std::exchange(searched_, true)) find_card();
        if (!card_) return std::nullopt;
        unsigned long long millijoules = 0;
        const Result result = nvml_->millijoules(card_, &millijoules);
        if (result == success) return Joules(static_cast<double>(millijoules) * 1e-3);
        problem_ = result == not_supported ? "NVML has no energy counter for this card"
                                           : text("NVML cannot read the energy counter: error ", result);
        return std::nullopt;
    }

    std::optional<Watts> recent_power() override {
        unsigned milliwatts = 0;
        if (!card_ || nvml_->milliwatts(card_, &milliwatts) != success) return std::nullopt;
        return Watts(milliwatts * 1e-3);
    }

private:
    /// NVML numbers the cards in its own way, and ignores CUDA_VISIBLE_DEVICES.
    void find_card() {
        try {
            nvml_ = &source_();
            if (nvml_->card_by_bus_id(bus_id_.c_str(), &card_) != success &&
                nvml_->card_by_uuid(uuid_.c_str(), &card_) != success)
                fail("NVML does not know the card ", uuid_, " at ", bus_id_);
        } catch (const Error &error) {
            card_ = nullptr;
            problem_ = error.what();
        }
    }

    NvmlSource source_;
    std::string uuid_, bus_id_, problem_;
    bool searched_ = false;
    const Nvml *nvml_ = nullptr;
    Card card_ = nullptr;
};

} // namespace

const Nvml &system_nvml() {
    static const Nvml nvml = load_nvml();
    return nvml;
}

std::unique_ptr<EnergyCounter> make_nvml_counter(NvmlSource source, const Driver &driver, int ordinal) {
    int device = 0;
    driver.check(driver.device_get(&device, ordinal), "find the GPU");
    // Either will do, so a failure only leaves a name that matches no card.
    Uuid uuid{};
    std::array<char, 32> bus_id{};
    driver.device_uuid(&uuid, device);
    driver.device_bus_id(bus_id.data(), bus_id.size() - 1, device);
    return std::make_unique<NvmlCounter>(std::move(source), uuid_text(uuid), bus_id.data());
}

} // namespace sprat::runtime::cuda
