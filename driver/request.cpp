#include "driver/request.h"

#include "driver/library/header.h"
#include "driver/paths.h"
#include "driver/scratch.h"

#include <algorithm>
#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/BinaryFormat/Magic.h>
#include <stdexcept>

namespace sprat::driver {
namespace {

using llvm::StringRef;

template <class... Arguments> [[noreturn]] void refuse(fmt::format_string<Arguments...> format,
                                                       Arguments &&...arguments) {
    throw std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...));
}

bool is_one_of(StringRef word, std::initializer_list<StringRef> words) { return std::ranges::count(words, word) > 0; }

bool holds_machine_code(const std::string &file) {
    using llvm::file_magic;
    file_magic magic;
    std::error_code ignored;
    return fs::is_regular_file(file, ignored) && !llvm::identify_magic(file, magic) &&
           (magic == file_magic::elf_relocatable || magic == file_magic::archive ||
            magic == file_magic::elf_shared_object);
}

InputKind kind_of(const std::string &file) {
    const std::string ending = fs::path(file).extension();
    if (ending == ".C" || is_one_of(StringRef(ending).lower(), {".cpp", ".cc", ".cxx"})) return InputKind::Cpp;
    if (StringRef(ending).equals_insensitive(".sprat")) return InputKind::Sprat;
    if (ending == ".c") return InputKind::C;
    if (ending == ".cu") return InputKind::Cuda;
    if (is_one_of(ending, {".o", ".a", ".so"}) || StringRef(file).contains(".so.") || holds_machine_code(file))
        return InputKind::LinkerFile;
    refuse("cannot tell what '{}' is: inputs end in .sprat, .c, .cpp, .cu, .o, .a or .so", file);
}

/// For a word that starts like an option.
bool names_an_input(const std::string &word) {
    std::error_code ignored;
    return is_one_of(fs::path(word).extension().string(), {".sprat", ".c", ".cpp", ".cu", ".o"}) &&
           fs::is_regular_file(word, ignored);
}

Emitted emitted_form(StringRef name) {
    const auto form = llvm::StringSwitch<std::optional<Emitted>>(name)
                          .CaseLower("cpp", Emitted::Cpp)
                          .CaseLower("cuda", Emitted::Cuda)
                          .CaseLower("opencl", Emitted::OpenCl)
                          .CaseLower("ir", Emitted::Ir)
                          .CaseLower("llvm", Emitted::Llvm)
                          .CaseLower("ptx", Emitted::Ptx)
                          .Default(std::nullopt);
    if (!form) refuse("--emit={}: the forms are cpp, cuda, opencl, ir, llvm and ptx", name.str());
    return *form;
}

class Parser {
public:
    explicit Parser(std::span<const std::string> words) : rest_(words) {}

    Request parse() && {
        while (!rest_.empty()) {
            word_ = next();
            if (word_ == "--")
                request_.program_arguments.assign(rest_.begin(), rest_.end()), rest_ = {};
            else if (!word_.starts_with('-'))
                request_.inputs.push_back({kind_of(word_), word_});
            else if (names_an_input(word_))
                request_.inputs.push_back({kind_of(word_), "./" + word_});
            else if (!take_own_option() && !take_linker_flag() && !take_dependency_flag() && !take_compiler_flag())
                refuse("unknown option '{}'; spratc --help lists them", word_);
        }
        return std::move(request_);
    }

private:
    std::string next() {
        std::string word = rest_.front();
        rest_ = rest_.subspan(1);
        return word;
    }

    /// The value of -Ifolder or -I folder; of --emit=ir or --emit ir.
    std::optional<std::string> value_of(StringRef option) {
        StringRef joined = word_;
        if (!joined.consume_front(option)) return std::nullopt;
        if (joined.empty() && rest_.empty()) refuse("'{}' needs a value", word_);
        if (joined.empty()) return next();
        if (option.starts_with("--") && !joined.consume_front("=")) return std::nullopt;
        return joined.str();
    }

    void aim_at(Goal goal) {
        if (request_.goal == Goal::Help || request_.goal == Goal::Version) return;
        const bool only_informs = goal == Goal::Help || goal == Goal::Version;
        if (!only_informs && !goal_word_.empty() && goal_word_ != word_)
            refuse("'{}' and '{}' cannot be used together", goal_word_, word_);
        request_.goal = goal;
        goal_word_ = word_;
    }

