#include "energy/profile.h"

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>

namespace sprat::energy {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view clean = R"(version = 1
objective = "edp"
base_watts = 12.5
[cpu]
idle_watts = 4
busy_watts = 44
[gpu]
idle_watts = 5
open_watts = 15
busy_watts = 95
transfer_watts = 25
open_seconds = 0.25
link_bytes_per_second = 6e9
[gpu.1]
busy_watts = 300
)";

Profile parse(std::string_view text, int cores = 16) { return parse_profile(text, "p.toml", cores); }

template <class Action> std::string error_from(const Action &action) {
    try {
        action();
    } catch (const SettingError &error) {
        return error.what();
    }
    return "no error";
}

void expect_clean_figures(const Profile &profile) {
    const Figures &figures = profile.figures;
    const GpuFigures &gpu = figures.gpu(0);
    EXPECT_EQ(profile.objective, Objective::Edp);
    EXPECT_EQ(
        (std::vector{figures.base.value.value(), figures.cpu.idle.value.value(), figures.cpu.busy.value.value(),
                     gpu.idle.value.value(), gpu.open.value.value(), gpu.busy.value.value(), gpu.transfer.value.value(),
                     gpu.open_time.value.value(), gpu.link.value.value(), figures.gpu(1).busy.value.value(),
                     figures.gpu(1).idle.value.value(), figures.gpu(2).busy.value.value()}),
        (std::vector<double>{12.5, 4, 44, 5, 15, 95, 25, 0.25, 6e9, 300, 5, 95}));
    EXPECT_FALSE(profile.simulation);
}

/// The clean profile, after `prefix`, with each character rewritten.
template <class Rewrite> std::string saved(std::string prefix, const Rewrite &rewrite) {
    for (const char c : clean) prefix += rewrite(c);
    return prefix;
}

TEST(Profile, ReadsEveryFigure) { expect_clean_figures(parse(clean)); }

TEST(Profile, ReadsFilesAsPeopleSaveThem) {
    const auto replacing = [](char from, const char *to) {
        return [=](char c) { return c == from ? std::string(to) : std::string(1, c); };
    };
    for (const std::string &text : {
             saved("\xEF\xBB\xBF", replacing('\n', "\r\n")),
             saved("", replacing('\n', "\r")),
             saved("\n\n", replacing('\n', " \t\n\n")),
             saved("# caf\xE9, in Latin-1\n", replacing(' ', "\xC2\xA0")),
             saved("", [](char c) { return static_cast<char>(std::toupper(c)); }),
             saved("\xFF\xFE", [](char c) { return std::string{c, '\0'}; }),
             saved("\xFE\xFF", [](char c) { return std::string{'\0', c}; }),
             saved("", [](char c) { return std::string{c, '\0'}; }),
         })
        expect_clean_figures(parse(text));
}

TEST(Profile, RemembersWhereEachFigureCameFrom) {
    const Figures figures = parse("[cpu]\nbusy_watts = 99\n[gpu]\nidle_watts = 70").figures;
    EXPECT_EQ(name(figures.cpu.busy.source), "profile");
    EXPECT_EQ(name(figures.cpu.idle.source), "estimate");
    EXPECT_EQ(figures.cpu.power_source(), Source::Estimate);
    EXPECT_EQ(figures.gpu(0).power_source(false), Source::Profile);
    EXPECT_EQ(figures.gpu(0).power_source(true), Source::Estimate);
    EXPECT_EQ(parse(clean).figures.cpu.power_source(), Source::Profile);
    EXPECT_EQ(parse(clean).figures.gpu(1).power_source(true), Source::Profile);
}

TEST(Profile, EstimatesSuitTheCoresExceptInASimulation) {
    EXPECT_LT(parse("", 2).figures.cpu.busy.value, parse("", 64).figures.cpu.busy.value);
    EXPECT_EQ(parse("[simulation]", 2).figures.cpu.busy.value, parse("[simulation]", 64).figures.cpu.busy.value);
}

TEST(Profile, EstimatesLieBetweenTheIdleAndBusyThatWereWritten) {
    const GpuFigures gpu = parse("[gpu]\nidle_watts = 5\nbusy_watts = 45").figures.gpu(0);
    EXPECT_DOUBLE_EQ(gpu.open.value.value(), 9); // a tenth of the way, as 118 is from 80 to 460
    EXPECT_GT(gpu.transfer.value, gpu.open.value);
    EXPECT_LT(gpu.transfer.value, gpu.busy.value);
}

