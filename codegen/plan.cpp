#include "codegen/plan.h"

#include "ir/analyses/access.h"
#include "ir/analyses/bulk.h"
#include "ir/analyses/cost.h"
#include "ir/analyses/reads.h"
#include "ir/analyses/splitting.h"
#include "ir/analyses/versions.h"
#include "ir/builtins.h"
#include "ir/passes/find_strides.h"
#include "ir/passes/hoist_edges.h"
#include "ir/passes/hoist_gathers.h"
#include "ir/passes/hoist_taps.h"
#include "ir/passes/hold_pushes.h"
#include "ir/passes/insert_checks.h"
#include "ir/passes/invert_roots.h"
#include "ir/passes/mask_lanes.h"
#include "ir/passes/propagate_constants.h"
#include "ir/passes/split_structs.h"
#include "ir/passes/unroll_stencils.h"
#include "ir/reductions.h"
#include "ir/verify.h"
#include "ir/walk.h"

#include <algorithm>
#include <bit>
#include <fmt/format.h>
#include <sprat/abi.h>
#include <stdexcept>

namespace sprat::codegen {
namespace {

constexpr double most_operations_to_copy = 2000; // beyond this, edge tests are lost in the body's own work
constexpr double most_operations_to_stack = 400, most_operations_to_patch = 200;
constexpr double most_operations_to_widen = 400;
constexpr int least_polynomial_cost = 16;
constexpr long most_bytes_to_copy = 64;
constexpr long gpu_access_bytes = 16;
constexpr long gpu_local_bytes = 32 << 10; // each of a few hundred thousand threads has its own
constexpr long gpu_element_bytes = 1024;   // the toolkit's time grows with the square of it
constexpr long gpu_scanned_bytes = 256;    // a block keeps 39 of each in shared memory
constexpr double gpu_operations_per_byte = 6;
constexpr int gpu_patch_side = 4;
constexpr int gpu_lanes = SPRAT_MAX_LANES / 32;
constexpr long gpu_argument_bytes = 4096;

void verify(const ir::Kernel &kernel, std::string_view after) {
    if (const std::optional<std::string> fault = ir::verify(kernel))
        throw std::logic_error(fmt::format("after {}, kernel '{}' has {}", after, kernel.name, *fault));
}

template <class Pass, class... More> void run(std::string_view name, Pass pass, ir::Kernel &kernel, More &&...more) {
    pass(kernel, more...);
    verify(kernel, name);
}

bool is_worth_copying(const ir::Kernel &kernel) {
    const auto is_bulky = [](const ir::Parameter &parameter) {
        return parameter.variable && parameter.mode != ir::Mode::Value &&
               parameter.element->size() > most_bytes_to_copy;
    };
    const auto is_long = [](const ir::Block *body) {
        return ir::contains<ir::Loop>(*body) || ir::operations_in(*body) > most_operations_to_copy;
    };
    return std::ranges::none_of(kernel.parameters, is_bulky) && std::ranges::none_of(ir::bodies_of(kernel), is_long);
}

void classify(KernelPlan &plan) {
    const ir::Kernel &kernel = plan.written;
    plan.appending = ir::appending_of(kernel);
    plan.is_ordered = has_mode(kernel, ir::Mode::Scan) || plan.appending == ir::Appending::Filter ||
                      plan.appending == ir::Appending::Expansion;
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index)
        plan.has_bins = plan.has_bins || (kernel.parameters[index].mode == ir::Mode::Scatter &&
                                          accumulation_of(kernel, static_cast<ir::ParameterId>(index)));
    plan.favours_bins = plan.has_bins && !plan.is_ordered && ir::operations_in(kernel.body) <= 32;
    plan.gpu_takes_tiles = ir::reduces(kernel) || plan.is_ordered || plan.has_bins;
}

// ---- The CPU ----

bool is_light_stencil(const KernelPlan &plan) {
    constexpr double most_operations = 48;
    const auto looks_sideways = [](const ir::Input &input) {
        const auto *tap = std::get_if<ir::Tap>(&input.source);
        return tap && tap->subscripts.back() != 0;
    };
    return std::ranges::any_of(plan.scalar.inputs, looks_sideways) &&
           ir::operations_in(plan.written.body) <= most_operations;
}

bool uses_index(const ir::Kernel &kernel, int dimension) {
    bool found = false;
    ir::for_each_node(kernel.body, [&](const ir::Expr &node) {
        const auto *index = node->as<ir::op::IndexOf>();
        found = found || (index && index->dimension == dimension);
    });
    return found;
}

std::vector<std::optional<int>> ranks_to_specialise(const KernelPlan &plan) {
    const ir::RankRange ranks = plan.ranks.domain;
    if (ranks.is_fixed()) return {ranks.min};
    if (uses_index(plan.scalar, ranks.min - 1)) return {ranks.min, std::nullopt};
    return {std::nullopt};
}

/// C promotes narrow integers to int, but LLVM narrows again whatever it can, so they count at their stored size.
int lane_bytes(const VectorForm &form) {
    long widest_real = 0, widest_element = 0;
    ir::for_each_node(form.kernel.body, [&](const ir::Expr &node) {
        if (node->type.is_scalar() && is_floating(node->type.scalar()) && form.uniformity.varies(node))
            widest_real = std::max(widest_real, node->type.size());
    });
    for (const ir::Parameter &parameter : form.kernel.parameters)
        if (parameter.element && parameter.mode != ir::Mode::Value)
            widest_element = std::max(widest_element, ir::widest_scalar(*parameter.element));
    const bool is_narrow = widest_real == 0 && widest_element <= 2 && !ir::contains<ir::Loop>(form.kernel.body);
    return is_narrow ? 2 : widest_real == 8 ? 8 : 4;
}

/// A reduction has to take its elements in their order, and a stack may take some twice.
void stack_rows(VectorForm &form) {
    if (ir::reduces(form.kernel) || ir::is_irregular(form.kernel) ||
        ir::operations_written(form.kernel.body) > most_operations_to_stack)
        return;
    ir::Uniformity rows = ir::Uniformity::between_rows(form.kernel, form.rank);
    if (ir::shares_reads(form.kernel, form.uniformity, rows) && ir::keep_together(form.kernel, rows))
        form.rows = std::move(rows);
}

/// A very long body is left out, since it would be slow to compile at twice the width.
bool is_mostly_polynomials(const ir::Block &body) {
    double in_calls = 0;
    ir::for_each_node(body, [&](const ir::Expr &node) {
        if (const auto *call = node->as<ir::op::Call>(); call && call->function->cost >= least_polynomial_cost)
            in_calls += call->function->cost;
    });
    return in_calls <= most_operations_to_widen && 4 * in_calls > ir::operations_in(body);
}

/// With AVX-512 on a Xeon, a float's root keeps the divider for 19 cycles and a quotient for 11, while two other
/// operations finish in each cycle. Twelve of those can make a root.
bool waits_for_divider(const VectorForm &form) {
    bool waits = false;
    ir::for_each_statement(form.kernel.body, [&](const ir::Statement &statement) {
        if (!statement.as<ir::Loop>()) return;
        int roots = 0, quotients = 0, others = 0;
        ir::for_each_node(statement.as<ir::Loop>()->body, [&](const ir::Expr &node) {
            if (node->type != ir::Scalar::F32 || !form.uniformity.varies(node)) return;
            const auto *call = node->as<ir::op::Call>();
            const auto *binary = node->as<ir::op::Binary>();
            if (call && call->function->name == "sqrt")
                ++roots;
            else if (binary && binary->op == ir::BinaryOp::Divide)
                ++quotients;
            else
                others += call ? call->function->cost : binary ? 1 : 0;
        });
        waits = waits || (roots > 0 && 2 * (19 * roots + 11 * quotients) > others + 12 * roots);
    });
    return waits;
}

void vectorise(KernelPlan &plan) {
    for (const std::optional<int> rank : ranks_to_specialise(plan)) {
        ir::Kernel kernel = plan.scalar;
        run("split_structs", ir::split_structs, kernel);
        const std::optional<int> row_dimension = rank ? std::optional(*rank - 1) : std::nullopt;
        ir::Uniformity uniformity(kernel, row_dimension);
        plan.obstacle = ir::obstacle_to_vectors(kernel, uniformity);
        if (plan.obstacle) {
            plan.vectors.clear();
            return;
        }
        run("hoist_edges", ir::hoist_edges, kernel, &uniformity);
        uniformity = {kernel, row_dimension};
        run("find_strides", ir::find_strides, kernel, uniformity);
        run("mask_lanes", ir::mask_lanes, kernel, uniformity);
        plan.vectors.push_back({std::move(kernel), std::move(uniformity), rank});
        if (plan.ranks.domain.max > 1 && rank != 1) stack_rows(plan.vectors.back());
    }
    plan.spares_divider = waits_for_divider(plan.vectors.front());
    plan.lane_bytes = lane_bytes(plan.vectors.front());
    // Each turn of a loop, or term of a polynomial, waits for the one before, and a second register fills that wait.
    plan.registers = ir::contains<ir::Loop>(plan.scalar.body) || is_mostly_polynomials(plan.scalar.body) ? 2 : 1;
}

// ---- The GPU ----

int gpu_compact_axes(const KernelPlan &plan) {
    const auto is_large_value = [](const ir::Parameter &parameter) {
        return parameter.mode == ir::Mode::Value && parameter.element->size() > small_value_bytes;
    };
    if (plan.gpu_takes_tiles || std::ranges::any_of(plan.scalar.parameters, is_large_value)) return 0;
    // Each axis beyond the least costs a few instructions, so take only those that are likely to be used.
    return std::clamp(ir::is_position_blind(plan.written) ? 3 : 2, plan.ranks.domain.min, plan.ranks.domain.max);
}

/// For a light loop that, like a matrix product's, reads one thing for each row and another for each column.
std::optional<ir::Uniformity> gpu_patch(const KernelPlan &plan) {
    const ir::Kernel &kernel = plan.scalar;
    const int rank = plan.ranks.domain.min; // the only one that the compact entry takes
    const auto is_scalar = [](const ir::Variable &variable) { return variable.constant || variable.type.is_scalar(); };
    if (rank < 2 || plan.gpu_compact_axes != rank || plan.vectors.empty() || !plan.vectors.front().rows ||
        ir::operations_written(kernel.body) > most_operations_to_patch ||
        !std::ranges::all_of(kernel.variables, is_scalar))
        return std::nullopt;
    const ir::Uniformity columns(kernel, rank - 1), rows = ir::Uniformity::between_rows(kernel, rank);
    const ir::Uniformity patch = ir::Uniformity::within_patch(kernel, rank);
    return ir::shares_reads(kernel, rows, columns) && ir::keep_together(kernel, patch) ? std::optional(patch)
                                                                                       : std::nullopt;
}

/// Such a kernel waits for instructions and not for memory, so it gains by sharing its addresses among more elements.
/// With fast maths a GPU has an instruction in place of each polynomial.
bool outlasts_memory(const KernelPlan &plan, const Options &options) {
    const ir::Block &body = plan.written.body;
    const double operations = ir::operations_in(body);
    return !options.fast_math && is_mostly_polynomials(body) && operations <= most_operations_to_widen &&
           operations >= gpu_operations_per_byte * ir::bytes_moved(plan.written);
}

int gpu_pack(const KernelPlan &plan, const Options &options) {
    if (plan.gpu_patch) return gpu_patch_side;
    if (plan.favours_bins && plan.splits_rows && !ir::reduces(plan.scalar)) {
        long widest = 2;
        for (const ir::Parameter &parameter : plan.scalar.parameters)
            if (parameter.element && parameter.mode != ir::Mode::Value && parameter.mode != ir::Mode::Scatter)
                widest = std::max(widest, parameter.element->size());
        return static_cast<int>(std::max<long>(2 * gpu_access_bytes / std::bit_ceil<unsigned long>(widest), gpu_lanes));
    }
    if (plan.gpu_takes_tiles) return plan.splits_rows ? gpu_lanes : 1;
    if (!plan.splits_rows || ir::is_irregular(plan.scalar) || plan.gpu_compact_axes == 0) return 1;
    long widest = 2; // sixteen copies of a body would cost more in registers than they saved in accesses
    for (const ir::Parameter &parameter : plan.scalar.parameters) {
        if (!parameter.element || parameter.mode == ir::Mode::Value) continue;
        widest = std::max(widest, parameter.element->is_scalar() ? parameter.element->size() : gpu_access_bytes);
    }
    const int accesses = widest == sizeof(float) && outlasts_memory(plan, options) ? 2 : 1;
    return static_cast<int>(accesses * gpu_access_bytes / widest);
}

/// Loads cannot pass a store, and a stencil or a long body has enough in flight already.
int gpu_batch(const KernelPlan &plan) {
    const auto writes = [](const ir::Parameter &parameter) {
        return parameter.mode == ir::Mode::Out || parameter.mode == ir::Mode::InOut;
    };
    const double operations = ir::operations_in(plan.written.body);
    if (plan.is_ordered) return operations <= 64 && ir::bytes_moved(plan.written) <= 64 ? 4 : 1;
    const bool is_light = operations <= 16 && ir::bytes_moved(plan.written) <= 8;
    return is_light && std::ranges::none_of(plan.written.parameters, writes) ? 4 : 1;
}

long thread_bytes(const ir::Kernel &kernel) {
    long total = ir::local_bytes(kernel, kernel.body);
    for (const ir::Parameter &parameter : kernel.parameters)
        if (parameter.variable && parameter.mode != ir::Mode::Value)
            total += parameter.element->size() * (parameter.reduction ? 2 * gpu_lanes : 1);
    return total;
}

std::optional<std::string> gpu_obstacle(const ir::Kernel &kernel) {
    for (const ir::Block *body : ir::bodies_of(kernel))
        if (ir::contains<ir::Print>(*body)) return "it calls printf";
    if (const long bytes = launch_bytes(kernel); bytes > gpu_argument_bytes)
        return fmt::format("its arguments take {} bytes and a GPU accepts {}; pass a large table as a gather stream",
                           bytes, gpu_argument_bytes);
    for (const ir::Parameter &parameter : kernel.parameters)
        if (parameter.mode != ir::Mode::Value && parameter.element && parameter.element->size() > gpu_element_bytes)
            return fmt::format("an element of '{}' takes {} bytes, and the limit on a GPU is {}", parameter.name,
                               parameter.element->size(), gpu_element_bytes);
    long scanned_bytes = 0;
    for (const ir::Parameter &parameter : kernel.parameters)
        if (parameter.mode == ir::Mode::Scan) scanned_bytes += parameter.element->size();
    if (scanned_bytes > gpu_scanned_bytes)
        return fmt::format("it scans {} bytes for each element, and the limit on a GPU is {}", scanned_bytes,
                           gpu_scanned_bytes);
    if (const long bytes = thread_bytes(kernel); bytes > gpu_local_bytes)
        return fmt::format("its variables take {} bytes in each thread, and the limit on a GPU is {}", bytes,
                           gpu_local_bytes);
    return std::nullopt;
}

} // namespace

