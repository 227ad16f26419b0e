#include "codegen/text/names.h"

#include "ir/builtins.h"

#include <algorithm>
#include <llvm/ADT/StringExtras.h>

namespace sprat::codegen {
namespace {

constexpr std::string_view keywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class"
    " co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype"
    " default delete do double dynamic_cast else enum explicit export extern false float for friend goto if import"
    " inline int long module mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected"
    " public register reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast"
    " struct switch template this thread_local throw true try typedef typeid typename typeof union unsigned using"
    " virtual void volatile wchar_t while xor xor_eq ";

constexpr std::string_view lower_case_macros = " errno linux math_errhandling stderr stdin stdout unix ";

/// What generated code uses without qualifying it, besides capitalised names and the library's functions.
constexpr std::string_view own_words =
    " add any at bit_cast checked_divisor checked_subscript checks compact convert description divide domain each_lane"
    " element extent_of given index_of lane launch load loops modulo multiply negate of outer_index_of parameters "
    "register_bytes"
    " run run_deeper element_deeper select shift_left shift_right store subtract tap tapped tile"
    " width zeros each_struct has inside offset_of element_patch resident_blocks stack strided"
    " cell fetch_ahead fusions links loaded member own parts pass plane roles sweep sweeps team"
    " for_each_lane as_stored ";

bool is_listed(const std::string &name) {
    const std::string word = " " + name + " ";
    return keywords.find(word) != std::string_view::npos || lower_case_macros.find(word) != std::string_view::npos ||
           own_words.find(word) != std::string_view::npos ||
           std::ranges::count(ir::builtins(), name, &ir::Builtin::name) > 0;
}

bool may_be_macro_or_type(const std::string &name) {
    return (llvm::isUpper(name[0]) && name.size() > 1) || name.starts_with("cuda");
}

std::string in_plain_letters(std::string_view wanted) {
    std::string name;
    for (const char c : wanted)
        if (llvm::isAlnum(c))
            name += c;
        else if (!name.empty() && name.back() != '_')
            name += '_';
    return name.empty() || llvm::isDigit(name[0]) ? "v" + name : name;
}

} // namespace

std::string Names::fresh(std::string_view wanted) {
    std::string stem = in_plain_letters(wanted);
    if (!stem.ends_with(ending_)) stem += ending_;
    if (stem.back() != '_' && (is_listed(stem) || may_be_macro_or_type(stem))) stem += '_';
    std::string name = stem;
    while (!taken_.insert(name).second) {
        // A final underscore stays final, so that the name stays unlike a macro.
        const std::string number = std::to_string(++last_suffix_.try_emplace(stem, 1).first->second);
        name = stem.back() == '_' ? stem + number + "_" : stem + "_" + number;
    }
    return name;
}

} // namespace sprat::codegen