TEST(Profile, ReadsASimulation) {
    const Profile profile = parse(R"(
        simulation = { noise = 0.5, spikes = 0.25, seed = 9, cpu.launch_seconds = 1, cpu.element_seconds = 2, gpu = )"
                                  R"({ count = 3, open_seconds = 4, close_seconds = 5, launch_seconds = 6, )"
                                  R"(element_seconds = 7, memory_bytes = 8, link_seconds = 9, )"
                                  R"(link_bytes_per_second = 10, kernels.Own.element_seconds = 11 } })");
    const Simulation simulation = profile.simulation.value_or(Simulation{});
    const SimulatedGpus &gpu = simulation.gpu;
    EXPECT_EQ(simulation.seed, 9);
    EXPECT_EQ(gpu.count, 3);
    EXPECT_EQ((std::vector{simulation.noise, simulation.spikes, gpu.open_time.value(), gpu.close_time.value(),
                           gpu.memory.value(), gpu.link_latency.value(), gpu.link.value()}),
              (std::vector<double>{0.5, 0.25, 4, 5, 8, 9, 10}));
    EXPECT_EQ(simulation.cpu.speed("Own").time(100).value(), 201);
    EXPECT_EQ(gpu.speed("own").time(100).value(), 706);
    EXPECT_EQ(gpu.speed("Own").time(100).value(), 1106);
    EXPECT_EQ(profile.figures.gpu(0).open_time.source, Source::Estimate) << "placement must not learn from it";
}

TEST(Profile, EachFaultNamesItsLineKeyAndFix) {
    struct Fault {
        std::string text;
        int line;
        const char *subject, *fix;
    };
    const std::vector<Fault> faults{
        {"\n[cpu\n", 2, "'[cpu'", "such as [cpu]"},
        {"[cpu]\nidle_watts: 4", 2, "idle_watts", "key = value"},
        {"[cpu]\nidle watts = 4", 2, "'idle watts'", "with _"},
        {"[cpu]\nidle_watts =\nbusy_watts = 9", 2, "'idle_watts'", "no value"},
        {"[cpu]\nidle_watts = 4\nidle_watts = 5\n", 3, "'idle_watts'", "twice"},
        {"[cpu]\nidle_watts = 4\nIDLE_WATTS = 5\n", 3, "'IDLE_WATTS'", "twice"},
        {"[cpu]\n[gpu]\n[cpu]\nidle_watts = 4\n", 3, "[cpu]", "twice"},
        {"[cpu]\n[cpu]\n[gpu]\n", 2, "[cpu]", "twice"},
        {"[cpu]\n\nbusy_wats = 90", 3, "'busy_wats' in [cpu]", "did you mean 'busy_watts'"},
        {"[gpu]\nlink = 9e9", 2, "'link'", "did you mean 'link_bytes_per_second'"},
        {"[cpu]\nfrequency = 3", 2, "'frequency'", "idle_watts and busy_watts"},
        {"[cpu]\nbase_watts = 3", 2, "'base_watts'", "above the first table"},
        {"[gpu]\ncount = 2", 2, "'count'", "under [simulation.gpu]"},
        {"[simulaton]", 1, "[simulaton]", "did you mean 'simulation'"},
        {"[gpu1]", 1, "[gpu1]", "[gpu.N]"},
        {"[gpu.64]", 1, "[gpu.64]", "0 to 63"},
        {"[[gpu]]", 1, "'gpu'", "the line [gpu]"},
        {"[simulation.gpu.kernels.k]\nelement_second = 1", 2, "kernels.k]", "'element_seconds'"},
        {"base_watts = -5", 1, "'base_watts'", "negative"},
        {"base_watts = nan", 1, "'base_watts'", "finite"},
        {"base_watts = inf", 1, "'base_watts'", "finite"},
        {"base_watts = true", 1, "'base_watts'", "must be a number"},
        {"[cpu]\nidle_watts = 50\nbusy_watts = 20", 3, "'busy_watts' in [cpu] (20)", "idle power included"},
        {"[gpu]\nbusy_watts = 35", 2, "80, the built-in estimate", "set idle_watts too"},
        {"[cpu]\nidle_watts = 300", 2, "270, the built-in estimate", "set busy_watts too"},
        {"[gpu]\nbusy_watts = 90\n[gpu.1]\nidle_watts = 95", 4, "[gpu.1]", "below 'idle_watts'"},
        {"[gpu]\nopen_seconds = 0,57 # s", 2, "'open_seconds'", "decimal point, not a comma: open_seconds = 0.57"},
        {"base_watts = 1,200", 1, "'base_watts'", "1.200 (or 1200"},
        {"base_watts = \"12,5\"", 1, "'base_watts'", "base_watts = 12.5"},
        {"base_watts = 50 W", 1, "'base_watts'", "without its unit: base_watts = 50"},
        {"[gpu]\nopen_seconds = 570ms", 2, "'open_seconds'", "in the unit that the key names"},
        {"base_watts = \"50\"", 1, "'base_watts'", "without quotes: base_watts = 50"},
        {"base_watts = .5", 1, "'base_watts'", "base_watts = 0.5"},
        {"objective = \xE2\x80\x9Ctime\xE2\x80\x9D", 1, "objective", "curly quote"},
        {"[=]", 1, "'[=]'", "such as [cpu]"},
        {"objective = time", 1, "'objective'", "double quotes"},
        {"objective = \"speed\"", 1, "'speed'", "energy, time and edp"},
        {"new_key = 1\nversion = 2", 2, "'version'", "newer SPRAT"},
        {"[gpu]\nlink_bytes_per_second = 0", 2, "'link_bytes_per_second'", "at least 1"},
        {"[simulation]\nspikes = 2", 2, "'spikes'", "at most 1"},
        {"[simulation.gpu]\ncount = 1.5", 2, "'count'", "whole number"},
        {"\n" + std::string(100000, '['), 2, "line", "at most 1000"},
        {std::string("\x7f"
                     "ELF\0\0",
                     6),
         1, "not text", "TOML"},
    };
    for (const Fault &fault : faults) {
        const std::string message = error_from([&] { parse(fault.text); });
        EXPECT_THAT(message, StartsWith("p.toml:" + std::to_string(fault.line) + ": error: "));
        EXPECT_THAT(message, HasSubstr(fault.subject));
        EXPECT_THAT(message, HasSubstr(fault.fix));
    }
}