long launch_bytes(const ir::Kernel &kernel) {
    const auto aligned = [](std::size_t bytes) {
        return static_cast<long>((bytes + SPRAT_LAUNCH_ALIGNMENT - 1) / SPRAT_LAUNCH_ALIGNMENT *
                                 SPRAT_LAUNCH_ALIGNMENT);
    };
    long total = aligned(sizeof(SpratDomain));
    for (const ir::Parameter &parameter : kernel.parameters) {
        if (parameter.mode == ir::Mode::Value)
            total += aligned(SPRAT_VALUE_OFFSET + parameter.element->size());
        else if (parameter.mode == ir::Mode::Gather)
            total += aligned(sizeof(SpratWindow));
        else if (parameter.mode == ir::Mode::Scatter)
            total += aligned(sizeof(SpratScatter));
        else if (parameter.element) // the other operands are no larger
            total += aligned(sizeof(SpratElements));
    }
    return total;
}

KernelPlan plan_kernel(ir::Kernel kernel, const Options &options) {
    verify(kernel, "lowering");
    KernelPlan plan;
    plan.ranks = ir::allowed_ranks(kernel); // before any pass can remove a subscript that the user wrote

    run("propagate_constants", ir::propagate_constants, kernel);
    plan.bulk = ir::bulk_of(kernel);
    const bool optimises = options.optimise && !plan.is_bulky();
    if (optimises) {
        run("unroll_stencils", ir::unroll_stencils, kernel);
        run("propagate_constants", ir::propagate_constants, kernel);
    }
    if (options.fast_math) run("invert_roots", ir::invert_roots, kernel);
    if (options.check) run("insert_checks", ir::insert_checks, kernel);
    plan.written = kernel;
    classify(plan);
    plan.split_obstacle = ir::obstacle_to_splitting(kernel, plan.ranks.domain);
    plan.is_ragged = !plan.is_bulky() && ir::has_ragged_loops(kernel);
    if (plan.appending == ir::Appending::Filter) run("hold_pushes", ir::hold_pushes, kernel);
    if (plan.is_optimised()) run("hoist_taps", ir::hoist_taps, kernel, plan.ranks.domain);
    const bool tidies_loops = optimises && kernel.checks.empty();
    if (tidies_loops) run("hoist_gathers", ir::hoist_gathers, kernel);
    plan.scalar = std::move(kernel);

    if (optimises)
        vectorise(plan);
    else if (!plan.is_optimised())
        plan.obstacle = {"it is too long to optimise at all", plan.scalar.location};
    else
        plan.obstacle = {options.optimise ? "it is too long" : "-O0 asks for plain code", plan.scalar.location};

    if (tidies_loops) run("hoist_edges", ir::hoist_edges, plan.scalar, nullptr);

    plan.splits_rows = !plan.is_bulky() && is_worth_copying(plan.scalar);
    plan.copies_ends = plan.splits_rows && is_light_stencil(plan);
    plan.gpu_compact_axes = plan.is_bulky() ? 0 : gpu_compact_axes(plan);
    plan.gpu_patch = gpu_patch(plan);
    plan.gpu_pack = gpu_pack(plan, options);
    plan.gpu_batch = gpu_batch(plan);
    plan.gpu_reads_in_step = !plan.is_bulky() && ir::has_reads_in_step(plan.scalar);
    plan.gpu_obstacle = plan.is_optimised() ? gpu_obstacle(plan.scalar) : "it is too long for the CUDA toolkit";
    return plan;
}

} // namespace sprat::codegen
