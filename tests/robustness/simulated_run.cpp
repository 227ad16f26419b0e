#include "simulated_run.h"

#include "fuzzer.h"
#include "report/reader.h"

#include <cmath>

namespace sprat::fuzz {
namespace {

using namespace test;

Words compute(Program &program) {
    const SpratStream a = program.counting({8, 8}), b = program.alloc({8, 8});
    Words sums(3);
    for (Word &sum : sums) {
        for (Word step = 0; step < 4; ++step) {
            program.call(cross, {a, b});
            program.call(mix, {step, b, a});
        }
        const SpratStream corner = program.view(a, {0, 2, 0, 2});
        program.call(move, {corner, program.view(b, {0, 2, 0, 2})});
        program.call(total, {a, &sum});
        program.set(a, {1, 1}, sum);
    }
    return sums;
}

Words on_the_cpu() {
    Program program(Policy::Cpu, "[simulation]", 1);
    return compute(program);
}

} // namespace

Report simulated_run(const Settings &settings) {
    static const Words expected = on_the_cpu();
    Program program(settings, find_hardware(settings));
    require(compute(program) == expected, "results are the same on any machine");
    Report report = program.runtime.finish();
    const std::string json = to_json(report);
    require(std::isfinite(report.seconds) && std::isfinite(report.joules), "the totals are numbers", json);
    try {
        tools::parse_report(json, "the run's report");
    } catch (const std::runtime_error &error) {
        require(false, error.what(), json);
    }
    return report;
}

} // namespace sprat::fuzz
