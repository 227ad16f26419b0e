// The CPU's side: limits, settings, the pool and the window.

#include "fixture.h"
#include "runtime/devices/cpu/host_memory.h"
#include "runtime/devices/cpu/limits.h"

#include <cfenv>
#include <gmock/gmock.h>
#include <map>
#include <set>
#include <thread>

namespace sprat::test {
namespace {

using testing::HasSubstr;

/// The limit only turns a hang into a failure.
bool eventually(const std::function<bool()> &done) {
    for (int tries = 0; tries < 60'000 && !done(); ++tries) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return done();
}

TEST(Cgroup, Version2TakesTheLeastOverAncestors) {
    const TemporaryFolder mount;
    mount.write("jobs/cpu.max", "250000 100000\n");
    mount.write("jobs/a/cpu.max", "max 100000\n");
    mount.write("jobs/a/b/cpu.max", "800000 100000\n");
    EXPECT_EQ(cgroup_cores("0::/jobs/a/b\n", mount.path), 3);
    EXPECT_EQ(cgroup_cores("0::/other\n", mount.path), std::nullopt);
    EXPECT_EQ(cgroup_cores("nonsense", mount.path), std::nullopt);
}

TEST(Cgroup, Version1MayBeMountedAtTheContainersGroup) {
    const TemporaryFolder mount;
    const char *membership = "5:cpuset:/docker/1\n4:cpu,cpuacct:/docker/1\n1:name=systemd:/\n";
    mount.write("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    mount.write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    EXPECT_EQ(cgroup_cores(membership, mount.path), std::nullopt);
    mount.write("cpu,cpuacct/cpu.cfs_quota_us", "50000\n");
    EXPECT_EQ(cgroup_cores(membership, mount.path), 1);
}

Settings settings_from(const std::map<std::string, const char *> &variables, const std::string &profile = "") {
    const TemporaryFolder folder;
    const auto look_up = [&](const char *name) { return variables.contains(name) ? variables.at(name) : nullptr; };
    return read_settings(look_up, {.named = folder.write("profile.toml", profile)});
}

TEST(Settings, IgnoreCaseAndSpaces) {
    const Settings settings = settings_from(
        {{"SPRAT_POLICY", " GPU "}, {"SPRAT_THREADS", " 7\n"}, {"SPRAT_REPORT", "StdErr "}, {"SPRAT_CPU", "X86-64"}});
    EXPECT_EQ(settings.policy, Policy::Gpu);
    EXPECT_EQ(settings.threads, 7);
    EXPECT_EQ(settings.instruction_set, SPRAT_X86_64);
    EXPECT_TRUE(settings.report_table && settings.report_path.empty());
    EXPECT_EQ(settings_from({{"SPRAT_REPORT", " Run.json "}}).report_path, "Run.json");
}

TEST(Settings, TheVariableOverridesTheProfilesObjective) {
    EXPECT_EQ(settings_from({{"SPRAT_OBJECTIVE", ""}}, "objective = 'time'").objective, energy::Objective::Time);
    EXPECT_EQ(settings_from({{"SPRAT_OBJECTIVE", "edp"}}, "objective = 'time'").objective, energy::Objective::Edp);
}

TEST(Settings, AGpusMemoryHasAnOptionalUnit) {
    const auto bytes = [](const char *value) { return settings_from({{"SPRAT_GPU_MEMORY", value}}).gpu_memory; };
    EXPECT_EQ(bytes(""), std::nullopt);
    EXPECT_EQ(bytes("5000"), 5000);
    EXPECT_EQ(bytes(" 3 k"), 3072);
    for (const char *value : {"40G", "40GB", "40 GiB"}) EXPECT_EQ(bytes(value), 40L << 30);
    for (const char *value : {"0", "-1", "1.5G", "G", "2T", "9999999999999G"})
        EXPECT_THAT(error_of([&] { bytes(value); }), HasSubstr("followed by K, M or G"));
}

TEST(Settings, AnUnknownValueListsTheValidOnes) {
    for (const char *value : {"0", "-2", "2.5", "many", "1025", "99999999999999999999"})
        EXPECT_THAT(error_of([&] { settings_from({{"SPRAT_THREADS", value}}); }), HasSubstr("from 1 to 1024"));
    EXPECT_THAT(error_of([] { settings_from({{"SPRAT_VARIANTS", "no"}}); }), HasSubstr("on and off"));
    EXPECT_THAT(error_of([] { settings_from({{"SPRAT_CPU", "neon"}}); }), HasSubstr("x86-64, avx2 and avx512"));
}

TEST(ThreadPool, RunsEveryItemOnce) {
    ThreadPool pool(5);
    for (int job = 0; job < 2000; ++job) {
        std::vector<int> runs(job % 97);
        pool.run(1 + job % 6, std::ssize(runs), 1 + job % 4, [&](long first, long last) {
            while (first < last) ++runs[first++];
        });
        ASSERT_EQ(runs, std::vector<int>(runs.size(), 1));
    }
}

TEST(ThreadPool, EachThreadStartsOnItsOwnShareEvenAfterItsWorkersHaveEnded) {
    ThreadPool pool(3);
    for (const auto pause : {idle_lifetime / 25, idle_lifetime * 3 / 2, idle_lifetime * 0}) {
        std::mutex mutex;
        std::map<std::thread::id, long> starts;
        const auto start = [&](long item) {
            const std::lock_guard lock(mutex);
            starts.try_emplace(std::this_thread::get_id(), item);
            return starts.size() == 3;
        };
        pool.run(3, 30, 1, [&](long first, long) { ASSERT_TRUE(eventually([&] { return start(first); })); });
        EXPECT_EQ(starts[std::this_thread::get_id()], 0);
        EXPECT_THAT(starts, testing::UnorderedElementsAre(testing::Pair(testing::_, 0), testing::Pair(testing::_, 10),
                                                          testing::Pair(testing::_, 20)));
        std::this_thread::sleep_for(pause);
    }
}

TEST(HostMemory, LargeBuffersAreAlignedStaggeredAndFilledInParallel) {
    ThreadPool pool(3);
    HostMemory memory(pool);
    constexpr long count = 400'001;
    std::string expected;
    for (long i = 0; i < count; ++i) expected += "abc";
    std::set<std::uintptr_t> offsets;
    for (int i = 0; i < 16; ++i) {
        const Buffer buffer = memory.allocate(3 * count);
        const auto address = reinterpret_cast<std::uintptr_t>(buffer.data);
        EXPECT_TRUE(address % 64 == 0 && offsets.insert(address % 4096).second);
        memory.fill(Transfer({buffer.data, {0, 0, 0, 1}}, {1, 1, 1, count}, 3), std::as_bytes(std::span("abc", 3)));
        EXPECT_TRUE(std::string_view(reinterpret_cast<char *>(buffer.data), buffer.bytes) == expected);
        HostMemory::free(buffer);
    }
}

TEST(Window, ACallStartsWithoutTheHostWaitingForIt) {
    Program program;
    const SpratStream a = program.alloc({8});
    for (const auto pause : {idle_lifetime / 25, idle_lifetime * 3 / 2, idle_lifetime * 0}) {
        const long before = launches;
        program.call(move, {a, a});
        ASSERT_TRUE(eventually([&] { return launches > before; }));
        std::this_thread::sleep_for(pause);
    }
}

TEST(Window, ASimulationDrainsOnlyWhenFull) {
    Program program(Policy::Cpu, "[simulation]");
    const SpratStream a = program.alloc({8});
    const long before = launches;
    for (std::uint64_t call = 1; call < Window::capacity; ++call) program.call(move, {a, a});
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    EXPECT_EQ(launches, before);
    program.call(move, {a, a});
    EXPECT_EQ(launches, before + static_cast<long>(Window::capacity - Window::look_ahead));
}

TEST(Window, HostThreadsShareIt) {
    Program program;
    const SpratStream rows = program.alloc({4, 3000}), source = program.counting({3000});
    const auto work = [&](long row) {
        for (int round = 0; round < 150; ++round) {
            const SpratStream scratch = program.runtime.make(Origin::Declared, here, 4, Longs{3000});
            program.call(move, {source, scratch});
            program.call(move, {scratch, program.runtime.slice(rows, row)});
            program.runtime.leave(scratch);
            if (Word sum = 0; round % 40 == 0) {
                program.call(total, {program.runtime.slice(rows, row), &sum});
                EXPECT_EQ(sum, 3000 * 3001 / 2);
            }
        }
    };
    std::vector<std::jthread> threads;
    for (long row = 0; row < 4; ++row) threads.emplace_back(work, row);
}

TEST(FloatingPoint, KernelsRoundToNearestWhateverTheHostDoes) {
    Program program;
    const SpratStream x = program.alloc({2});
    const std::array values{1.0F, 1e-10F};
    program.runtime.read(x, values.data(), SPRAT_SIZE_UNKNOWN);
    float sum = 0;
    std::fesetround(FE_UPWARD);
    program.call(float_total, {x, &sum});
    const volatile float one = 1, on_host = one + 1e-10F;
    const int rounding = std::fegetround();
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(sum, 1);
    EXPECT_GT(on_host, 1);
    EXPECT_EQ(rounding, FE_UPWARD);
}

} // namespace
} // namespace sprat::test
