#include "driver/side_files.h"

#include "driver/paths.h"

#include <algorithm>

namespace sprat::driver {

SideFiles::SideFiles(const Request &request, const Input &source, fs::path object)
    : object_(std::move(object)),
      stem_(request.goal == Goal::Objects
                ? output_for(request, source).replace_extension().string()
                : request.output.value_or("a").string() + "-" + fs::path(source.text).stem().string()) {
    const auto has = [&](std::string_view start) {
        return std::ranges::any_of(request.host_flags,
                                   [&](const std::string &flag) { return flag.starts_with(start); });
    };
    const auto add = [&](const std::string &flag) { flags_.insert(flags_.end(), {"-Xclang", flag}); };
    if (has("--coverage") || has("-ftest-coverage")) add("-coverage-notes-file=" + draft(".gcno").string());
    if (has("--coverage") || has("-fprofile-arcs"))
        add("-coverage-data-file=" + fs::absolute(stem_ + ".gcda").string());
    // The objects of a .sprat file keep their debugging information.
    if (source.kind != InputKind::Sprat && has("-gsplit-dwarf") && !has("-gno-split-dwarf"))
        add("-split-dwarf-file"),
            add(has("-gsplit-dwarf=single") ? output_for(request, source).string() : stem_ + ".dwo");
}

fs::path SideFiles::draft(std::string_view ending) const { return fs::path(object_).replace_extension(ending); }

void SideFiles::add_to(Outputs &outputs) const {
    for (const char *ending : {".dwo", ".gcno", ".su", ".json", ".opt.yaml"})
        if (fs::exists(draft(ending))) fs::rename(draft(ending), outputs.draft(stem_ + ending));
}

} // namespace sprat::driver
