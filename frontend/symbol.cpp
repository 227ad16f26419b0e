#include "frontend/symbol.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include <algorithm>
#include <array>
#include <map>

namespace sprat::frontend {
namespace {

constexpr std::array<std::string_view, 5> edge_rule_names = {"clamp", "zero", "wrap", "mirror", "halo"};

/// Keeps the symbols of large, nested structs to a length that a person can read.
std::string abridged(std::string text) {
    constexpr std::size_t longest = 200;
    return text.size() <= longest ? std::move(text) : "#" + llvm::utohexstr(llvm::xxh3_64bits(text), true);
}

class Speller {
public:
    std::string type(const ir::Type &spelled) {
        if (spelled.is_scalar()) return std::string(ir::c_name(spelled.scalar()));
        if (const ir::ArrayType *array = spelled.array())
            return type(array->element) + "[" + std::to_string(array->length) + "]";
        const ir::StructType *record = spelled.record();
        if (!records_.contains(record)) records_.emplace(record, "struct{" + abridged(members(*record)) + "}");
        return records_.at(record);
    }

    std::string parameter(const ir::Parameter &spelled, const std::string &operation) {
        const std::string element = spelled.element ? type(*spelled.element) : "void";
        const std::string stream = " stream<" + element + ">";
        switch (spelled.mode) {
        case ir::Mode::Value: return element;
        case ir::Mode::Gather: return "gather(" + edge_rules_text(spelled.edges) + ")" + stream;
        case ir::Mode::Reduce: return "reduce(" + operation + identity(spelled) + ") " + element;
        case ir::Mode::Scan: return "scan(" + operation + identity(spelled) + ")" + stream;
        default: return std::string(spelling(spelled.mode)) + stream;
        }
    }

private:
    std::string members(const ir::StructType &record) {
        std::vector<std::string> parts;
        long end = 0;
        const auto pad_to = [&](long offset) {
            if (offset > end) parts.push_back("pad " + std::to_string(offset - end));
        };
        for (const ir::Field &field : record.fields) {
            pad_to(field.offset);
            parts.push_back(type(field.type) + (field.name.empty() ? "" : " " + field.name));
            end = field.offset + field.type.size();
        }
        pad_to(record.size);
        return llvm::join(parts, ", ");
    }

    static std::string identity(const ir::Parameter &reduce) {
        const auto *combiner = reduce.reduction ? std::get_if<ir::Combiner>(&*reduce.reduction) : nullptr;
        if (!combiner) return "";
        std::string digits;
        for (auto byte = combiner->identity.rbegin(); byte != combiner->identity.rend(); ++byte)
            digits += llvm::toHex(static_cast<std::uint8_t>(*byte), true);
        return ", " + abridged("0x" + digits);
    }

    std::map<const ir::StructType *, std::string> records_;
};

} // namespace

std::string signature_symbol(const ir::Kernel &kernel, const std::vector<std::string> &operations) {
    Speller speller;
    std::vector<std::string> parameters;
    for (const ir::Parameter &parameter : kernel.parameters)
        parameters.push_back(speller.parameter(parameter, operations.at(parameters.size())));
    const bool reduces = std::ranges::count(kernel.parameters, ir::Mode::Reduce, &ir::Parameter::mode) > 0;
    const std::string kind = kernel.is_task ? "task" : reduces ? "reduce" : "map";
    return "kernel " + kind + " " + kernel.name + "(" + llvm::join(parameters, ", ") + ")";
}

std::string edge_rules_text(const std::vector<ir::EdgeRule> &edges) {
    std::vector<std::string> names;
    for (const ir::EdgeRule rule : edges) names.emplace_back(edge_rule_names.at(static_cast<std::size_t>(rule)));
    return edges.empty() ? "clamp" : llvm::join(names, ", ");
}

std::optional<ir::EdgeRule> find_edge_rule(std::string_view name) {
    const auto *found = std::ranges::find(edge_rule_names, name);
    if (found == edge_rule_names.end()) return std::nullopt;
    return static_cast<ir::EdgeRule>(found - edge_rule_names.begin());
}

} // namespace sprat::frontend
