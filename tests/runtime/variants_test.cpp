// Which of a kernel's variants runs, and what happens when one fails. All times are simulated.

#include "tuned.h"

#include <gmock/gmock.h>

namespace sprat::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

long calls_of(const Report &report, std::string_view variant, int device = host) {
    const auto &variants = report.kernels.at(0).variants;
    const auto found = std::ranges::find(variants, variant, &Report::Kernel::Variant::name);
    return found == variants.end() ? 0 : found->uses[device].calls;
}

Report run_chain(const Tuned &tuned, const Settings &settings, int calls = 200) {
    Program program(settings, find_hardware(settings));
    const SpratStream a = program.counting({1000}), b = program.alloc({1000});
    const Words start = program.values(a);
    for (int call = 0; call < calls; call += 2) program.call(tuned.kernel, {a, b}), program.call(tuned.kernel, {b, a});
    EXPECT_EQ(program.values(b), start);
    return program.runtime.finish();
}

std::string speed_of(const char *processor, const char *name, double seconds, const char *more = "") {
    return text("[simulation.", processor, ".kernels.'", name, "']\nlaunch_seconds = ", std::to_string(seconds), "\n",
                more, "\n");
}

TEST(Variants, TheQuickestTuneValueGetsNearlyEveryCall) {
    Tuned tuned(move, "copy", Tuned::Task);
    tuned.cpu("plain", copy_elements).cpu("tiled", copy_elements, {8, 16, 32});
    const Report report =
        run_chain(tuned, settings_for(Policy::Cpu, speed_of("cpu", "plain", 1) + speed_of("cpu", "tiled", 0.02) +
                                                       speed_of("cpu", "tiled(16)", 0.01)));
    EXPECT_EQ(calls_of(report, "plain"), 1);
    EXPECT_GT(calls_of(report, "tiled(16)"), 185);
    EXPECT_EQ(report.kernels[0].uses[host].calls, 200);
    EXPECT_NEAR(report.kernels[0].uses[host].seconds, report.seconds, 1e-6);
}

TEST(Variants, TheGeneratedCodeIsOneOfThem) {
    Tuned tuned(move, "copy", Tuned::WithBody);
    tuned.cpu("by_hand", copy_elements);
    Settings settings = settings_for(Policy::Cpu, speed_of("cpu", "by_hand", 1));
    EXPECT_GT(calls_of(run_chain(tuned, settings), "(generated)"), 195);
    settings = settings_for(Policy::Cpu, speed_of("cpu", "copy", 1) + speed_of("cpu", "by_hand", 1e-6));
    EXPECT_GT(calls_of(run_chain(tuned, settings), "by_hand"), 195);
    settings.uses_variants = false;
    EXPECT_EQ(calls_of(run_chain(tuned, settings), "by_hand"), 0);
}

TEST(Variants, TheChoiceFollowsTheObjective) {
    Tuned tuned(move, "copy", Tuned::Task);
    tuned.cpu("hungry", copy_elements).cpu("frugal", copy_elements);
    Settings settings = settings_for(Policy::Cpu, "prefer = 'meters'\nbase_watts = 10\n[cpu]\nidle_watts = 10\n" +
                                                      speed_of("cpu", "hungry", 0.5, "busy_watts = 400") +
                                                      speed_of("cpu", "frugal", 0.75, "busy_watts = 50"));
    EXPECT_GT(calls_of(run_chain(tuned, settings), "frugal"), 150);
    settings.objective = energy::Objective::Time;
    EXPECT_GT(calls_of(run_chain(tuned, settings), "hungry"), 180);
}

TEST(Variants, ASerialProgramMovesToTheGpuWhoseVariantIsQuicker) {
    Tuned tuned(move, "copy", Tuned::Task);
    tuned.cpu("on_cpu", copy_elements).cuda("slow").cuda("quick");
    const std::string profile =
        speed_of("cpu", "copy", 0.1) + speed_of("gpu", "slow", 0.2) + speed_of("gpu", "quick", 0.001);
    for (const Policy policy : {Policy::Auto, Policy::Aed, Policy::Heft, Policy::Split}) {
        const Report report = run_chain(tuned, settings_for(policy, profile));
        EXPECT_GT(calls_of(report, "quick", 1), 170) << name(policy);
        EXPECT_THAT(report.notes, testing::Not(testing::Contains(HasSubstr("graph"))));
    }
}

TEST(Variants, ATaskWithOnlyACudaVariantGoesToTheGpuUnderEveryPolicy) {
    Tuned tuned(move, "copy", Tuned::Task);
    tuned.cuda("only", copy_elements);
    for (const Policy policy : {Policy::Cpu, Policy::Auto, Policy::Aed}) {
        FakeCuda cuda;
        const Settings settings = settings_for(policy);
        Program program(settings, cuda.hardware(settings));
        const SpratStream a = program.counting({5}), b = program.alloc({5});
        program.call(tuned.kernel, {a, b});
        EXPECT_EQ(program.values(b), (Words{1, 2, 3, 4, 5}));
    }
    Program alone;
    EXPECT_THAT(
        error_of([&] { alone.call(tuned.kernel, {alone.alloc({5}), alone.alloc({2, 3})}); }),
        AllOf(HasSubstr("no variant applies"), HasSubstr("'b' has shape (2, 3)"), HasSubstr("'only' needs a GPU")));
}

TEST(Variants, WithoutTheirLibrariesTheCpuRunsTheTask) {
    Tuned tuned(move, "copy", Tuned::Task);
    tuned.cuda("absent", copy_elements).cpu("present", copy_elements);
    (*tuned.kernel.variants)->load = []() -> const char * { return "cannot load libcublas.so"; };
    FakeCuda cuda;
    const Settings settings = settings_for(Policy::Heft);
    Program program(settings, cuda.hardware(settings));
    program.call(tuned.kernel, {program.counting({5}), program.alloc({5})});
    const Report report = program.runtime.finish();
    EXPECT_EQ(calls_of(report, "present"), 1);
    EXPECT_THAT(report.notes, testing::Contains("kernel copy cannot run on gpu0: cannot load libcublas.so"));
}

TEST(Variants, AFailureNamesTheVariant) {
    const auto failure_of = [](const Tuned::Body &body) {
        Tuned tuned(move, "copy", Tuned::Task);
        tuned.cpu("faulty", body, {4});
        Program program;
        return error_of([&] {
            program.call(tuned.kernel, {program.alloc({5}), program.alloc({5})});
            program.runtime.sync();
        });
    };
    EXPECT_THAT(failure_of([](const auto &) { return 3; }), HasSubstr("copy: variant 'faulty' with tune 4 returned 3"));
    EXPECT_THAT(failure_of([](const auto &) -> int { throw std::runtime_error("no luck"); }),
                HasSubstr("threw an exception: no luck"));
    EXPECT_THAT(failure_of([](const auto &) -> int { throw 7; }), HasSubstr("threw an exception"));
}

} // namespace
} // namespace sprat::test
