#include "calibrate/calibration.h"
#include "fake_cuda.h"
#include "runtime/devices/cpu/rapl.h"

#include <cmath>
#include <gmock/gmock.h>
#include <random>

namespace sprat::test {
namespace {

using energy::LearnedPower;
using testing::HasSubstr;

struct ManualClock : Clock {
    [[nodiscard]] Seconds now() const override { return Seconds(seconds); }
    std::atomic<double> seconds = 0;
};

// ---- Counters ----

Tally tally_of(const std::vector<std::pair<double, double>> &readings) {
    Tally tally;
    for (const auto &[time, joules] : readings) tally.add(Seconds(time), Joules(joules), Seconds(60));
    return tally;
}

TEST(Tally, CountsOnlyCredibleSteps) {
    const std::vector<std::vector<std::pair<double, double>>> two_seconds_at_100_watts{
        {{1, 500}, {2, 600}, {2.05, 600}, {3, 700}},      // read twice between updates
        {{1, 500}, {2, 600}, {3, 7}, {4, 107}},           // starts again
        {{1, 500}, {2, 600}, {3, 1e12}, {4, 1e12 + 100}}, // leaps
        {{1, 500}, {2, NAN}, {2.5, INFINITY}, {3, 700}},
        {{1, 500}, {2, 600}, {3, 600}, {9, 600}, {10, 610}, {11, 710}}, // stalls
        {{1, 500}, {2, 600}, {99, 650}, {100, 750}}};                   // may have wrapped unseen
    for (const auto &readings : two_seconds_at_100_watts) {
        EXPECT_EQ(tally_of(readings).energy, Joules(200));
        EXPECT_EQ(tally_of(readings).covered, Seconds(2));
    }
}

class Rapl : public testing::Test {
protected:
    void zone(const std::string &name, const char *kind, long microjoules) const {
        folder.write(name + "/name", text(kind, "\n"));
        folder.write(name + "/max_energy_range_uj", "100000000\n");
        folder.write(name + "/energy_uj", text(microjoules, "\n"));
    }

    void all_zones(long microjoules) const {
        for (const auto &[name, kind] : std::map<std::string, const char *>{{"intel-rapl:0", "package-0"},
                                                                            {"intel-rapl:0:0", "core"},
                                                                            {"intel-rapl:0:1", "uncore"},
                                                                            {"intel-rapl:0:2", "dram"},
                                                                            {"intel-rapl:1", "package-1"},
                                                                            {"intel-rapl:2", "psys"},
                                                                            {"intel-rapl-mmio:0", "package-0"}})
            zone(name, kind, microjoules);
    }

