#include "codegen/text/sorts.h"

#include "codegen/opencl/source.h"
#include "ir/printer.h"

#include <algorithm>
#include <llvm/Support/xxhash.h>

namespace sprat::codegen {
namespace {

std::string identifier_of(const ir::Sort &sort) {
    return fmt::format("sort_{}_{}", static_cast<int>(sort.key), sort.value_bytes);
}

std::string entry_of(const Plan &plan, const ir::Sort &sort) { return plan.prefix + "_" + identifier_of(sort); }

/// As many as fit in a block's shared memory, where keys and small values take turns.
long keys_per_thread(const ir::Sort &sort) { return size_of(sort.key) > 4 || sort.value_bytes > 4 ? 8 : 16; }

void write_description(const Plan &plan, const ir::Sort &sort, const std::optional<std::string> &gpu_absent,
                       Writer &out) {
    const std::string entry = entry_of(plan, sort);
    const long key_bytes = size_of(sort.key);
    out.line("SPRAT_INTERNAL SpratCpuEntry SPRAT_EACH_ENTRY({});", entry);
    out.open("const SpratParameter parameters[] =");
    for (const auto &[name, bytes] : {std::pair{"keys", key_bytes}, std::pair{"values", sort.value_bytes}})
        if (bytes > 0)
            out.line("{{.name = \"{0}\", .mode = SPRAT_INOUT, .element_size = {1}, .offset = "
                     "__builtin_offsetof(Sort::Launch, {0})}},",
                     name, bytes);
    out.close(";");
    out.open("extern SPRAT_HIDDEN const SpratKernel description asm({}) =", ir::quoted(sort.symbol()));
    out.line(".abi_version = SPRAT_ABI_VERSION,");
    out.line(".name = \"streamSort\",");
    out.line(".site = {{{}, {}}},", ir::quoted(*sort.location.file), sort.location.line);
    out.line(".flags = SPRAT_KERNEL_OPENCL | SPRAT_KERNEL_IRREGULAR | SPRAT_KERNEL_SORTS,");
    out.line(".min_rank = 1, .max_rank = 1,");
    out.line(".parameter_count = {}, .parameters = parameters,", sort.value_bytes > 0 ? 2 : 1);
    out.line(".launch_size = sizeof(Sort::Launch),");
    out.line(".operations = {}, .bytes = {},", 8 * key_bytes, key_bytes * (1 + 2 * (key_bytes + sort.value_bytes)));
    out.line(".cpu = {{SPRAT_EACH_ENTRY({})}},", entry);
    if (gpu_absent)
        out.line(".gpu_absent = {},", ir::quoted(*gpu_absent));
    else
        out.line(".gpu_image = {}, .gpu_entry = \"{}\",", plan.gpu_image_symbol(), entry);
    out.line(".gpu_pack = {},", keys_per_thread(sort));
    out.line(".fingerprint = {:#x},",
             llvm::xxh3_64bits(SPRAT_VERSION " " + sort.symbol() + (plan.options.optimise ? "" : " -O0")));
    out.line(".opencl = {},", opencl::description(plan, sort));
    out.close(";");
}

} // namespace

void write_cpu_sort(const Plan &plan, const ir::Sort &sort, const std::optional<std::string> &gpu_absent, Writer &out) {
    out.blank_line();
    out.line("namespace sprat::{} {{", identifier_of(sort));
    out.line("using Sort = Sorter<{}, {}>;", c_name(sort.key), sort.value_bytes);
    out.open("SPRAT_INTERNAL void SPRAT_ENTRY({})(const void *launch, long first, long last)", entry_of(plan, sort));
    out.line("Sort::run(launch, first, last);");
    out.close();
    out.line("#ifdef SPRAT_BASELINE");
    write_description(plan, sort, gpu_absent, out);
    out.line("#endif");
    out.line("}} // namespace sprat::{}", identifier_of(sort));
}

void write_cuda_sort(const Plan &plan, const ir::Sort &sort, Writer &out) {
    out.blank_line();
    out.line("namespace sprat::{} {{", identifier_of(sort));
    out.line("using Sort = Sorter<{}, {}, {}>;", c_name(sort.key), sort.value_bytes, keys_per_thread(sort));
    out.line("extern \"C\" __global__ __launch_bounds__(SPRAT_SORT_THREADS, 2)");
    out.open("void {}(const __grid_constant__ Sort::Launch launch)", entry_of(plan, sort));
    out.line("Sort::run(launch);");
    out.close();
    out.line("}} // namespace sprat::{}", identifier_of(sort));
}

} // namespace sprat::codegen
