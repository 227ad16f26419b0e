#pragma once

#include "runtime/devices/opencl/session.h"

#include <map>

namespace sprat::runtime::opencl {

/// A built program, whose kernels are made when they are first asked for.
class Program {
public:
    /// Takes it from `cache_folder`, if that is given and has it; or else builds it, and keeps it there. Throws Error.
    Program(const Session &session, std::string_view source, const std::string &options,
            const std::string &cache_folder);

    cl_kernel operator[](const std::string &name);

private:
    bool load(const std::string &path);
    void keep(const std::string &path) const;
    [[nodiscard]] cl_int build() const;

    const Session &session_;
    std::string options_;
    Owned<cl_program> program_;
    std::map<std::string, Owned<cl_kernel>> kernels_;
};

} // namespace sprat::runtime::opencl
