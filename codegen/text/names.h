#pragma once

#include <map>
#include <set>
#include <string>

namespace sprat::codegen {

/// Hands out identifiers that are as like the user's names as they can safely be: distinct from each other, from
/// C++'s keywords, from the prelude's names, and from any macro that the CUDA toolkit's headers may define.
class Names {
public:
    explicit Names(std::string_view ending = "") : ending_(ending) {}
    std::string fresh(std::string_view wanted);

private:
    std::string_view ending_;
    std::set<std::string, std::less<>> taken_;
    std::map<std::string, int> last_suffix_;
};

} // namespace sprat::codegen