    bool take_own_option() {
        if (word_ == "-c")
            aim_at(Goal::Objects);
        else if (word_ == "-shared")
            aim_at(Goal::Library);
        else if (word_ == "--archive")
            aim_at(Goal::Archive);
        else if (word_ == "--run")
            aim_at(Goal::Run);
        else if (word_ == "--help" || word_ == "-h")
            aim_at(Goal::Help);
        else if (word_ == "--version")
            aim_at(Goal::Version);
        else if (word_ == "--check")
            request_.kernels.check = true;
        else if (word_ == "--fast-math")
            request_.kernels.fast_math = true;
        else if (word_ == "--no-fusion")
            request_.kernels.fuse = false;
        else if (word_ == "--explain")
            request_.explain = true;
        else if (word_ == "--no-cuda")
            request_.cuda = false;
        else if (const auto form = value_of("--emit"))
            aim_at(Goal::Emit), request_.emitted = emitted_form(*form);
        else if (const auto list = value_of("--cuda-arch"))
            for (const StringRef name : llvm::split(*list, ',')) request_.cuda_architectures.push_back(name.str());
        else if (const auto path = value_of("-o"))
            request_.output = *path;
        else if (const auto header = value_of("--header"))
            request_.header = *header;
        else if (word_ == "-static" || word_ == "-static-pie")
            refuse("'{}' is not supported: a program loads the GPU's driver, which takes the shared C library. The "
                   "runtime and the C++ library are always linked statically",
                   word_);
        else if (word_ == "--mpi")
            request_.mpi = true;
        else
            return false;
        return true;
    }

    bool take_linker_flag() {
        const auto add = [this](std::string flag) {
            request_.inputs.push_back({InputKind::LinkerFlag, std::move(flag)});
        };
        if (const auto library = value_of("-l"))
            add("-l" + *library);
        else if (const auto folder = value_of("-L"))
            add("-L" + *folder);
        else if (const auto flag = value_of("-Xlinker"))
            add("-Xlinker"), add(*flag);
        else if (word_.starts_with("-Wl,") || word_.starts_with("-fuse-ld=") ||
                 is_one_of(word_, {"-s", "-rdynamic", "-pie", "-no-pie", "-static-libgcc", "-static-libstdc++"}))
            add(word_);
        else
            return false;
        return true;
    }

    bool take_dependency_flag() {
        if (is_one_of(word_, {"-MD", "-MMD", "-MP"}))
            request_.dependency_flags.push_back(word_);
        else if (const auto file = value_of("-MF"))
            request_.dependency_file = *file;
        else if (const auto target = value_of("-MT"))
            request_.dependency_targets.push_back("-MT" + *target);
        else if (const auto quoted = value_of("-MQ"))
            request_.dependency_targets.push_back("-MQ" + *quoted);
        else
            return false;
        return true;
    }

    bool take_compiler_flag() {
        for (const char *option : {"-I", "-D", "-U", "-isystem", "-include"})
            if (const auto value = value_of(option)) {
                request_.preprocessor_flags.insert(request_.preprocessor_flags.end(), {option, *value});
                return true;
            }
        if (word_.starts_with("-O"))
            request_.optimisation = word_, request_.kernels.optimise = word_ != "-O0";
        else if (word_.starts_with("-std="))
            (StringRef(word_).contains("++") ? request_.cpp_flags : request_.c_flags).push_back(word_);
        else if (word_.starts_with("-fsanitize") || word_.starts_with("-fno-sanitize"))
            request_.sanitizer_flags.push_back(word_);
        else if (word_.starts_with("-g"))
            request_.host_flags.push_back(word_), request_.kernels.debug = word_ != "-g0";
        else if (word_.starts_with("-W") || word_.starts_with("-f") || word_.starts_with("-m") ||
                 is_one_of(word_, {"-w", "-pedantic", "-pedantic-errors", "-pthread", "-pipe", "--coverage"}))
            request_.host_flags.push_back(word_);
        else
            return false;
        if (word_.starts_with("-fopenmp") || is_one_of(word_, {"--coverage", "-fprofile-arcs"}))
            request_.inputs.push_back({InputKind::LinkerFlag, word_});
        return true;
    }

    std::span<const std::string> rest_;
    std::string word_, goal_word_;
    Request request_;
};

void check_file(const Request &request, const Input &input) {
    std::error_code failure;
    const fs::file_status status = fs::status(input.text, failure);
    if (failure) refuse("cannot read '{}': {}", input.text, failure.message());
    if (fs::is_directory(status)) refuse("'{}' is a folder", input.text);
    if (request.output && fs::equivalent(input.text, *request.output, failure))
        refuse("-o would overwrite the input '{}'", input.text);
    if (request.goal == Goal::Emit && input.kind != InputKind::Sprat)
        refuse("--emit takes only .sprat files, not '{}'", input.text);
    // An object may declare variants, against which the other inputs are checked.
    const auto is_foreign = [](const Input &other) { return other.is_source() && other.kind != InputKind::Sprat; };
    if (request.goal == Goal::Objects && !input.is_source() && std::ranges::none_of(request.inputs, is_foreign))
        refuse("-c has nothing to compile in '{}'", input.text);
}

