// Random programs, run on every kind of machine and compared with plain arrays.

#include "tuned.h"

#include <gmock/gmock.h>
#include <random>
#include <thread>

namespace sprat::test {
namespace {

/// A handle, and the same elements as positions in a plain array. Shapes have rank 3.
struct Piece {
    SpratStream handle;
    Words *array;
    long base;
    std::array<long, 3> frame, start, extent;

    long length() const { return extent[0] * extent[1] * extent[2]; }
    Word &at(long i, long j, long k) const {
        const auto inside = [&](int d, long index) { return std::clamp(start[d] + index, 0L, frame[d] - 1); };
        return (*array)[base + (inside(0, i) * frame[1] + inside(1, j)) * frame[2] + inside(2, k)];
    }
    void for_each(auto visit) const {
        for (long i = 0; i < extent[0]; ++i)
            for (long j = 0; j < extent[1]; ++j)
                for (long k = 0; k < extent[2]; ++k) visit(i, j, k);
    }
    Words values() const {
        Words words;
        for_each([&](long i, long j, long k) { words.push_back(at(i, j, k)); });
        return words;
    }
    /// Computes every value before it stores any.
    void assign(auto value) const {
        Words words;
        for_each([&](long i, long j, long k) { words.push_back(value(i, j, k)); });
        auto next = words.begin();
        for_each([&](long i, long j, long k) { at(i, j, k) = *next++; });
    }
};

/// Stand-ins for two of the kernels. Each lingers halfway, so that calls that should not overlap would show it.
struct Tasks {
    static Tuned::Body slowly(void (*element)(const Tuned::Call &, long, long, long)) {
        return [=](const Tuned::Call &call) {
            bool has_lingered = false;
            call.for_each(1, [&](long i, long j, long k) {
                element(call, i, j, k);
                if (!std::exchange(has_lingered, true)) std::this_thread::sleep_for(std::chrono::microseconds(60));
            });
            return 0;
        };
    }

    Tasks() {
        const auto copy =
            slowly([](const Tuned::Call &c, long i, long j, long k) { c.at(1, i, j, k) = c.at(0, i, j, k); });
        const auto add = slowly([](const Tuned::Call &c, long i, long j, long k) {
            const long n = c.arrays[0].extent[2];
            c.at(1, i, j, k) += 5 * c.at(0, i, j, (k + 2 * n - 2) % n);
        });
        moving.cpu("move_cpu", copy).cuda("move_cuda", copy);
        turning.cpu("turn_cpu", add).cuda("turn_cuda", add);
    }

    Tuned moving{move, "move", Tuned::Task}, turning{turn, "turn", Tuned::WithBody};
};

class RandomProgram {
public:
    /// With `tasks`, the host seldom waits, so that graphs grow.
    RandomProgram(Program &program, unsigned seed, const Tasks *tasks = nullptr)
        : program_(program), tasks_(tasks), random_(seed) {
        for (int i = 0; i < 3; ++i) renew(i);
    }

    void run(int steps) {
        for (int step = 0; step < steps && !testing::Test::HasFailure(); ++step) {
            SCOPED_TRACE(step);
            const long choice = below(100);
            if (choice < (tasks_ ? 85 : 55))
                call_kernel();
            else if (choice < 98)
                use_from_host();
            else
                retire(static_cast<int>(below(3)), true);
        }
        for (int i = 0; i < 3; ++i) retire(i, false);
    }

private:
    static constexpr long length = 2 * 12 * 10;
    using Shape = std::array<long, 3>;

    long below(long limit) { return static_cast<long>(random_() % limit); }

    void renew(int i) {
        arrays_[i].assign(length, 0);
        if (i == 2) borrowed_ = arrays_[i] = Words(length, 9);
        streams_[i] = i == 2 ? program_.runtime.make(tasks_ ? Origin::WrappedUntilFreed : Origin::Wrapped, here,
                                                     sizeof(Word), Longs{2, 12, 10}, borrowed_.data())
                             : program_.alloc({2, 12, 10});
    }

    void retire(int i, bool again) {
        if (i != 2) {
            EXPECT_EQ(program_.values(streams_[i]), arrays_[i]);
        }
        program_.runtime.free(here, streams_[i]);
        if (i == 2) {
            EXPECT_EQ(borrowed_, arrays_[i]);
        }
        if (again) renew(i);
    }

