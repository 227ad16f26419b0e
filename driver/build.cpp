#include "driver/build.h"

#include "codegen/explain.h"
#include "codegen/opencl/source.h"
#include "codegen/sources.h"
#include "codegen/targets/llvm_backend.h"
#include "driver/dependencies.h"
#include "driver/library/archive.h"
#include "driver/library/contents.h"
#include "driver/library/header.h"
#include "driver/messages.h"
#include "driver/mpi.h"
#include "driver/nvcc_words.h"
#include "driver/paths.h"
#include "driver/variants/imports.h"
#include "frontend/frontend.h"
#include "ir/printer.h"

#include <map>
#include <unistd.h>
#include <utility>

namespace sprat::driver {

namespace {

/// They declare the variants that the others may define.
std::vector<const Input *> sprat_first(const std::vector<Input> &inputs) {
    std::vector<const Input *> ordered;
    ordered.reserve(inputs.size());
    for (const Input &input : inputs) ordered.push_back(&input);
    std::ranges::stable_partition(ordered, [](const Input *input) { return input->kind == InputKind::Sprat; });
    return ordered;
}

} // namespace

struct Build::Translated {
    frontend::Unit unit;
    codegen::Plan plan;
    std::optional<std::string> gpu_absent;
};

Build::Build(const Request &request, const fs::path &home, Scratch &scratch)
    : request_(request), tools_(request, home), scratch_(scratch), outputs_(scratch) {
    for (const Input &input : request.inputs)
        if (input.kind != InputKind::LinkerFlag) outputs_.protect(input.text);
    Notes notes;
    for (const Input &input : request.inputs)
        if (input.kind == InputKind::LinkerFile) notes.add_from(input.text);
    for (const frontend::Interface &interface : notes.interfaces) llvm::append_range(variants_, interface.variants);
}

fs::path Build::list_of_reads(const Input *source) {
    return lists_of_reads_.emplace_back(source, scratch_.file(".d")).second;
}

void Build::publish() {
    for (const SideFiles &files : side_files_) files.add_to(outputs_);
    std::map<fs::path, std::string> rules;
    for (const auto &[source, list] : lists_of_reads_) {
        std::vector<std::string> files = prerequisites_in(read_text(list));
        // nvcc cuts a path short at a quotation mark, and Make would look for a rule for what is left.
        std::erase_if(files, [&](const std::string &file) {
            return file.starts_with(scratch_.folder().native()) || access(file.c_str(), F_OK) != 0;
        });
        for (const std::string &file : files) outputs_.protect(file);
        if (const auto file = source ? dependency_file_for(request_, *source) : std::nullopt)
            rules[*file] += dependency_rule(request_, *source, files);
    }
    for (const auto &[file, text] : rules) write_text(outputs_.draft(file), text);
    outputs_.publish();
}

void Build::note_cpu_only() {
    if (request_.cuda && request_.goal != Goal::Emit && !std::exchange(said_cpu_only_, true))
        print_note(*tools_.why_no_cuda() + ", so kernels are built for the CPU alone; --no-cuda asks for that quietly");
}

std::optional<Build::Translated> Build::translate(const Input &source) {
    codegen::initialise_llvm();
    const SideFiles &beside = side_files_.emplace_back(request_, source, scratch_.file(".o"));
    std::optional<frontend::Unit> unit = frontend::translate(
        {source.text, tools_.clang(), tools_.include_folder(),
         tools_.clang_flags(source, list_of_reads(&source), beside), [this] { return tools_.cuda() != nullptr; }});
    if (!unit) return std::nullopt;
    llvm::append_range(variants_, unit->interface.variants);
    if (has_cuda(variants_) && !tools_.cuda()) note_cpu_only();
    if (request_.goal != Goal::Emit) add_interface(*unit);
    codegen::Plan plan = codegen::make_plan(unit->program, request_.kernels);
    std::optional<std::string> gpu_absent = plan.has_gpu_code() ? tools_.why_no_cuda() : std::nullopt;
    if (gpu_absent && request_.cuda) {
        note_cpu_only();
        gpu_absent = "when it was built, " + *gpu_absent;
    }
    if (request_.explain) write_text("-", codegen::explain(plan, gpu_absent));
    return Translated{std::move(*unit), std::move(plan), std::move(gpu_absent)};
}

codegen::CppCompilation Build::cpp_compilation() const {
    return {tools_.clang(), tools_.include_folder(), request_.kernels, request_.sanitizer_flags};
}

void Build::compile_cuda(const codegen::Plan &plan, codegen::CudaOutput kind, const fs::path &source,
                         const fs::path &output) {
    if (!tools_.cuda()) throw std::runtime_error("there is no PTX without the CUDA toolkit");
    const std::string text = codegen::cuda_source(plan);
    write_text(source, text);
    codegen::Options options = plan.options;
    options.debug = options.debug && text.find("\\\"") == std::string::npos && nvcc_can_name(".");
    fs::path include_folder = tools_.include_folder();
    if (!codegen::is_plain_to_shell(include_folder.native())) {
        include_folder = fs::path(source).replace_extension(".include");
        fs::create_directory_symlink(tools_.include_folder(), include_folder);
    }
    if (!codegen::run_command(tools_.cuda()->kernels_command(source, include_folder, options, kind, output)))
        throw std::runtime_error("the CUDA toolkit did not compile the kernels; --no-cuda builds for the CPU alone");
}

std::string Build::text_of(const Translated &translated) {
    const auto &[unit, plan, gpu_absent] = translated;
    const fs::path file = scratch_.file(".txt");
    std::string text;
    switch (request_.emitted) {
    case Emitted::Cpp: return codegen::cpp_source(plan, gpu_absent);
    case Emitted::Cuda: return codegen::cuda_source(plan);
    case Emitted::OpenCl: return codegen::opencl::source(plan, tools_.include_folder());
    case Emitted::Ir:
        for (const ir::Kernel &kernel : unit.program.kernels) text += ir::to_string(kernel) + "\n";
        return text;
    case Emitted::Llvm:
        llvm::raw_string_ostream(text) << "; The host code\n" << *unit.host;
        for (const codegen::InstructionSet &target : codegen::instruction_sets) {
            compile_cpp(codegen::cpp_source(plan, gpu_absent), cpp_compilation(), target, codegen::CppOutput::LlvmText,
                        file);
            text += fmt::format("\n; The kernels, for {}\n{}", target.name, read_text(file));
        }
        return text;
    case Emitted::Ptx: compile_cuda(plan, codegen::CudaOutput::Ptx, scratch_.file(".cu"), file); break;
    }
    return read_text(file);
}

bool Build::emit() {
    for (const Input &source : request_.inputs) {
        if (!source.is_source()) continue;
        const std::optional<Translated> translated = translate(source);
        if (!translated) return false;
        write_text(outputs_.draft(request_.output.value_or("-")), text_of(*translated));
    }
    return true;
}

Build::Objects Build::start_compiling(const Translated &translated) {
    const codegen::Plan &plan = translated.plan;
    Objects objects;
    const auto start = [&](const std::function<void(const fs::path &)> &make) {
        objects.push_back(scratch_.file(".o"));
        jobs_.start([&] { return make(objects.back()), true; });
    };

    // The longest first.
    if (plan.has_gpu_code() && !translated.gpu_absent) {
        const fs::path source = scratch_.file(".cu"), image = scratch_.file(".fatbin");
        start([&](const fs::path &object) {
            compile_cuda(plan, codegen::CudaOutput::FatBinary, source, image);
            codegen::write_data_object(image, plan.gpu_image_symbol(), object);
        });
    }
    if (!plan.kernels.empty() || !plan.sorts.empty() || !plan.tasks.empty()) {
        const std::string source = codegen::cpp_source(plan, translated.gpu_absent);
        for (const codegen::InstructionSet &target : codegen::instruction_sets)
            start([&](const fs::path &object) {
                compile_cpp(source, cpp_compilation(), target, codegen::CppOutput::Object, object);
            });
    }
    if (plan.has_gpu_code()) {
        const fs::path text = scratch_.file(".cl");
        start([&](const fs::path &object) {
            write_text(text, codegen::opencl::source(plan, tools_.include_folder()) + '\0');
            codegen::write_data_object(text, codegen::opencl::source_symbol(plan), object);
        });
    }
    start([&](const fs::path &object) { codegen::write_object(*translated.unit.host, plan.options.optimise, object); });
    return objects;
}

std::optional<Build::Objects> Build::start_compiling(const Input &source) {
    if (source.kind == InputKind::Sprat) {
        const std::optional<Translated> translated = translate(source);
        return translated ? std::optional(start_compiling(*translated)) : std::nullopt;
    }
    return start_compiling_foreign(source);
}

Build::Objects Build::start_compiling_foreign(const Input &source) {
    const fs::path object =
        request_.goal == Goal::Objects ? outputs_.draft(output_for(request_, source)) : scratch_.file(".o");
    Input compiled = source;
    if (may_be_left_out(source) && !tools_.cuda()) {
        note_cpu_only();
        compiled = {InputKind::C, scratch_.file(".c")};
        write_text(compiled.text, "typedef int left_out;\n");
    }
    const codegen::Command command = tools_.compile_command(compiled, object, list_of_reads(&source),
                                                            side_files_.emplace_back(request_, source, object));
    const fs::path epilogue = variants_.empty() ? fs::path() : scratch_.file_named("signatures.cu");
    jobs_.start([&] {
        return codegen::run_command(command) &&
               (variants_.empty() ||
                check_signatures(variants_, object, compiled.kind, epilogue, tools_.check_command(compiled, epilogue)));
    });
    return {object};
}

/// Gives each input's words for the linker.
std::optional<std::vector<Build::Objects>> Build::start_compiling_all() {
    std::vector<Objects> all(request_.inputs.size());
    for (const Input *input : sprat_first(request_.inputs)) {
        if (request_.goal == Goal::Archive && input->kind == InputKind::LinkerFlag) continue;
        const std::optional<Objects> objects = input->is_source() ? start_compiling(*input) : Objects{input->text};
        if (!objects) return std::nullopt;
        all[input - request_.inputs.data()] = *objects;
    }
    return all;
}

void Build::write_header(const Notes &notes) {
    if (request_.header) write_text(outputs_.draft(*request_.header), header_text(merged_interface(notes.interfaces)));
}

bool Build::make_objects() {
    Notes notes;
    for (const Input *input : sprat_first(request_.inputs)) {
        const Input &source = *input;
        if (!source.is_source()) continue;
        const std::optional<Objects> parts = start_compiling(source);
        if (!parts || !jobs_.finish()) return false;
        if (source.kind != InputKind::Sprat) continue;
        const fs::path object = outputs_.draft(output_for(request_, source));
        if (!codegen::run_command(tools_.merge_command(*parts, object))) return false;
        if (request_.header) notes.add_from(object);
    }
    write_header(notes);
    return true;
}

bool Build::make_program(const fs::path &program) {
    const fs::path draft = outputs_.draft(program);
    std::vector<std::string> for_linker;
    const bool is_archive = request_.goal == Goal::Archive;
    const std::optional<std::vector<Objects>> all = start_compiling_all();
    if (!all || !jobs_.finish()) return false;
    for (const Objects &objects : *all) llvm::append_range(for_linker, objects);
    if (is_archive || request_.goal == Goal::Library) {
        Contents contents(is_archive ? Contents::Kind::Archive : Contents::Kind::Shared, for_linker, scratch_);
        write_header(contents.notes());
        for_linker = std::move(contents).with_guards();
    }
    if (is_archive) return write_archive(for_linker, draft), true;
    return link(std::move(for_linker), draft);
}

bool Build::link(std::vector<std::string> for_linker, const fs::path &program) {
    const bool has_cuda_variants = has_cuda(variants_);
    if (has_cuda_variants && tools_.cuda()) {
        codegen::initialise_llvm();
        import_cuda_libraries(for_linker, tools_.cuda()->library_folders(), scratch_.file(".o"));
    } else if (has_cuda_variants) {
        std::erase_if(for_linker, names_cuda_library);
        std::erase_if(variants_, [](const auto &variant) { return variant.is_cuda; });
    }
    if (request_.mpi) llvm::append_range(for_linker, link_to_mpi(tools_.include_folder(), scratch_.file(".o")));
    for_linker.insert(for_linker.begin(), {"-Xlinker", "--dependency-file=" + list_of_reads(nullptr).string()});
    if (codegen::run_command(tools_.link_command(for_linker, program, has_cuda_variants))) return true;
    report_unlinked(variants_, for_linker);
    return false;
}

} // namespace sprat::driver
