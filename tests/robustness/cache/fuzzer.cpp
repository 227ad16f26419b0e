// An input is the bytes of a cache's file. Checksums keep such inputs from getting far, so one that starts with "edit"
// is instead a list of changes to a real run's entries, which get new checksums: an entry, a place and a number each.

#include "fuzzer.h"
#include "runtime/placement/cache.h"
#include "simulated_run.h"

#include <fstream>
#include <sstream>

namespace {

using namespace sprat;
using namespace runtime;

constexpr const char *file_name = "placement-1/entries";

/// The GPU repays its opening after a few calls, and has a meter, so that its power is remembered too.
Report run(const test::TemporaryFolder &cache, energy::Objective objective) {
    static const Settings machine = test::settings_for(energy::Policy::Auto,
                                                       "[simulation.cpu]\nelement_seconds = 5e-3\n[simulation.gpu]\n"
                                                       "count = 2\nlaunch_seconds = 5e-2\nbusy_watts = 200",
                                                       1);
    Settings settings = machine;
    settings.objective = objective;
    settings.cache_folder = cache.path;
    return fuzz::simulated_run(settings);
}

struct Entry {
    std::vector<double> numbers;
    std::uint64_t key = 0;

    bool operator<(const Entry &other) const { return numbers < other.numbers; }
};

/// In the order of their numbers, since some keys depend on the command line.
std::vector<Entry> real_entries(energy::Objective objective) {
    const test::TemporaryFolder folder;
    run(folder, objective);
    Cache cache(folder.path);
    std::ifstream file(folder.path + "/" + file_name, std::ios::binary);
    std::vector<Entry> entries;
    for (std::uint64_t word = 0; file.read(reinterpret_cast<char *>(&word), sizeof word);)
        if (auto numbers = cache.load(std::bit_cast<Key>(word)); !numbers.empty()) entries.push_back({numbers, word});
    fuzz::require(entries.size() > 4, "a run remembers its plans, its opening and its kernels");
    std::sort(entries.begin(), entries.end());
    return entries;
}

/// A change past the end of an entry lengthens it, and the number "end" cuts it there.
void save_edited(const std::string &folder, std::vector<Entry> entries, std::string_view changes) {
    std::istringstream words{std::string(changes)};
    std::size_t entry = 0, place = 0;
    for (std::string number; words >> entry >> place >> number;) {
        std::vector<double> &numbers = entries[entry % entries.size()].numbers;
        place %= Cache::most_numbers;
        numbers.resize(number == "end" ? place : std::max(numbers.size(), place + 1));
        if (number != "end") numbers[place] = std::strtod(number.c_str(), nullptr);
    }
    Cache cache(folder);
    for (const auto &[numbers, key] : entries) cache.store(std::bit_cast<Key>(key), numbers);
    cache.save();
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    using enum energy::Objective;
    static const test::TemporaryFolder cache;
    static const std::array entries{real_entries(Energy), real_entries(Time), real_entries(Edp)};
    const std::size_t choice = size % entries.size();
    constexpr std::string_view edit = "edit";
    const std::string_view input = fuzz::as_text(data, size);

    cache.write(file_name, input.starts_with(edit) ? "" : std::string(input));
    if (input.starts_with(edit)) save_edited(cache.path, entries[choice], input.substr(edit.size()));
    for (int runs = 0; runs < 2; ++runs) // the second reads what the first made of it
        run(cache, std::array{Energy, Time, Edp}[choice]);
    return 0;
}