    /// A box of that shape in some stream, or in a reshape of some or all of it.
    Piece pick(const Shape &extent) {
        constexpr std::array<Shape, 6> frames{
            {{2, 12, 10}, {2, 12, 10}, {2, 12, 10}, {2, 12, 10}, {3, 10, 8}, {2, 7, 11}}};
        Shape frame = frames[below(frames.size())];
        if (extent[0] > frame[0] || extent[1] > frame[1] || extent[2] > frame[2]) frame = frames[0];
        const long i = below(3), count = frame[0] * frame[1] * frame[2], base = below(length - count + 1);
        const SpratStream flat = program_.view(program_.runtime.reshape(streams_[i], Longs{length}), {base, count});
        Piece piece{frame == frames[0] ? streams_[i] : program_.runtime.reshape(flat, frame),
                    &arrays_[i],
                    base,
                    frame,
                    {},
                    extent};
        for (int d = 0; d < 3; ++d) piece.start[d] = below(frame[d] - extent[d] + 1);
        piece.handle = program_.view(piece.handle,
                                     {piece.start[0], extent[0], piece.start[1], extent[1], piece.start[2], extent[2]});
        return piece;
    }

    Shape some_shape() {
        if (below(8) == 0) return {2, 12 - 2 * below(2), 10 - 2 * below(2)};
        return below(2) ? Shape{1 + below(2), 1 + below(12), 1 + below(10)} : Shape{1, 1 + below(2), 1 + below(3)};
    }

    /// A kernel that prints runs on the CPU, which scatters the streams' regions under any policy.
    void call(const SpratKernel &kernel, std::vector<Program::Given> given) {
        if (tasks_)
            return program_.call(&kernel == &move   ? tasks_->moving.kernel
                                 : &kernel == &turn ? tasks_->turning.kernel
                                                    : kernel,
                                 std::move(given));
        static std::map<const SpratKernel *, SpratKernel> on_cpu;
        on_cpu.try_emplace(&kernel, renamed(kernel, "on_cpu", SPRAT_KERNEL_PRINTS));
        program_.call(below(3) == 0 ? on_cpu[&kernel] : kernel, std::move(given));
    }

    void call_kernel() {
        const Piece a = pick(some_shape()), b = below(3) == 0 ? a : pick(a.extent), one = pick({1, 1, 1});
        for (long repeats = 1 + below(3), choice = below(5); repeats > 0; --repeats) {
            if (choice == 0) {
                call(mix, {one.handle, a.handle, b.handle});
                b.assign([&](long i, long j, long k) { return 3 * b.at(i, j, k) + a.at(i, j, k) + one.at(0, 0, 0); });
            } else if (choice == 1) {
                call(move, {a.handle, b.handle});
                b.assign([&](long i, long j, long k) { return a.at(i, j, k); });
            } else if (choice == 2) {
                call(cross, {a.handle, b.handle});
                b.assign([&](long i, long j, long k) { return a.at(i, j - 1, k) + 2 * a.at(i, j, k + 1); });
            } else if (choice == 3) {
                call(turn, {a.handle, b.handle});
                const long n = a.extent[2];
                b.assign([&](long i, long j, long k) { return b.at(i, j, k) + 5 * a.at(i, j, (k + 2 * n - 2) % n); });
            } else {
                reduce(a);
            }
        }
    }

    void reduce(const Piece &a) {
        const Piece sums = pick({below(2) ? a.extent[0] : 1, below(2) ? a.extent[1] : 1, below(2) ? a.extent[2] : 1});
        const Shape n = sums.extent;
        Words expected(sums.length());
        a.for_each(
            [&](long i, long j, long k) { expected[(i % n[0] * n[1] + j % n[1]) * n[2] + k % n[2]] += a.at(i, j, k); });
        if (Word sum = 0; sums.length() == 1 && below(2)) {
            call(total, {a.handle, &sum});
            EXPECT_EQ(sum, expected[0]);
            return;
        }
        call(total, {a.handle, sums.handle});
        sums.assign([&](long i, long j, long k) { return expected[(i * n[1] + j) * n[2] + k]; });
    }