TEST(Profile, DamagedTextIsReadOrRefusedWithALine) {
    constexpr std::string_view debris = "[]{}=.,\"'#\\\n-+_e0x \xC3\xFF";
    std::mt19937 random(5);
    for (int trial = 0; trial < 5000; trial++) {
        std::string text(clean);
        for (int edit = 0; edit <= trial % 4; edit++) text[random() % text.size()] = debris[random() % debris.size()];
        const std::string message = error_from([&] { parse(text); });
        ASSERT_TRUE(message == "no error" || message.starts_with("p.toml:")) << message;
    }
}

TEST(Profile, TheShippedOnesAreValid) {
    int count = 0;
    for (const auto &entry : fs::directory_iterator(SPRAT_PROFILES_DIR)) {
        const Profile profile = load_profile({.named = entry.path()}, 4);
        EXPECT_EQ(profile.simulation.has_value(), entry.path().filename().string().starts_with("simulated-"));
        EXPECT_EQ(profile.figures.gpu(0).power_source(true), Source::Profile) << entry.path();
        count++;
    }
    EXPECT_GE(count, 3);
}

class ProfileFiles : public testing::Test {
protected:
    void SetUp() override { ASSERT_NE(mkdtemp(root_.data()), nullptr); }
    void TearDown() override { fs::remove_all(root_); }

    [[nodiscard]] std::string path(const std::string &name) const { return root_ + "/" + name; }

    void write(const std::string &name, const std::string &text) const {
        fs::create_directories(fs::path(path(name)).parent_path());
        std::ofstream(path(name)) << text;
    }

private:
    std::string root_ = testing::TempDir() + "sprat-profile-XXXXXX";
};

TEST_F(ProfileFiles, AreSearchedInOrder) {
    ProfileSearch search{.named = "", .folder = path("here"), .config_folder = path("config")};
    EXPECT_EQ(load_profile(search, 4).path, "");
    EXPECT_EQ(load_profile(search, 4).figures.base.source, Source::Estimate);
    write("config/sprat/profile.toml", "base_watts = 1");
    EXPECT_EQ(load_profile(search, 4).figures.base.value, Watts(1));
    write("here/sprat.toml", "base_watts = 2");
    EXPECT_EQ(load_profile(search, 4).figures.base.value, Watts(2));
    write("mine.toml", "base_watts = 3");
    search.named = path("mine.toml");
    EXPECT_EQ(load_profile(search, 4).figures.base.value, Watts(3));
    EXPECT_EQ(load_profile(search, 4).path, search.named);
}

TEST_F(ProfileFiles, ThatCannotBeReadAreNamed) {
    write("folder/huge.toml", std::string(2 << 20, '\n'));
    for (const auto &[name, reason] :
         {std::pair{"absent.toml", "No such file"}, {"folder", "it is a folder"}, {"folder/huge.toml", "1 MiB"}}) {
        const ProfileSearch search{.named = path(name)};
        const std::string message = error_from([&] { load_profile(search, 4); });
        EXPECT_THAT(message, StartsWith(search.named + ": error: "));
        EXPECT_THAT(message, HasSubstr(reason));
    }
}

TEST(Settings, ComeFromTheEnvironment) {
    setenv("SPRAT_PROFILE", " mine.toml ", 1);
    setenv("HOME", "/home/ada", 1);
    setenv("XDG_CONFIG_HOME", "", 1);
    EXPECT_EQ(ProfileSearch::from_environment().named, "mine.toml");
    EXPECT_EQ(ProfileSearch::from_environment().config_folder, "/home/ada/.config");
    setenv("XDG_CONFIG_HOME", "/settings", 1);
    EXPECT_EQ(ProfileSearch::from_environment().config_folder, "/settings");
}

TEST(Settings, IgnoreCaseAndSpacesAndListTheValidValues) {
    EXPECT_EQ(parse_policy(" GPU\r"), Policy::Gpu);
    EXPECT_EQ(parse_objective("Edp "), Objective::Edp);
    EXPECT_FALSE(parse_policy(nullptr));
    EXPECT_FALSE(parse_objective(" "));
    EXPECT_EQ(error_from([] { parse_policy("fast"); }),
              "SPRAT_POLICY: error: unknown value 'fast'; the valid ones are auto, aed, cpu, gpu, split and heft");
    EXPECT_THAT(error_from([] { parse_objective("power"); }), HasSubstr("energy, time and edp"));
}

} // namespace
} // namespace sprat::energy
