#include "runtime/placement/cache.h"

#include "runtime/files.h"
#include "runtime/text.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace sprat::runtime {
namespace {

// The version is in the folder's name, so that releases share a cache without spoiling each other's entries.
constexpr std::string_view version_folder = "/placement-1", file_name = "/entries";

// The file is a series of entries, newest first. Each is these words, then its numbers.
enum Header : std::uint8_t { KeyWord, CountWord, ChecksumWord, HeaderWords };
using Entry = std::span<const std::uint64_t>;
constexpr std::size_t word_bytes = sizeof(std::uint64_t);

std::uint64_t checksum(Entry entry) {
    Key sum;
    sum.add(version_folder).add_word(entry[KeyWord]);
    for (const std::uint64_t word : entry.subspan(HeaderWords)) sum.add_word(word);
    return sum.value();
}

/// Returns an empty entry at the end, or where the rest makes no sense.
Entry take_entry(Entry &rest) {
    if (rest.size() < HeaderWords || rest[CountWord] > std::min(rest.size() - HeaderWords, Cache::most_numbers))
        return {};
    const Entry entry = rest.first(HeaderWords + rest[CountWord]);
    rest = rest.subspan(entry.size());
    return entry;
}

std::vector<std::uint64_t> read_words(const std::string &path) {
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (file < 0) return {};
    struct stat status{};
    fstat(file, &status);
    std::vector<std::uint64_t> words(std::min<std::size_t>(status.st_size, Cache::most_bytes) / word_bytes);
    words.resize(std::max(read(file, words.data(), words.size() * word_bytes), 0L) / word_bytes);
    close(file);
    return words;
}

std::string absolute(const std::string &path) {
    std::array<char, 4096> here{};
    return path.starts_with('/') || !getcwd(here.data(), here.size()) ? path : text(here.data(), "/", path);
}

/// Makes the folder if need be, and keeps other writers out. Where it can't be locked, or not soon, the worst that can
/// happen is that one writer's entries are lost.
class FolderLock {
public:
    explicit FolderLock(const std::string &folder) : folder_(open(folder.c_str(), flags)) {
        if (folder_ < 0) {
            make_folders(folder);
            folder_ = open(folder.c_str(), flags);
        }
        for (int tries = 0; flock(folder_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && tries < 50; ++tries)
            usleep(1000);
    }
    FolderLock(const FolderLock &) = delete;
    FolderLock &operator=(const FolderLock &) = delete;
    ~FolderLock() {
        if (folder_ >= 0) close(folder_);
    }

private:
    static constexpr int flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
    int folder_;
};

} // namespace

Key &Key::add(std::string_view bytes) {
    for (const char byte : bytes) hash_ = (hash_ ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    hash_ = std::rotl(hash_, 29); // so that where one part ends matters
    return *this;
}

Key &Key::add_word(std::uint64_t word) {
    hash_ = (hash_ ^ word) * 0x9e3779b97f4a7c15;
    hash_ ^= hash_ >> 32;
    return *this;
}

Cache::Cache(const std::string &folder) : folder_(folder.empty() ? "" : text(absolute(folder), version_folder)) {}

const Cache::Words &Cache::contents() {
    if (!contents_) contents_ = enabled() ? read_words(text(folder_, file_name)) : Words();
    return *contents_;
}

std::vector<double> Cache::load(const Key &key) {
    for (Entry rest = contents(), entry; !(entry = take_entry(rest)).empty();) {
        if (entry[KeyWord] != key.value() || entry[ChecksumWord] != checksum(entry)) continue;
        std::vector<double> numbers;
        for (const std::uint64_t word : entry.subspan(HeaderWords)) numbers.push_back(std::bit_cast<double>(word));
        return numbers;
    }
    return {};
}

void Cache::store(const Key &key, std::span<const double> numbers) {
    if (!enabled() || numbers.size() > most_numbers) return;
    Words &entry = stored_[key.value()] = {key.value(), numbers.size(), 0};
    for (const double number : numbers) entry.push_back(std::bit_cast<std::uint64_t>(number));
    entry[ChecksumWord] = checksum(entry);
}

void Cache::save() {
    if (stored_.empty()) return;
    Words words;
    const auto append = [&](Entry entry) {
        if ((words.size() + entry.size()) * word_bytes <= most_bytes)
            words.insert(words.end(), entry.begin(), entry.end());
    };
    for (const auto &[key, entry] : stored_) append(entry);

    const std::string path = text(folder_, file_name);
    const FolderLock lock(folder_);
    const Words older = read_words(path);
    for (Entry rest = older, entry; !(entry = take_entry(rest)).empty();)
        if (!stored_.contains(entry[KeyWord]) && entry[ChecksumWord] == checksum(entry)) append(entry);
    replace_file(path, std::as_bytes(std::span(words)));
    stored_.clear();
}

} // namespace sprat::runtime