    void use_from_host() {
        const Piece a = pick(some_shape());
        const Word word = random_();
        const long choice = tasks_ && below(8) > 0 ? 2 + below(2) : below(6);
        if (choice == 0) {
            EXPECT_EQ(program_.values(a.handle), a.values());
        } else if (choice == 1) {
            a.assign([&](long, long, long) { return random_(); });
            program_.runtime.read(a.handle, a.values().data(), SPRAT_SIZE_UNKNOWN);
        } else if (choice == 2) {
            program_.runtime.fill(here, a.handle, &word);
            a.assign([&](long, long, long) { return word; });
        } else if (choice == 3) {
            const Piece b = pick(a.extent);
            program_.runtime.copy(here, b.handle, a.handle);
            b.assign([&](long i, long j, long k) { return a.at(i, j, k); });
        } else {
            for (long count = below(4) == 0 ? 12 : 1; count > 0; --count) {
                const Longs at{below(a.extent[0]), below(a.extent[1]), below(a.extent[2])};
                if (choice == 4)
                    program_.set(a.handle, at, a.at(at[0], at[1], at[2]) = random_());
                else
                    EXPECT_EQ(program_.get(a.handle, at), a.at(at[0], at[1], at[2]));
            }
        }
    }

    Program &program_;
    const Tasks *tasks_;
    std::mt19937 random_;
    std::array<Words, 3> arrays_;
    std::array<SpratStream, 3> streams_{};
    Words borrowed_;
};

/// Returns the report of the run that opened the most devices.
Report run_seeds(Policy policy, const char *profile, int steps = 500) {
    Report widest;
    const auto opened = [](const Report &report) {
        return std::ranges::count_if(report.devices, &Report::Device::opened);
    };
    for (unsigned seed = 1; seed <= 8; ++seed) {
        SCOPED_TRACE(seed);
        Program program(policy, profile);
        RandomProgram(program, seed).run(steps);
        if (Report report = program.runtime.finish(); opened(report) > opened(widest)) widest = std::move(report);
    }
    return widest;
}

TEST(RandomPrograms, OnTheCpu) { run_seeds(Policy::Cpu, ""); }

TEST(RandomPrograms, OnASimulatedGpu) { EXPECT_GT(run_seeds(Policy::Gpu, "[simulation]").devices[1].bytes_in, 0); }

TEST(RandomPrograms, OnAGpuThatKeepsRunningOutOfMemory) {
    EXPECT_EQ(run_seeds(Policy::Gpu, "[simulation.gpu]\nmemory_bytes = 2200").notes.empty(), false);
}

TEST(RandomPrograms, OnAGpuWithRoomForFewStreams) {
    for (const long bytes : {900, 1000, 2000, 3000})
        EXPECT_FALSE(
            run_seeds(Policy::Gpu, text("[simulation.gpu]\nmemory_bytes = ", bytes).c_str(), 100).notes.empty());
}

TEST(RandomPrograms, SplitAmongProcessors) {
    const std::string level = "[simulation]\nnoise = 2.0\n[simulation.cpu]\nlaunch_seconds = 1e-5\n"
                              "[simulation.gpu]\nlaunch_seconds = 1e-5\n";
    for (const char *gpus : {"count = 1", "count = 2", "memory_bytes = 5000"})
        EXPECT_THAT(run_seeds(Policy::Split, (level + gpus).c_str()).notes,
                    testing::Contains(testing::HasSubstr("was split")));
}

/// Requires that some calls ran as a graph, at least two at once.
void run_graphs(const Settings &settings, const std::function<Hardware()> &hardware, int steps) {
    const Tasks tasks;
    std::vector<std::string> notes;
    for (unsigned seed = 1; seed <= 6; ++seed) {
        SCOPED_TRACE(seed);
        Program program(settings, hardware());
        RandomProgram(program, seed, &tasks).run(steps);
        std::ranges::copy(program.runtime.finish().notes, std::back_inserter(notes));
    }
    EXPECT_THAT(notes, testing::Contains(testing::ContainsRegex("as a graph, up to [2-9]")));
}

TEST(RandomGraphs, OnTheCpusThreads) {
    const Settings settings = settings_for(Policy::Auto, "", 4);
    run_graphs(settings, [&] { return cpu_only(settings); }, 600);
}

TEST(RandomGraphs, OnSimulatedProcessors) {
    for (const Policy policy : {Policy::Heft, Policy::Auto, Policy::Gpu}) {
        for (const char *memory : {"1e9", "2500"}) {
            const Settings settings =
                settings_for(policy, text("[gpu]\nopen_seconds = 1e-3\n[simulation]\nnoise = "
                                          "1.0\n[simulation.cpu]\nlaunch_seconds = 2e-3\nworkers = 2\n"
                                          "[simulation.gpu]\ncount = 3\nlaunch_seconds = 1e-3\nmemory_bytes = ",
                                          memory));
            run_graphs(settings, [&] { return find_hardware(settings); }, 150);
        }
    }
}

TEST(RandomGraphs, OnTheCpuAndTwoFakeGpus) {
    FakeCuda cuda;
    cuda.runs_when_polled = true;
    cuda.launch_milliseconds = [](unsigned) { return 0.1F; };
    for (const Policy policy : {Policy::Heft, Policy::Gpu}) {
        const Settings settings = settings_for(policy, "[gpu]\nopen_seconds = 1e-3");
        run_graphs(settings, [&] { return cuda.hardware(settings, 2); }, 200);
    }
}

TEST(RandomGraphs, GiveRightAnswersOrAnErrorWhenAGpuDies) {
    const Tasks tasks;
    int finished = 0;
    for (unsigned seed = 1; seed <= 100; ++seed) {
        SCOPED_TRACE(seed);
        Program program(Policy::Heft, text("[simulation.cpu]\nlaunch_seconds = 1e-3\n[simulation.gpu]\ncount = "
                                           "2\nlaunch_seconds = 1e-3\nfault_at_",
                                           seed % 2 ? "launch" : "transfer", " = ", 1 + seed / 2 % 4));
        RandomProgram random(program, seed, &tasks);
        const std::string error = error_of([&] { random.run(30); });
        EXPECT_THAT(error, testing::ContainsRegex("no error|was lost when gpu. failed"));
        finished += error == "no error";
    }
    EXPECT_GT(finished, 5);
}

TEST(RandomPrograms, GiveRightAnswersOrAnErrorWhenTheGpuDies) {
    int finished = 0, stopped = 0;
    for (unsigned seed = 1; seed <= 300; ++seed) {
        SCOPED_TRACE(seed);
        Program program(seed % 5 ? Policy::Gpu : Policy::Split,
                        text("[simulation.gpu]\nmemory_bytes = ", seed % 3 ? 2200 : 99999, "\nfault_at_",
                             seed % 2 ? "launch" : "transfer", " = ", 1 + seed / 2 % 9));
        RandomProgram random(program, seed);
        const std::string error = error_of([&] { random.run(40); });
        if (error != "no error") {
            EXPECT_THAT(error,
                        testing::ContainsRegex("made at test.sprat:7 was lost when (gpu0 failed|.* some of it)"));
            ++stopped;
        } else {
            const auto notes_fault = [](const std::string &note) { return note.starts_with("gpu0 failed"); };
            finished += std::ranges::any_of(program.runtime.finish().notes, notes_fault);
        }
    }
    EXPECT_GT(finished, 5);
    EXPECT_GT(stopped, 5);
}

TEST(RandomPrograms, WhileSwitchingAmongThreeProcessors) {
    const Report report = run_seeds(Policy::Aed, R"(
        [gpu]
        open_seconds = 1e-6
        [gpu.1] # frugal, but dear to open, so the program gets there once gpu0 has proved slow
        open_seconds = 2e-4
        idle_watts = 1
        open_watts = 2
        busy_watts = 3
        [simulation]
        noise = 1.0
        [simulation.cpu]
        element_seconds = 1e-4
        [simulation.cpu.kernels.mix]
        element_seconds = 1e-9
        [simulation.gpu]
        count = 2
        launch_seconds = 1e-3
        [simulation.gpu.kernels.mix]
        element_seconds = 1e-3)");
    EXPECT_GT(report.switch_count, 5);
    EXPECT_TRUE(report.devices[1].opened && report.devices[2].opened) << to_table(report);
}

TEST(RandomPrograms, OnAFakeCudaDriver) {
    for (unsigned seed = 1; seed <= 12; ++seed) {
        SCOPED_TRACE(seed);
        FakeCuda cuda;
        cuda.refuses_odd_pitches = seed % 2;
        cuda.max_pitch = seed % 3 ? 1 << 30 : 42;
        const Settings settings = settings_for(seed <= 6 ? Policy::Gpu : Policy::Split);
        Program program(settings, cuda.hardware(settings));
        RandomProgram(program, seed).run(400);
        program.runtime.finish();
        EXPECT_EQ(cuda.live_objects, 0);
    }
}

} // namespace
} // namespace sprat::test
