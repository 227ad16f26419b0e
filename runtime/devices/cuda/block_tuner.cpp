#include "runtime/devices/cuda/block_tuner.h"

#include "energy/time_model.h"
#include "runtime/calls/tiling.h"

namespace sprat::runtime::cuda {
namespace {

constexpr long least_tuned_length = 1L << 20; // a shorter launch is mostly its fixed cost
constexpr int warm_up_launches = 8;

// Taller blocks share more of what a stencil reads, and smaller ones even out the ends of a launch.
constexpr std::array shapes{BlockShape{}, BlockShape{128, 128}, BlockShape{64, 64}, BlockShape{256, 32},
                            BlockShape{256, 256}};
constexpr int shapes_for_one_row = 3;

} // namespace

bool BlockTuner::tunes(const SpratDomain &launch) {
    return launch.sweeps == 0 && box_of(launch).volume() >= least_tuned_length;
}

BlockShape BlockTuner::choose(const SpratKernel &kernel, const SpratDomain &launch, Session &session) {
    if (!tunes(launch) || (kernel.flags & (SPRAT_KERNEL_ORDERED | SPRAT_KERNEL_SORTS))) return {};
    const long length = box_of(launch).volume();
    while (const std::optional<Trial> trial = stopwatches_.read(session))
        trial->contest->record(trial->shape, trial->time.value() / static_cast<double>(trial->length));

    const bool has_rows = launch.lanes == 0 && launch.extent[2] > 1;
    const int size = 2 * energy::band_of(length) + (has_rows ? 1 : 0);
    const int entrants = has_rows ? static_cast<int>(shapes.size()) : shapes_for_one_row;
    energy::Contest &contest = contests_.try_emplace({&kernel, size}, entrants, warm_up_launches).first->second;
    if (stopwatches_.all_in_use()) return shapes[contest.leader()];
    const energy::Contest::Turn turn = contest.next();
    if (turn.measured && stopwatches_.start(session)) under_way_ = {&contest, turn.entrant, length};
    return shapes[turn.entrant];
}

void BlockTuner::launched(const Session &session, bool succeeded) {
    if (!under_way_) return;
    if (succeeded)
        stopwatches_.stop(session, *under_way_);
    else
        under_way_->contest->record(under_way_->shape, 0);
    under_way_.reset();
}

} // namespace sprat::runtime::cuda
