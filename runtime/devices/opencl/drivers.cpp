#include "runtime/devices/opencl/drivers.h"

#include "energy/text.h"
#include "runtime/files.h"
#include "runtime/last_thread.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <set>

namespace sprat::runtime::opencl {
namespace {

constexpr std::chrono::seconds trial_limit{20};
constexpr cl_uint nvidia_vendor = 0x10de;

struct Listed {
    std::string origin, library;
};

std::string_view variable(const char *name) {
    const char *value = std::getenv(name);
    return value ? value : "";
}

bool is_nvidias(const Listed &driver) { return driver.library.find("libnvidia-opencl") != std::string::npos; }

Listed read_listing(const std::string &path) {
    const std::string contents = read_small_file(path);
    std::string_view rest = contents, line;
    if (rest.starts_with("\xef\xbb\xbf")) rest.remove_prefix(3);
    while (line.empty() && !rest.empty()) line = energy::trimmed(take_field(rest, '\n'));
    return {path, std::string(line)};
}

std::vector<Listed> listed_drivers() {
    std::vector<Listed> listed;
    for (std::string_view rest = variable("OCL_ICD_FILENAMES"); !rest.empty();)
        if (const std::string library(take_field(rest, ':')); !library.empty()) listed.push_back({library, library});
    const std::string place(variable("OCL_ICD_VENDORS").empty() ? "/etc/OpenCL/vendors" : variable("OCL_ICD_VENDORS"));
    const auto is_listing = [](const std::string &name) { return energy::lower_case(name).ends_with(".icd"); };
    if (is_listing(place)) listed.push_back(read_listing(place));
    for (const std::string &name : names_in(place))
        if (is_listing(name)) listed.push_back(read_listing(text(place, "/", name)));
    return listed;
}

std::vector<cl_platform_id> platforms_of(const std::string &library) {
    void *handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!handle) fail("it does not load: ", dlerror());
    const auto find = reinterpret_cast<void *(*)(const char *)>(dlsym(handle, "clGetExtensionFunctionAddress"));
    const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(find ? find("clIcdGetPlatformIDsKHR") : nullptr);
    if (!list) fail(library, " is not an OpenCL driver: it lacks clIcdGetPlatformIDsKHR");
    cl_uint count = 0;
    const cl_int status = list(0, nullptr, &count);
    if (status == CL_PLATFORM_NOT_FOUND_KHR || (status == CL_SUCCESS && count == 0)) fail("it has found no hardware");
    check(status, "list its platforms");
    std::vector<cl_platform_id> platforms(count);
    check(list(count, platforms.data(), nullptr), "list its platforms");
    return platforms;
}

std::vector<Found> devices_of(const std::string &library) {
    const last_thread::StartingDriver starting;
    std::vector<Found> found;
    for (cl_platform_id platform : platforms_of(library)) {
        const Api &api = api_of(platform);
        cl_uint count = 0;
        const cl_int status = api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
        if (status == CL_DEVICE_NOT_FOUND) continue;
        check(status, "list its devices");
        std::vector<cl_device_id> devices(count);
        check(api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr), "list its devices");
        for (cl_device_id id : devices)
            found.push_back(
                {id, text_from(api.clGetPlatformInfo, platform, CL_PLATFORM_NAME),
                 text_from(api.clGetDeviceInfo, id, CL_DEVICE_NAME),
                 (number_from<cl_device_type>(api.clGetDeviceInfo, id, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0,
                 number_from<cl_uint>(api.clGetDeviceInfo, id, CL_DEVICE_VENDOR_ID) == nvidia_vendor});
    }
    if (found.empty()) fail("it has no device");
    return found;
}

[[noreturn]] void try_in_child(const std::string &library, int verdict) {
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO), dup2(nowhere, STDERR_FILENO);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT}) std::signal(signal, SIG_DFL);
    std::atexit([] { _exit(1); }); // the program's own handlers are not for this process
    try {
        devices_of(library);
    } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the parent meets it again
    }
    _exit(write(verdict, "", 1) == 1 ? 0 : 1);
}

/// Throws Error if loading it would end or hang the program. The program may reap children, so a pipe tells.
void try_out(const std::string &library) {
    std::array<int, 2> ends{};
    if (dlopen(library.c_str(), RTLD_NOW | RTLD_NOLOAD) || pipe2(ends.data(), O_CLOEXEC) != 0) return;
    const pid_t child = fork();
    if (child == 0) try_in_child(library, ends[1]);
    close(ends[1]);
    const auto deadline = std::chrono::steady_clock::now() + trial_limit;
    pollfd news{ends[0], POLLIN, 0};
    while (poll(&news, 1, 100) <= 0 && std::chrono::steady_clock::now() < deadline) {
    }
    close(ends[0]);
    if (child < 0) return;
    int status = 0;
    if (news.revents == 0) kill(child, SIGKILL);
    waitpid(child, &status, news.revents == 0 ? WNOHANG : 0); // one that is stuck in the kernel never ends
    if (news.revents == 0) fail("it did not start within ", trial_limit.count(), " s");
    if (!(news.revents & POLLIN))
        fail("it ends the process as it starts",
             WIFSIGNALED(status) ? text(" (", strsignal(WTERMSIG(status)), ")") : "");
}

} // namespace

// Toolkits set OCL_ICD_FILENAMES for every program, so that one shows no wish to use OpenCL.
bool are_drivers_named() { return !variable("OCL_ICD_VENDORS").empty(); }

bool has_other_vendors_drivers() { return !std::ranges::all_of(listed_drivers(), is_nvidias); }

Survey survey(bool with_nvidia) {
    Survey result;
    std::set<cl_device_id> seen; // two files may name one driver
    for (const Listed &driver : listed_drivers()) {
        const auto &[origin, library] = driver;
        if (!with_nvidia && is_nvidias(driver)) continue;
        try {
            if (library.empty()) fail("the file is empty, or cannot be read");
            try_out(library);
            for (const Found &device : devices_of(library))
                if (seen.insert(device.id).second) result.devices.push_back(device);
        } catch (const Error &error) {
            result.skipped.push_back({origin, error.what()});
        }
    }
    return result;
}

} // namespace sprat::runtime::opencl
