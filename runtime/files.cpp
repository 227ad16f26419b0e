#include "runtime/files.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

namespace sprat::runtime {
namespace {

/// Writing past `ulimit -f` would end the program with a signal.
bool may_write(std::size_t bytes) {
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

} // namespace

void make_folders(const std::string &path) {
    for (std::size_t end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1))
        mkdir(path.substr(0, end).c_str(), 0777);
    mkdir(path.c_str(), 0777);
}

void replace_file(const std::string &path, std::span<const std::byte> contents) {
    if (!may_write(contents.size())) return;
    std::string draft = path + ".XXXXXX";
    const int file = mkostemp(draft.data(), O_CLOEXEC);
    if (file < 0) return;
    const bool written = write(file, contents.data(), contents.size()) == static_cast<long>(contents.size());
    if (close(file) != 0 || !written || std::rename(draft.c_str(), path.c_str()) != 0) unlink(draft.c_str());
}

std::vector<std::string> names_in(const std::string &folder) {
    std::vector<std::string> names;
    DIR *listing = opendir(folder.c_str());
    if (!listing) return names;
    while (const dirent *entry = readdir(listing))
        if (entry->d_name[0] != '.') names.emplace_back(entry->d_name);
    closedir(listing);
    std::ranges::sort(names);
    return names;
}

} // namespace sprat::runtime