    TemporaryFolder folder;
};

TEST_F(Rapl, SumsPackagesAndMemoryAcrossAWrap) {
    all_zones(99'000'000);
    const auto counter = make_rapl_counter(folder.path);
    const Joules start = counter->read().value();
    all_zones(4'000'000);
    EXPECT_NEAR((counter->read().value() - start).value(), 3 * 5, 1e-9);
}

TEST_F(Rapl, SaysWhyItCannotBeRead) {
    EXPECT_THAT(make_rapl_counter(folder.path + "/absent")->problem(), HasSubstr("has no RAPL counter"));
    all_zones(1);
    folder.write("intel-rapl:1/energy_uj", "");
    const auto counter = make_rapl_counter(folder.path);
    EXPECT_FALSE(counter->read());
    EXPECT_THAT(counter->problem(), HasSubstr("intel-rapl:1/energy_uj cannot be read"));
}

TEST_F(Rapl, GivesARunItsJoulesUnlessTheProfileDoes) {
    const auto run = [&](const char *profile, long microjoules) {
        zone("intel-rapl:0", "package-0", 0);
        const Settings settings = settings_for(Policy::Cpu, profile);
        Hardware hardware = cpu_only(settings);
        const auto clock = std::make_shared<ManualClock>();
        hardware.clock = clock;
        hardware.powercap = folder.path;
        Program program(settings, std::move(hardware));
        clock->seconds = 0.1;
        zone("intel-rapl:0", "package-0", microjoules);
        const Report::Device cpu = program.runtime.finish().devices[0];
        return text(cpu.energy_source, " ", rounded_text(cpu.joules));
    };
    EXPECT_EQ(run("", 7'000'000), "rapl 7");
    EXPECT_EQ(run("", 0), "estimate 1.6");
    EXPECT_EQ(run("[cpu]\nidle_watts = 30\nbusy_watts = 90", 7'000'000), "profile 3");
    EXPECT_EQ(run("prefer = 'meters'\n[cpu]\nidle_watts = 30\nbusy_watts = 90", 7'000'000), "rapl 7");
}

/// A run that leaves its GPU closed for 2 s, at 60 W, and then has it open for 3 s, at 200 W.
class Nvml : public testing::Test {
protected:
    Nvml() {
        cuda.milliwatts = 60'000;
        cuda.millijoules = [this](unsigned long long &count) {
            clock->seconds = next_reading_at.load();
            count = 5'000'000 + std::lround(200'000 * clock->seconds);
            return read_result;
        };
    }

    std::string run(const char *profile = "", double opening = 2) {
        const Settings settings = settings_for(Policy::Cpu, profile);
        Hardware hardware = cuda.hardware(settings);
        hardware.clock = clock;
        clock->seconds = 0;
        Machine machine(std::move(hardware), {});
        const Ledger ledger(machine, settings.profile.figures, true);
        clock->seconds = next_reading_at = opening;
        machine.open(1);
        machine[1].meter.refresh(); // whether or not its thread has got there
        // Time must not leap between a reading on that thread and its look at the clock.
        next_reading_at = 5;
        if (!machine[1].meter.tally().started) clock->seconds = 5;
        machine.close(1);
        return text(ledger.energy_source(1), " ", rounded_text(ledger.joules(1, machine.now()).value()));
    }

    FakeCuda cuda;
    std::shared_ptr<ManualClock> clock = std::make_shared<ManualClock>();
    std::atomic<double> next_reading_at = 0;
    cuda::Result read_result = cuda::success;
};

TEST_F(Nvml, CoversTheTimeBeforeOpening) { EXPECT_EQ(run(), "nvml 720"); }

TEST_F(Nvml, TakesNoIdlePowerWhileOpeningGoesOnBesideIt) { EXPECT_EQ(run("", 0.25), "nvml 970"); } // 80 W, not 60

TEST_F(Nvml, YieldsToEachFigureThatIsWritten) {
    EXPECT_EQ(run("[gpu]\nidle_watts = 10"), "nvml 620");
    EXPECT_EQ(run("[gpu]\nidle_watts = 10\nopen_watts = 20\nbusy_watts = 30\ntransfer_watts = 30"), "profile 80");
}

TEST_F(Nvml, FindsTheCardByUuidToo) {
    cuda.card_name = "GPU-a0a1a2a3-a4a5-a6a7-a8a9-aaabacadaeaf";
    EXPECT_EQ(run(), "nvml 720");
}

TEST_F(Nvml, LeavesTheEstimateWhenItIsOfNoUse) {
    constexpr const char *estimate = "estimate 514"; // 80 W, and then 118 W
    read_result = 3;
    EXPECT_EQ(run(), estimate);
    read_result = cuda::success;
    cuda.card_name = "another card";
    EXPECT_EQ(run(), estimate);
    cuda.millijoules = nullptr;
    EXPECT_EQ(run(), estimate);
}

TEST_F(Nvml, IsNotStartedWhileTheGpuIsClosed) {
    const Settings settings = settings_for(Policy::Auto);
    Program program(settings, cuda.hardware(settings));
    program.call(move, {program.counting({9}), program.alloc({9})});
    EXPECT_EQ(program.runtime.finish().devices[1].energy_source, "estimate");
    EXPECT_EQ(cuda.nvml_loads, 0);
}

// ---- Each kernel's power ----

TEST(LearnedPower, IsFoundFromMixedAndNoisyWindowsAndOutgrowsWildOnes) {
    for (unsigned seed = 1; seed <= 20; ++seed) {
        std::mt19937 random(seed);
        const auto between = [&](double low, double high) { return low + (high - low) * (random() % 1001) / 1000; };
        const std::array truth{between(120, 200), between(200, 350), between(350, 470)};
        std::array<LearnedPower, 3> learned;
        energy::PowerFit fit(Watts(460), Watts(230));
        for (int window = 0; window < 400; ++window) {
            std::vector<energy::Activity> activities;
            double joules = 0;
            for (int kernel = 0; kernel < 3; ++kernel) {
                const double time = 0.001 + std::pow(between(0, 0.6), 3);
                activities.push_back({&learned[kernel], Seconds(time), Watts(460), Watts(140), true});
                joules += time * truth[kernel];
            }
            const std::array<double, 5> wild{0, -1, NAN, 1e9, 5};
            fit.learn(activities, Joules(joules * (window < 5 ? wild[window] : between(0.95, 1.05))));
        }
        for (int kernel = 0; kernel < 3; ++kernel)
            EXPECT_NEAR(learned[kernel].watts.value(), truth[kernel], 0.1 * truth[kernel]) << seed;
    }
}

TEST(LearnedPower, OfKernelsThatAlwaysRunTogetherStaysCredible) {
    for (unsigned seed = 1; seed <= 20; ++seed) {
        std::mt19937 random(seed);
        const auto near = [&](double value) { return value * (0.9 + 0.2 * (random() % 1001) / 1000); };
        LearnedPower common, rare;
        energy::PowerFit fit(Watts(460), Watts(230));
        Watts highest;
        for (int window = 0; window < 100; ++window) {
            const Watts drawn(near(window < 3 ? 300 : 590)); // the card takes a while to reach its clocks
            const Seconds rare_time(near(0.025));
            highest = std::max(highest, drawn);
            fit.learn(std::array{energy::Activity{&common, Seconds(0.2) - rare_time, Watts(460), Watts(140), true},
                                 energy::Activity{&rare, rare_time, Watts(460), Watts(140), true}},
                      drawn * Seconds(0.2));
            ASSERT_LE(std::max(common.watts, rare.watts).value(), std::max(highest.value(), 460.0) + 1e-9);
        }
        EXPECT_NEAR(common.watts.value(), 590, 60);
        EXPECT_NEAR(rare.watts.value(), 590, 150);
    }
}

TEST(LearnedPower, RemembersNoNonsense) {
    EXPECT_TRUE(LearnedPower::remembered(Watts(200), 9).known());
    for (const double bad : {0.0, -1.0, 1e30, double{NAN}}) {
        EXPECT_FALSE(LearnedPower::remembered(Watts(bad), 9).known());
        EXPECT_FALSE(LearnedPower::remembered(Watts(200), bad).known());
    }
}

/// Ten seconds each of a kernel that draws 130 W and of one that draws 440 W. Gives the joules and both powers.
std::array<double, 3> two_kernels(const std::string &figures) {
    const Settings settings = settings_for(Policy::Gpu, figures + R"(
        [simulation.gpu]
        open_seconds = 0
        launch_seconds = 0.01
        element_seconds = 0
        kernels.mix.busy_watts = 130
        kernels.move.busy_watts = 440)");
    Machine machine(find_hardware(settings), {});
    StreamTable streams;
    Engine engine(settings, machine, streams, {});
    Stream *stream = streams.find(streams.make({}, [&](Stream &made) {
        made.bytes = made.element_size = sizeof(Word);
        made.coherence.reset({1, 1, 1, 1}, machine.size(), Coherence::zeros);
        made.copies.resize(machine.size());
    }));
    const Argument element{{stream, dense_layout("test", Longs{1}, sizeof(Word))}};
    for (int call = 0; call < 2000; ++call) {
        Operation operation{.name = "test", .kernel = call / 50 % 2 ? &move : &mix, .extent = {1, 1, 1, 1}, .rank = 1};
        operation.arguments = operation.kernel == &mix ? std::vector{{}, element, element} : std::vector(2, element);
        operation.launch.resize(operation.kernel->launch_size);
        engine.execute(Queued(operation));
    }
    const Ledger &ledger = engine.ledger();
    const auto power = [&](int kernel) { return ledger.kernel_power(ledger.records()[kernel].on[1], 1, 1).value(); };
    return {engine.report().devices[1].joules, power(0), power(1)};
}

TEST(SimulatedMeter, ShowsEachKernelsPower) {
    const auto [joules, light, heavy] = two_kernels("");
    EXPECT_NEAR(joules, 1300 + 4400, 1);
    EXPECT_NEAR(light, 130, 7);
    EXPECT_NEAR(heavy, 440, 22);
}

TEST(SimulatedMeter, DoesNotOverruleTheProfile) {
    const auto [joules, light, heavy] = two_kernels("[gpu]\nbusy_watts = 300");
    EXPECT_NEAR(joules, 6000, 1);
    EXPECT_EQ(light, 300);
    EXPECT_EQ(heavy, 300);
}

// ---- Calibration ----

std::string calibrated(const Settings &settings, Hardware hardware) {
    const auto progress = [last = 0.0](const std::string &, double done) mutable {
        EXPECT_TRUE(done >= std::exchange(last, done) && done <= 1);
    };
    return tools::profile_text(tools::measure_machine(settings, std::move(hardware), progress, Seconds(0.005)),
                               settings.profile);
}

TEST(Calibrate, FindsASimulatedLinkAndOpeningAndSaysSo) {
    const Settings settings = settings_for(Policy::Auto, R"(
        base_watts = 33.25
        [simulation.gpu]
        count = 2
        memory_bytes = 5e6
        open_seconds = 0.5
        close_seconds = 0.25
        link_seconds = 0
        link_bytes_per_second = 7e9)");
    const std::string written = calibrated(settings, find_hardware(settings));
    EXPECT_THAT(written, HasSubstr("SIMULATED"));
    EXPECT_THAT(written, testing::Not(HasSubstr("# measured")));
    const energy::Figures figures = energy::parse_profile(written, "calibrated.toml", 4).figures;
    EXPECT_EQ(figures.base.value, Watts(33.25));
    EXPECT_EQ(figures.gpu(1).open_time.value, Seconds(0.75));
    EXPECT_EQ(figures.gpu(1).link.value.value(), 7e9);
    EXPECT_EQ(figures.gpu(1).busy.source, energy::Source::Estimate);
}

TEST_F(Nvml, GivesCalibrationThePowerOfEachState) {
    cuda.memory_bytes = 2L << 20;
    // Time passes with each look at the clock, while the card draws what it was last asked to do.
    struct Card : Clock {
        explicit Card(FakeCuda &faked) : cuda(faked) {}
        Seconds now() const override {
            joules += 1e-4 * (!cuda.contexts ? 50 : cuda.copies_on_device ? 400 : cuda.allocations ? 150 : 100);
            return time += Seconds(1e-4);
        }
        FakeCuda &cuda;
        mutable Seconds time;
        mutable double joules = 0;
    };
    const auto card = std::make_shared<Card>(cuda);
    cuda.millijoules = [&](unsigned long long &count) { return count = std::lround(card->joules * 1e3), 0; };
    const Settings settings = settings_for(Policy::Auto);
    Hardware hardware = cuda.hardware(settings);
    hardware.clock = card;
    const std::string written = calibrated(settings, std::move(hardware));
    const energy::Figures figures = energy::parse_profile(written, "calibrated.toml", 4).figures;
    EXPECT_TRUE(figures.prefer_meters);
    const energy::GpuFigures &gpu = figures.gpu(0);
    EXPECT_THAT((std::array{gpu.idle.value.value(), gpu.open.value.value(), gpu.transfer.value.value(),
                            gpu.busy.value.value()}),
                testing::Pointwise(testing::DoubleNear(1), {50, 100, 150, 400}));
    EXPECT_THAT(written, HasSubstr("# busy_watts = 90")); // the CPU's
    EXPECT_EQ(cuda.live_objects, 0);
}

TEST_F(Rapl, GivesCalibrationTheCpusPowersScaledToAllCores) {
    // Each look at the clock takes 0.1 ms, at 20 W until the load begins and at 50 W from then on.
    struct Cpu : Clock {
        Seconds now() const override {
            write(microjoules += 100 * watts);
            return time += Seconds(1e-4);
        }
        std::function<void(long)> write;
        long watts = 20;
        mutable long microjoules = 0;
        mutable Seconds time;
    };
    zone("intel-rapl:0", "package-0", 0);
    const auto cpu = std::make_shared<Cpu>();
    cpu->write = [&](long count) { folder.write("intel-rapl:0/energy_uj", text(count)); };
    const Settings settings = settings_for(Policy::Auto, "", 1);
    Hardware hardware = cpu_only(settings);
    hardware.clock = cpu;
    hardware.powercap = folder.path;
    const auto progress = [&](const std::string &step, double) { cpu->watts = step == "cpu under load" ? 50 : 20; };
    const auto found = tools::measure_machine(settings, std::move(hardware), progress, Seconds(0.002)).cpu;
    EXPECT_NEAR(found.idle.value().value(), 20, 0.01);
    EXPECT_NEAR(found.busy.value().value(), 20 + 4 * 30, 0.01);
}

TEST(Calibrate, MarksAGpuThatDoesNotOpen) {
    FakeCuda cuda;
    cuda.open_result = 46;
    const Settings settings = settings_for(Policy::Auto);
    const std::string written = calibrated(settings, cuda.hardware(settings));
    EXPECT_THAT(written, HasSubstr("# Measuring stopped: cannot open the GPU"));
    EXPECT_THAT(written, HasSubstr("# No power was measured: cannot load NVML"));
    EXPECT_EQ(energy::parse_profile(written, "calibrated.toml", 4).figures.gpu(0).link.source,
              energy::Source::Estimate);
}

} // namespace
} // namespace sprat::test
