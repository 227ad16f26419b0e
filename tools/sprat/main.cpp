#include "calibrate.h"
#include "devices.h"
#include "energy/text.h"
#include "report/command.h"

#include <algorithm>
#include <cstdio>
#include <vector>

namespace {

constexpr const char *usage = R"(Usage: sprat COMMAND | --help | --version

Tools for the machine that runs SPRAT programs. To compile one, use spratc.

  devices      Show the processors found (or why not), their meters, the
               profile in force, and where each figure comes from
  calibrate [FILE] [--force]
               Measure this machine and write a profile
  report RUN.json [--html PAGE.html]
               Explain a run from its report, as a table or a page of charts
  -h, --help   Show this text
  --version    Show the version

'devices' reads the variables that programs read: SPRAT_PROFILE, SPRAT_POLICY,
SPRAT_OBJECTIVE, SPRAT_CACHE, SPRAT_THREADS, SPRAT_GPU_MEMORY, SPRAT_OPENCL and
SPRAT_CPU.
)";

constexpr int usage_status = 2;

int print(const std::string &output) {
    if (std::fputs(output.c_str(), stdout) >= 0 && std::fflush(stdout) == 0) return 0;
    std::perror("sprat: error: cannot write the output");
    return 1;
}

int reject(const char *kind, std::string_view word) {
    std::fprintf(stderr, "sprat: error: %s %s; the commands are listed by sprat --help\n", kind,
                 sprat::energy::in_quotes(word).c_str());
    return usage_status;
}

int run(const std::vector<std::string_view> &words) {
    if (!words.empty() && words[0] == "calibrate") return sprat::tools::calibrate(std::span(words).subspan(1));
    if (!words.empty() && words[0] == "report") return sprat::tools::report(std::span(words).subspan(1));
    const auto given = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
    if (given("--help") || given("-h") || given("help")) return print(usage);
    if (given("--version")) return print("sprat " SPRAT_VERSION "\n");
    if (words.empty()) {
        std::fputs(usage, stderr);
        return usage_status;
    }
    if (words[0] != "devices")
        return reject(words[0].starts_with('-') ? "unknown option" : "unknown command", words[0]);
    if (words.size() > 1) return reject("unexpected argument", words[1]);
    return print(sprat::tools::describe_devices(sprat::runtime::read_settings()));
}

} // namespace

int main(int count, char **arguments) {
    try {
        return run({arguments + 1, arguments + count});
    } catch (const std::exception &error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
