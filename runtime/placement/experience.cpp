#include "runtime/placement/experience.h"

#include "runtime/files.h"
#include "runtime/text.h"

#include <cpuid.h>
#include <cstdlib>

namespace sprat::runtime {
namespace {

// Samples that no run adds to are forgotten in the end, so that a processor that was once measured badly is tried
// again.
constexpr int most_unused_runs = 50;
constexpr std::size_t model_header = 3; // unused runs, watts and their doubt; then a length and a time for each sample
constexpr std::size_t kept_openings = 5;

void add_speeds(Key &key, const energy::SimulatedProcessor &processor) {
    key.add(processor.usual.launch.value()).add(processor.usual.element.value());
    for (const auto &[name, speed] : processor.kernels)
        key.add(name).add(speed.launch.value()).add(speed.element.value());
}

Key simulated_hardware_key(const energy::Simulation &simulation, const energy::Figures &figures) {
    Key key;
    key.add("simulated").add(simulation.noise).add(simulation.spikes);
    add_speeds(key, simulation.cpu);
    if (simulation.cpu_workers > 1) key.add(simulation.cpu_workers);
    add_speeds(key, simulation.gpu);
    const energy::SimulatedGpus &gpu = simulation.gpu;
    key.add(gpu.count).add(gpu.open_time.value()).add(gpu.close_time.value()).add(gpu.memory.value());
    key.add(figures.cpu.busy.value.value()).add(figures.every_gpu.busy.value.value());
    return key.add(gpu.link_latency.value()).add(gpu.link.value());
}

/// The cards' PCI identities, which can be read without waking them or loading their driver's library.
std::uint64_t gpu_models() {
    std::uint64_t sum = 0;
    for (const std::string &card : names_in("/proc/driver/nvidia/gpus"))
        sum += Key().add(read_small_file(text("/sys/bus/pci/devices/", card, "/device"))).value();
    return sum;
}

/// Its family, model and stepping. Its name would take a file that is slow to read.
std::uint64_t cpu_signature() {
    std::array<int, 4> registers{};
    __cpuidex(registers.data(), 1, 0);
    return registers[0];
}

Key real_hardware_key(const Settings &settings) {
    const char *visible = std::getenv("CUDA_VISIBLE_DEVICES");
    Key key;
    key.add_word(cpu_signature()).add(settings.cores).add(settings.threads).add_word(settings.instruction_set);
    if (settings.opencl != "auto") key.add(settings.opencl);
    return key.add(visible ? visible : "all");
}

void add_figures(Key &key, const energy::Figures &figures) {
    const auto add_gpu = [&](const energy::GpuFigures &gpu) {
        for (const auto &power : {gpu.idle, gpu.open, gpu.busy, gpu.transfer}) key.add(power.value.value());
        key.add(gpu.open_time.value.value()).add(gpu.link.value.value());
    };
    for (const auto &power : {figures.base, figures.cpu.idle, figures.cpu.busy}) key.add(power.value.value());
    add_gpu(figures.every_gpu);
    for (const auto &[index, gpu] : figures.particular_gpus) add_gpu(gpu);
}

constinit Key command_line;

/// The program's name without its folder, and its arguments, which the C library gives to such functions too.
[[gnu::constructor(101)]] void note_command_line(int count, char **words) {
    for (int i = 0; i < count; ++i) {
        const std::string_view word = words[i];
        command_line.add(i == 0 ? word.substr(word.rfind('/') + 1) : word);
    }
}

} // namespace

Experience::Experience(const Settings &settings) : settings_(settings), cache_(settings.cache_folder) {}

Key Experience::key(std::string_view kind) {
    if (!enabled()) return {};
    const energy::Profile &profile = settings_.profile;
    if (!hardware_)
        hardware_ = profile.simulation ? simulated_hardware_key(*profile.simulation, profile.figures)
                                       : real_hardware_key(settings_);
    return Key(*hardware_).add(kind);
}

Key Experience::with_gpu_models(Key key) {
    if (!gpu_models_) gpu_models_ = settings_.profile.simulation ? 0 : gpu_models();
    return key.add("gpus").add_word(*gpu_models_);
}

/// Finding the GPUs' models takes several system calls, so a mark under the plain key says whether it is worth it.
std::vector<double> Experience::load(const Key &key, bool depends_on_gpus) {
    const std::vector<double> numbers = cache_.load(key);
    return depends_on_gpus && !numbers.empty() ? cache_.load(with_gpu_models(key)) : numbers;
}

void Experience::store(const Key &key, bool depends_on_gpus, std::span<const double> numbers) {
    if (depends_on_gpus) cache_.store(key, std::array{1.0});
    cache_.store(depends_on_gpus ? with_gpu_models(key) : key, numbers);
}

std::optional<int> Experience::recall(std::uint64_t fingerprint, int device, Account &account) {
    if (cache_.empty()) return std::nullopt;
    const std::vector<double> numbers = load(key("model").add_word(fingerprint).add(device), device != host);
    if (numbers.size() <= model_header || !(numbers[0] >= 0 && numbers[0] < most_unused_runs)) return std::nullopt;
    for (std::size_t i = model_header; i + 1 < numbers.size(); i += 2)
        if (numbers[i] >= 1 && numbers[i] < 0x1p63)
            account.model.record(static_cast<long>(numbers[i]), Seconds(numbers[i + 1]));
    account.power = energy::LearnedPower::remembered(Watts(numbers[1]), numbers[2]);
    return static_cast<int>(numbers[0]);
}

void Experience::keep(std::uint64_t fingerprint, int device, const Account &account, int unused_runs) {
    std::vector<double> numbers{static_cast<double>(unused_runs), account.power.watts.value(), account.power.doubt};
    for (const energy::Sample &sample : account.model.kept_samples()) {
        numbers.push_back(sample.length);
        numbers.push_back(sample.time.value());
    }
    store(key("model").add_word(fingerprint).add(device), device != host, numbers);
}

std::optional<Seconds> Experience::recall_opening(int device) {
    if (cache_.empty()) return std::nullopt;
    std::vector<double> times = cache_.load(key("opening").add(device));
    std::erase_if(times, [](double time) { return !(time > 0 && time < 1e3); });
    if (times.empty()) return std::nullopt;
    std::ranges::sort(times);
    return Seconds(times[(times.size() - 1) / 2]);
}

void Experience::keep_opening(int device, Seconds time) {
    const Key opening = key("opening").add(device);
    std::vector<double> times = cache_.load(opening);
    times.push_back(time.value());
    cache_.store(opening, std::span(times).last(std::min(times.size(), kept_openings)));
}

Key Experience::input_key() {
    Key input = key("plans").add_word(command_line.value()).add(name(settings_.objective)).add_word(beginning_.value());
    add_figures(input, settings_.profile.figures);
    if (settings_.ranks > 1) input.add_word(settings_.rank).add_word(settings_.ranks);
    if (settings_.gpu_memory) input.add_word(*settings_.gpu_memory);
    return input;
}

energy::PlanMemory Experience::recall_plans(const Key &beginning) {
    beginning_ = beginning;
    return cache_.empty() ? energy::PlanMemory() : energy::PlanMemory::from_numbers(load(input_key(), true));
}

void Experience::keep_plans(const energy::PlanMemory &memory) { store(input_key(), true, memory.to_numbers()); }

Joules Experience::recall_split_loss() {
    const std::vector<double> loss = cache_.empty() ? std::vector<double>() : cache_.load(input_key().add("split"));
    return Joules(!loss.empty() && loss[0] > 0 ? loss[0] : 0);
}

void Experience::keep_split_loss(Joules loss) { cache_.store(input_key().add("split"), std::array{loss.value()}); }

} // namespace sprat::runtime