void check_output(const Request &request, const fs::path &output) {
    std::error_code ignored;
    if (fs::is_directory(output, ignored)) refuse("-o names the folder '{}', not a file", output.string());
    if (output.has_parent_path() && !fs::is_directory(output.parent_path(), ignored))
        refuse("cannot write '{}': there is no folder '{}'", output.string(), output.parent_path().string());
    // As in `spratc -o a.sprat b.sprat`, where the program's name was forgotten.
    if (request.goal != Goal::Emit && is_one_of(output.extension().string(), {".sprat", ".c", ".cpp", ".cu", ".h"}))
        refuse("-o would overwrite '{}', which is named like a source file", output.string());
}

void check_header(const Request &request, const fs::path &header) {
    if (request.goal != Goal::Library && request.goal != Goal::Archive && request.goal != Goal::Objects)
        refuse("--header needs -shared or -c, or --archive");
    if (!is_one_of(StringRef(header.extension().string()).lower(), {".h", ".hh", ".hpp", ".hxx"}))
        refuse("--header={}: a header's name ends in .h, .hh, .hpp or .hxx", header.string());
    std::error_code ignored;
    if (fs::is_regular_file(header, ignored) && !fs::is_empty(header, ignored) &&
        !is_generated_header(read_text(header)))
        refuse("--header would overwrite '{}', which spratc did not write", header.string());
}

void check_for_archive(const Request &request) {
    if (!request.output) refuse("--archive needs -o");
    for (const Input &input : request.inputs) {
        const bool is_compilers_too = std::ranges::count(request.host_flags, input.text) > 0;
        if (input.kind == InputKind::LinkerFlag && !is_compilers_too)
            refuse("--archive links nothing, so it has no use for '{}'", input.text);
    }
}

void check(const Request &request) {
    long files = 0;
    for (const Input &input : request.inputs)
        if (input.kind != InputKind::LinkerFlag) check_file(request, input), ++files;
    if (files == 0) refuse("no input files; spratc --help shows how to name them");
    if (request.goal == Goal::Archive) check_for_archive(request);
    if (request.mpi && (request.goal == Goal::Library || request.goal == Goal::Archive))
        refuse("--mpi is for programs, not libraries: give it when the program is linked");
    if (request.output) check_output(request, *request.output);
    if (request.header) check_header(request, *request.header);
    if (request.goal == Goal::Objects) files = std::ranges::count_if(request.inputs, &Input::is_source);
    if (request.output && files > 1 && (request.goal == Goal::Objects || request.goal == Goal::Emit))
        refuse("-o names one file, but there are {} sources", files);
    if (request.goal != Goal::Run && !request.program_arguments.empty()) refuse("arguments after '--' need --run");
}

} // namespace

Request parse_request(std::span<const std::string> words) {
    Request request = Parser(words).parse();
    if (request.goal != Goal::Help && request.goal != Goal::Version) check(request);
    return request;
}

fs::path output_for(const Request &request, const Input &source) {
    if (request.output) return *request.output;
    return request.goal == Goal::Objects ? fs::path(source.text).filename().replace_extension(".o") : "a.out";
}

std::string_view help_text() {
    return R"(Usage: spratc [options] FILE... [-o PROGRAM]
       spratc --run [options] FILE... [-- ARGUMENTS]

Compiles .sprat, .c, .cpp and .cu files, and links them with .o, .a and .so files, into
one program that holds its kernels for the CPU and for GPUs.

What to make:
  -o FILE            Name the result (default: a.out)
  -c                 Make an object of each source, and do not link
  -shared            Make a library of the kernels and functions that are not static
  --archive          Likewise, but a static library
  --header=FILE      With those or -c, also write a header for C and C++ callers
  --mpi              Make a program that mpirun can divide among ranks; it needs mpicc
  --run              Compile, then run the program
  --emit=FORM        Print the kernels as cpp, cuda, opencl, ir, llvm or ptx
  --no-fusion        Build no fused kernels or passes of sweeps, which compiles faster
  --explain          Also say how each kernel runs, and why it is not vectorised

Kernels:
  --check            Stop at a division by zero or a subscript out of range
  --fast-math        Allow fused and approximate arithmetic, whose bits vary by processor
  --no-cuda          Build no CUDA code; OpenCL code is always there
  --cuda-arch=LIST   GPUs to build for, as in sm_80,sm_90 (default: sm_75 and all newer)

As for cc:
  -I -D -U -isystem -include -std= -O -g -W... -f... -m... -fsanitize= --coverage
  -MD -MMD -MP -MF -MT -MQ -L -l -Wl, -s
  --help --version

Host code is optimised with -O2 unless told otherwise. The maths and thread libraries are
always linked. Where kernels run is decided when the program runs: see `sprat --help`.
)";
}

} // namespace sprat::driver
