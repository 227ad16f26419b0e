#include "runtime/devices/opencl/opencl_device.h"

#include "energy/error.h"
#include "energy/processor.h"
#include "energy/text.h"
#include "runtime/devices/opencl/drivers.h"
#include "runtime/devices/opencl/launches.h"
#include "runtime/devices/opencl/support.h"
#include "runtime/files.h"
#include "runtime/last_thread.h"

#include <unistd.h>

#include <deque>

namespace sprat::runtime {
namespace opencl {
namespace {

/// Gives the device, perhaps after loading the drivers. Throws Error.
using Finder = std::function<Found()>;

/// The needs of SpratOpenCl that a device claims to meet.
unsigned claims_of(cl_device_id id) {
    const Api &api = api_of(id);
    const auto floats = number_from<cl_device_fp_config>(api.clGetDeviceInfo, id, CL_DEVICE_SINGLE_FP_CONFIG);
    const std::string extensions = text_from(api.clGetDeviceInfo, id, CL_DEVICE_EXTENSIONS);
    const auto has = [&](const char *name) { return extensions.find(name) != std::string::npos; };
    constexpr cl_device_fp_config ordinary = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
    return (has("cl_khr_fp64") ? SPRAT_NEEDS_DOUBLES : 0) |
           ((floats & ordinary) == ordinary ? SPRAT_NEEDS_SUBNORMALS : 0) |
           (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT ? SPRAT_NEEDS_EXACT_DIVISION : 0) |
           (has("cl_khr_int64_base_atomics") ? SPRAT_NEEDS_LONG_ATOMICS : 0);
}

std::string lacks_text(unsigned lacking) {
    constexpr std::array<std::pair<unsigned, const char *>, 4> names{
        {{SPRAT_NEEDS_DOUBLES, "doubles"},
         {SPRAT_NEEDS_SUBNORMALS, "subnormal floats"},
         {SPRAT_NEEDS_EXACT_DIVISION, "exact division and roots of floats"},
         {SPRAT_NEEDS_LONG_ATOMICS, "64-bit atomics"}}};
    std::string list;
    for (const auto &[need, name] : names)
        if (lacking & need) list += text(list.empty() ? "" : ", and ", name);
    return list;
}

class OpenClDevice : public Device {
    /// Whatever the driver refuses by now is a fault of this device.
    auto driving(const auto &work) {
        try {
            return work();
        } catch (const Error &error) {
            throw DeviceFault(error.what(), *this);
        }
    }

public:
    OpenClDevice(Finder find, std::string cache_folder)
        : find_(std::move(find)), cache_folder_(std::move(cache_folder)) {}

    std::string description() override {
        const Found found = find_();
        const auto memory =
            number_from<cl_ulong>(api_of(found.id).clGetDeviceInfo, found.id, CL_DEVICE_GLOBAL_MEM_SIZE);
        const std::string lacks = lacks_text(~claims_of(found.id));
        return text(found.name, ", ", bytes_text(static_cast<double>(memory)), ", through OpenCL (", found.platform,
                    ")", lacks.empty() ? "" : "; it lacks ", lacks);
    }

    void open() override {
        const last_thread::StartingDriver starting;
        open_ = std::make_unique<Open>(find_().id, cache_folder_);
    }
    void close() override {
        if (open_) open_->session.api.clFinish(open_->session.queue());
        open_.reset();
    }
    [[nodiscard]] bool survives_exit() const override { return false; }

    std::string_view refusal(const SpratKernel &kernel) override {
        if (!(kernel.flags & SPRAT_KERNEL_OPENCL)) return "it has no OpenCL code; compile its file again";
        if (!kernel.opencl.source) return kernel.opencl.absent;
        if (!open_) return {};
        const std::string_view problem = entry_of(kernel).problem;
        return problem.empty() && kernel.combine && kernel.combine != &kernel ? refusal(*kernel.combine) : problem;
    }
    std::string_view variant_refusal(const SpratVariant &) override {
        return "CUDA variants cannot run through OpenCL";
    }
    [[nodiscard]] energy::Estimate estimate(const energy::KernelWork &work) const override {
        return energy::estimate_on_gpu(work);
    }

    Buffer allocate(long bytes) override {
        return driving([&] { return open_->memory.allocate(bytes); });
    }
    void free(const Buffer &buffer) override {
        if (open_) open_->memory.free(buffer);
    }
    [[nodiscard]] long cache_bytes() const override { return 256L << 20; }

    void copy(const Transfer &within) override {
        driving([&] { open_->memory.copy(within); });
    }
    void fill(const Transfer &target, Bytes element) override {
        driving([&] { open_->memory.fill(target, element); });
    }
    void upload(const Transfer &from_host) override {
        driving([&] { open_->memory.upload(from_host); });
    }
    void download(const Transfer &to_host) override {
        driving([&] { open_->memory.download(to_host); });
    }

