#include "fixture.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace sprat::test {
namespace {

using testing::HasSubstr;

Report example() {
    return {.policy = "auto",
            .objective = "energy",
            .seconds = 2.31,
            .joules = 1210.5,
            .devices = {{"gpu0", true, 702.1, "profile", 134217728, 67108864}},
            .kernels = {{"relax", "a.sprat", 4, {{"cpu", 41, 0.4}, {"gpu0", 959, 0.07}}}},
            .switches = {{41, "relax", "cpu", "gpu0", 131, 128.4}},
            .switch_count = 1};
}

TEST(Report, HasTheFixedFields) {
    EXPECT_EQ(nlohmann::json::parse(to_json(example())), nlohmann::json::parse(R"(
        {"version": 1, "policy": "auto", "objective": "energy", "simulated": false, "profile": null,
         "seconds": 2.31, "joules": 1210.5,
         "devices": [{"name": "gpu0", "opened": true, "joules": 702.1, "energy_source": "profile",
                      "bytes_in": 134217728, "bytes_out": 67108864, "peak_bytes": 0}],
         "kernels": [{"name": "relax", "file": "a.sprat", "line": 4, "calls": {"cpu": 41, "gpu0": 959},
                      "seconds": {"cpu": 0.4, "gpu0": 0.07}, "watts": {}, "models": {}}],
         "switches": [{"call": 41, "kernel": "relax", "from": "cpu", "to": "gpu0", "accumulated": 131.0,
                       "threshold": 128.4, "seconds": 0}],
         "switch_count": 1, "notes": [], "fusions": [],
         "movements": [], "energy_by_cause": [], "differences": [], "timeline": []})"));
}

TEST(Report, IsValidJsonWhateverTheNames) {
    Report report = example();
    report.profile = "a \"b\" \\ \n\x01 caf\xc3\xa9 \xf0\x9f\x90\x9f";
    report.error = "\xe9 \xed\xa0\x80 \xf0\x9f";
    const nlohmann::json json = nlohmann::json::parse(to_json(report));
    EXPECT_EQ(json["profile"], report.profile);
    EXPECT_EQ(json["error"], "\ufffd \ufffd\ufffd\ufffd \ufffd\ufffd");
}

TEST(Report, TheTableSaysWhatWasNotMeasured) {
    Report report = example();
    EXPECT_THAT(to_table(report), HasSubstr("2.31 s, 1210 J (energy estimated from the profile's powers"));
    EXPECT_THAT(to_table(report), HasSubstr("  relax   gpu0      959   70 ms\n"));
    EXPECT_THAT(to_table(report), HasSubstr("switch at call 41 (relax), cpu to gpu0"));
    report.devices[0].energy_source = "nvml";
    EXPECT_THAT(to_table(report), HasSubstr("(energy measured for gpu0, and estimated for the rest)"));
    report.simulated = true;
    EXPECT_THAT(to_table(report), HasSubstr("(simulated machine)"));
}

TEST(ReportFile, KeepsTheOldReportUntilThereIsANewOne) {
    const TemporaryFolder folder;
    const std::string path = folder.write("run.json", "the old report");
    const ReportFile file(path);
    EXPECT_EQ(read_small_file(path), "the old report");
    file.write("new");
    EXPECT_EQ(read_small_file(path), "new");
    EXPECT_THAT(error_of([&] { ReportFile(folder.path + "/absent/run.json"); }),
                HasSubstr("SPRAT_REPORT: error: cannot write"));
}

} // namespace
} // namespace sprat::test
