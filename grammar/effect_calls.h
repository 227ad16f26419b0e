// The calls by which a kernel changes a scatter or append parameter. Their names are special only where the first
// argument starts with such a parameter.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace sprat::grammar {

enum class EffectCall : std::uint8_t { Push, Add, Min, Max, Exchange, CompareExchange, Load };

struct EffectCallForm {
    EffectCall call;
    std::string_view name;
    std::string_view arguments; ///< As the manual writes them
    unsigned count;
};

inline constexpr std::array<EffectCallForm, 7> effect_calls = {{
    {EffectCall::Push, "push", "stream, value", 2},
    {EffectCall::Add, "atomicAdd", "stream[[i]], value", 2},
    {EffectCall::Min, "atomicMin", "stream[[i]], value", 2},
    {EffectCall::Max, "atomicMax", "stream[[i]], value", 2},
    {EffectCall::Exchange, "atomicExch", "stream[[i]], value", 2},
    {EffectCall::CompareExchange, "atomicCAS", "stream[[i]], expected, value", 3},
    {EffectCall::Load, "atomicLoad", "stream[[i]]", 1},
}};

/// Null if this is not the name of one.
inline const EffectCallForm *find_effect_call(std::string_view name) {
    const auto *found = std::ranges::find(effect_calls, name, &EffectCallForm::name);
    return found == effect_calls.end() ? nullptr : found;
}

} // namespace sprat::grammar