    std::byte *result_area(long bytes) override {
        std::byte *area = driving([&] { return open_->memory.result_area(bytes); });
        if (!area) throw OutOfMemory(text("out of memory: no room for ", bytes, " bytes of results"), bytes);
        return area;
    }
    void await_results(long) override {
        driving([&] { open_->memory.fetch_results(); });
    }

    Spread spread(const SpratKernel &, long) override { return {}; }
    void launch(const SpratKernel &kernel, const SpratDomain &launch, const Spread &) override {
        Entry &entry = entry_of(kernel);
        if (entry.program && driving([&] { return open_->launches.run(kernel, *entry.program, launch); })) return;
        if (entry.program) entry.problem = "it has too little memory or too few registers for the kernel";
        throw LaunchRefused(entry.problem, nullptr);
    }
    std::optional<double> run_variant(const VariantCall &, bool) override {
        throw std::logic_error("a variant was placed on an OpenCL device");
    }

    void flush() override {
        if (open_) driving([&] { open_->session.flush(); });
    }
    void wait() override {
        driving([&] { open_->session.wait(); });
    }
    // Its one queue keeps everything in order, so a mark can only start the work.
    long mark() override { return flush(), 0; }

    [[nodiscard]] LaneTraits lanes() const override { return {.count = 2}; }
    std::unique_ptr<Lane> make_lane(bool, Futex &) override { return std::make_unique<QueueLane>(*this); }

    bool start_timing() override {
        constexpr std::size_t most_timed = 64;
        if (open_->timed.size() == most_timed) return false;
        open_->session.begin_stretch();
        return true;
    }
    void stop_timing(const SpratKernel &kernel, long length) override {
        open_->timed.emplace_back(Timing{&kernel, length}, driving([&] { return open_->session.end_stretch(); }));
    }
    std::optional<Timing> take_timing() override {
        if (open_->timed.empty()) return std::nullopt;
        const std::optional<Seconds> time = driving([&] { return open_->timed.front().second.time(); });
        if (!time) return std::nullopt;
        Timing timing = open_->timed.front().first;
        timing.time = *time;
        open_->timed.pop_front();
        return timing;
    }

private:
    /// Its job takes its turn in the device's queue.
    class QueueLane : public Lane {
    public:
        explicit QueueLane(OpenClDevice &device) : device_(device) {}

        void start(Job job) override {
            device_.open_->session.begin_stretch();
            try {
                job(device_);
            } catch (const std::exception &) {
                failure_ = std::current_exception();
            }
            stretch_ = device_.driving([&] { return device_.open_->session.end_stretch(); });
        }
        std::optional<Seconds> poll() override {
            const std::optional<Seconds> time = device_.driving([&] { return stretch_.time(); });
            if (time) stretch_ = {};
            if (time && failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
            return time;
        }

    private:
        OpenClDevice &device_;
        Stretch stretch_;
        std::exception_ptr failure_;
    };

    struct Entry {
        std::optional<Program> program;
        std::string problem;
    };

    struct Open {
        Open(cl_device_id id, const std::string &cache_folder)
            : session(id), abilities(claims_of(id)), support(session, support_source, "", cache_folder) {
            std::array x{1 + 0x1p-12F, -1 - 0x1p-11F, 0x1p-140F, 2.0F};
            const Buffer trial = memory.allocate(sizeof x);
            if (!trial.data) fail("the device has no free memory");
            memory.upload(Transfer(trial.data, x.data(), sizeof x));
            session.run(support["try_arithmetic"], 1, memory.find(trial.data).buffer);
            memory.download(Transfer(x.data(), trial.data, sizeof x));
            memory.free(trial);
            if (x[0] != 0) fail("its compiler fuses multiplications with additions, which would change results");
            if (x[2] != 0x1p-139F) abilities &= ~unsigned{SPRAT_NEEDS_SUBNORMALS};
        }

        Session session;
        unsigned abilities;
        Program support;
        Memory memory{session, support};
        Launches launches{session, memory, support};
        std::unordered_map<const SpratKernel *, Entry> entries;
        std::deque<std::pair<Timing, Stretch>> timed;
    };

