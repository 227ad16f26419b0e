#include "runtime/devices/opencl/programs.h"

#include "runtime/files.h"
#include "runtime/placement/cache.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <fstream>

namespace sprat::runtime::opencl {
namespace {

constexpr std::size_t most_programs = 2000;
constexpr std::uint64_t most_program_bytes = 256 << 20;

/// What comes before a driver's binary in a file. Some drivers crash on a damaged one.
struct Header {
    std::array<char, 8> format{'S', 'P', 'R', 'A', 'T', 'C', 'L', '1'};
    std::uint64_t size = 0, checksum = 0;
};

std::string first_error_in(std::string_view log) {
    const std::string_view whole = log;
    while (!log.empty())
        if (const std::string_view line = take_field(log, '\n'); line.find("error") != std::string_view::npos)
            return std::string(line.substr(0, 300));
    return std::string(whole.substr(0, std::min<std::size_t>(whole.find('\n'), 300)));
}

/// The older half goes when there are too many.
void trim(const std::string &folder) {
    const std::vector<std::string> names = names_in(folder);
    if (names.size() <= most_programs) return;
    std::multimap<time_t, std::string> by_age;
    for (const std::string &name : names)
        if (struct stat status{}; name.ends_with(".bin") && stat(text(folder, "/", name).c_str(), &status) == 0)
            by_age.emplace(status.st_mtime, text(folder, "/", name));
    for (; by_age.size() > most_programs / 2; by_age.erase(by_age.begin())) unlink(by_age.begin()->second.c_str());
}

} // namespace

Program::Program(const Session &session, std::string_view source, const std::string &options,
                 const std::string &cache_folder)
    : session_(session), options_("-cl-std=CL1.2 -w " + options) {
    Key key;
    key.add(source).add(options_);
    for (const cl_device_info what : {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION})
        key.add(session.ask_text(what));
    const std::string folder = cache_folder + "/opencl", path = text(folder, "/", key.value(), ".bin");
    if (!cache_folder.empty() && load(path)) return;

    cl_int status = CL_SUCCESS;
    const char *start = source.data();
    const std::size_t length = source.size();
    program_.reset(session.api.clCreateProgramWithSource(session.context(), 1, &start, &length, &status));
    check(status, "give the driver its code");
    if ((status = build()) != CL_SUCCESS)
        fail("the driver did not build its OpenCL code (error ", status, "): ",
             first_error_in(
                 text_from(session.api.clGetProgramBuildInfo, program_.get(), session.device, CL_PROGRAM_BUILD_LOG)));
    if (cache_folder.empty()) return;
    make_folders(folder);
    keep(path);
    trim(folder);
}

cl_int Program::build() const {
    return session_.api.clBuildProgram(program_.get(), 1, &session_.device, options_.c_str(), nullptr, nullptr);
}

bool Program::load(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    Header header;
    if (!file.read(reinterpret_cast<char *>(&header), sizeof header) || header.format != Header().format ||
        header.size > most_program_bytes)
        return false;
    std::string binary(header.size, '\0');
    if (!file.read(binary.data(), std::ssize(binary)) || Key().add(binary).value() != header.checksum) return false;
    cl_int status = CL_SUCCESS;
    const auto *bytes = reinterpret_cast<const unsigned char *>(binary.data());
    const std::size_t size = binary.size();
    program_.reset(session_.api.clCreateProgramWithBinary(session_.context(), 1, &session_.device, &size, &bytes,
                                                          nullptr, &status));
    return status == CL_SUCCESS && build() == CL_SUCCESS;
}

void Program::keep(const std::string &path) const {
    Header header{.size =
                      number_from<std::size_t>(session_.api.clGetProgramInfo, program_.get(), CL_PROGRAM_BINARY_SIZES)};
    if (header.size == 0 || header.size > most_program_bytes) return;
    std::vector<char> contents(sizeof header + header.size);
    char *binary = contents.data() + sizeof header;
    if (session_.api.clGetProgramInfo(program_.get(), CL_PROGRAM_BINARIES, sizeof binary, static_cast<void *>(&binary),
                                      nullptr) != CL_SUCCESS)
        return;
    header.checksum = Key().add({binary, header.size}).value();
    std::memcpy(contents.data(), &header, sizeof header);
    replace_file(path, std::as_bytes(std::span(contents)));
}

cl_kernel Program::operator[](const std::string &name) {
    Owned<cl_kernel> &kernel = kernels_[name];
    if (kernel) return kernel.get();
    cl_int status = CL_SUCCESS;
    kernel.reset(session_.api.clCreateKernel(program_.get(), name.c_str(), &status));
    check(status, "find a kernel's OpenCL code");
    return kernel.get();
}

} // namespace sprat::runtime::opencl
