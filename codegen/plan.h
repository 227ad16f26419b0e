// What is decided about each kernel before any text is written.
#pragma once

#include "ir/analyses/bulk.h"
#include "ir/analyses/irregular.h"
#include "ir/analyses/obstacles.h"
#include "ir/analyses/ranks.h"

namespace sprat::codegen {

struct Options {
    bool check = false;
    bool fast_math = false;
    bool debug = false; ///< Attribute generated code to the lines of the .sprat file
    bool optimise = true;
    bool fuse = true; ///< Propose kernels that stand for several calls
};

/// A value parameter up to this size is copied into registers; a larger one is read where it lies.
inline constexpr long small_value_bytes = 128;

/// A body that takes one element in each lane of a vector.
struct VectorForm {
    ir::Kernel kernel;
    ir::Uniformity uniformity;
    std::optional<int> rank; ///< The only rank that it serves, if there is one

    /// Set if it takes several rows at once. It tells what differs between them.
    std::optional<ir::Uniformity> rows;
};

struct KernelPlan {
    std::string identifier; ///< Unique in the unit, and fit for use in a C++ name
    ir::Kernel written;     ///< With its gathers as the user wrote them, for describing it
    ir::Kernel scalar;      ///< For the GPU, and for the CPU if it has no vector form
    ir::Ranks ranks;

    long bulk = 0;
    /// A bulky kernel has one copy of its body, as it was written.
    bool is_bulky() const { return bulk > ir::bulk::most_to_vectorise; }
    bool is_optimised() const { return bulk <= ir::bulk::most_to_optimise; }

    /// Where the rank decides whether indexof runs along a row, there is a form for the least rank and then one
    /// for the others.
    std::vector<VectorForm> vectors;
    std::optional<ir::Obstacle> obstacle; ///< Why there is none
    int lane_bytes = 4;                   ///< The size of the values that a vector is measured in
    int registers = 1;                    ///< How many registers of those it fills
    bool spares_divider = false;          ///< Whether its square roots are better made of multiplications

    bool splits_rows = false; ///< Whether the interior of a row gets its own copy of the body
    /// Set if a thread of the compact entry takes as many rows as columns. It tells what differs among them.
    std::optional<ir::Uniformity> gpu_patch;
    bool copies_ends = false; ///< On the CPU, whether each of its ends does too
    int gpu_pack = 1;
    int gpu_batch = 1;              ///< How many steps of a reduction have their loads issued together
    bool gpu_reads_in_step = false; ///< It has a loop in which all threads read the same elements
    int gpu_compact_axes = 0;       ///< 0 if it has no compact entry; see SpratKernel
    std::optional<std::string> gpu_obstacle;

    ir::Appending appending = ir::Appending::None;
    bool is_ordered = false;      ///< See abi.h
    bool has_bins = false;        ///< Some scatter only accumulates
    bool favours_bins = false;    ///< It does so little else that private bins get their own copy of the body
    bool gpu_takes_tiles = false; ///< As a reduction does; or else it is a map

    std::optional<std::string> split_obstacle;
    bool is_ragged = false;

    std::optional<std::size_t> combine; ///< For a reduction, an index into Plan::kernels
    bool is_combine = false;
};

/// The size of its launches, or a little more.
long launch_bytes(const ir::Kernel &kernel);

/// Runs the passes. Throws std::logic_error if the front end or a pass made a malformed kernel.
KernelPlan plan_kernel(ir::Kernel kernel, const Options &options);

} // namespace sprat::codegen