    Entry &entry_of(const SpratKernel &kernel) {
        const auto [place, is_new] = open_->entries.try_emplace(&kernel);
        Entry &entry = place->second;
        if (!is_new) return entry;
        try {
            const SpratOpenCl &code = kernel.opencl;
            if (const std::string lacks = lacks_text(code.needs & ~open_->abilities); !lacks.empty())
                fail("it lacks ", lacks);
            const bool is_exact =
                !(kernel.flags & SPRAT_KERNEL_FAST_MATH) && (open_->abilities & SPRAT_NEEDS_EXACT_DIVISION);
            Program program(open_->session, code.source,
                            text("-DSPRAT_KERNEL=", code.number, " -DSPRAT_LAUNCH_SIZE=", kernel.launch_size,
                                 is_exact ? " -cl-fp32-correctly-rounded-divide-sqrt" : ""),
                            cache_folder_);
            if (kernel.combine && open_->session.largest_group(program["run"]) < SPRAT_MAX_LANES)
                fail("a reduction needs groups of ", int{SPRAT_MAX_LANES}, " work-items, and the device's are smaller");
            entry.program.emplace(std::move(program));
        } catch (const Error &error) {
            entry.problem = error.what();
        }
        return entry;
    }

    Finder find_;
    std::string cache_folder_;
    std::unique_ptr<Open> open_;
};

/// Why a run would not use it, or nothing.
std::string why_unwanted(const Found &device, const Settings &settings) {
    const auto is_named = [&](const std::string &name) {
        return energy::lower_case(name).find(settings.opencl) != std::string::npos;
    };
    if (settings.opencl != "auto")
        return is_named(device.platform) || is_named(device.name) ? "" : "SPRAT_OPENCL names another";
    if (!device.is_gpu) return "it is not a GPU; SPRAT_OPENCL can name it";
    return device.is_nvidias ? "CUDA drives it; SPRAT_OPENCL can name it" : "";
}

Survey wanted_devices(const Settings &settings) {
    Survey found = survey(settings.opencl != "auto");
    std::erase_if(found.devices, [&](const Found &device) { return !why_unwanted(device, settings).empty(); });
    return found;
}

/// How many GPUs of other vendors this process may use, by the kernel's own account. Loading drivers takes too long.
int other_vendors_gpus() {
    return static_cast<int>(std::ranges::count_if(names_in("/dev/dri"), [](const std::string &node) {
        return node.starts_with("renderD") && access(("/dev/dri/" + node).c_str(), R_OK | W_OK) == 0 &&
               !read_small_file(text("/sys/class/drm/", node, "/device/vendor")).starts_with("0x10de");
    }));
}

[[noreturn]] void refuse_name(const Settings &settings) {
    const Survey found = survey(true);
    std::string message = text("SPRAT_OPENCL: error: no OpenCL device has ", energy::in_quotes(settings.opencl),
                               " in its name; the valid values are auto, off, and any part of ",
                               found.devices.empty() ? "a device's name, but there is none" : "");
    for (const Found &device : found.devices)
        message += text(&device == found.devices.data() ? "" : ", ", energy::in_quotes(device.platform), " or ",
                        energy::in_quotes(device.name));
    for (const auto &[driver, reason] : found.skipped) message += text("; ", driver, " was skipped: ", reason);
    throw energy::SettingError(message);
}

} // namespace
} // namespace opencl

void add_opencl_devices(Hardware &hardware, const Settings &settings) {
    using namespace opencl;
    const auto add = [&](Finder find) {
        if (std::ssize(hardware.devices) <= energy::max_gpus)
            hardware.devices.push_back(std::make_unique<OpenClDevice>(std::move(find), settings.cache_folder));
    };
    if (settings.opencl == "off") return;
    if (settings.opencl != "auto" || are_drivers_named()) {
        const std::vector<Found> devices = wanted_devices(settings).devices;
        hardware.has_loaded_driver = true;
        if (settings.opencl != "auto" && devices.empty()) refuse_name(settings);
        if (settings.opencl != "auto") hardware.devices.resize(1);
        for (const Found &device : devices) add([device] { return device; });
        return;
    }
    const int count = other_vendors_gpus();
    const auto surveyed = std::make_shared<std::optional<Survey>>(); // once, since a driver that hangs costs 20 s
    for (int index = 0; index < count && has_other_vendors_drivers(); ++index)
        add([index, settings, surveyed] {
            if (!*surveyed) *surveyed = wanted_devices(settings);
            const std::vector<Found> &devices = (*surveyed)->devices;
            if (index >= std::ssize(devices))
                fail("no OpenCL driver offers it; `sprat devices` lists those that are broken");
            return devices[index];
        });
}

std::vector<Unused> unused_opencl_devices(const Settings &settings) {
    if (settings.opencl == "off") return {{"OpenCL", "SPRAT_OPENCL is off"}};
    const opencl::Survey found = opencl::survey(true);
    std::vector<Unused> unused;
    for (const opencl::Found &device : found.devices)
        if (const std::string why = opencl::why_unwanted(device, settings); !why.empty())
            unused.push_back({text(device.name, " (", device.platform, ")"), why});
    for (const auto &[driver, reason] : found.skipped) unused.push_back({driver, "skipped: " + reason});
    return unused;
}

} // namespace sprat::runtime
