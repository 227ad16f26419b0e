#include "ir/kernel.h"

namespace sprat::ir {

std::string_view spelling(Mode mode) {
    static constexpr std::string_view words[] = {"value",  "in",   "out",     "inout", "gather",
                                                 "reduce", "scan", "scatter", "append"};
    return words[static_cast<std::size_t>(mode)];
}

std::string_view spelling(EdgeRule rule) {
    static constexpr std::string_view words[] = {"clamp", "zero", "wrap", "mirror", "halo"};
    return words[static_cast<std::size_t>(rule)];
}

std::string_view spelling(ReduceOp op) {
    static constexpr std::string_view words[] = {"+", "*", "min", "max", "&", "|", "^", "&&", "||"};
    return words[static_cast<std::size_t>(op)];
}

std::string_view spelling(UpdateOp op) {
    static constexpr std::string_view words[] = {
        "=", "+=", "&=", "|=", "^=", "atomicMin", "atomicMax", "atomicExch", "atomicCAS", "atomicLoad"};
    return words[static_cast<std::size_t>(op)];
}

std::string Sort::symbol() const {
    return "streamSort(" + std::string(c_name(key)) + ", " + std::to_string(value_bytes) + ")";
}

EdgeRule Parameter::edge(std::size_t dimension) const {
    if (edges.empty()) return EdgeRule::Clamp;
    return edges.at(edges.size() == 1 ? 0 : dimension);
}

VariableId Kernel::add_variable(std::string variable_name, Type type, std::optional<Bytes> constant) {
    variables.push_back({std::move(variable_name), std::move(type), std::move(constant)});
    return static_cast<VariableId>(variables.size() - 1);
}

LabelId Kernel::add_label(std::string label_name) {
    labels.push_back(std::move(label_name));
    return static_cast<LabelId>(labels.size() - 1);
}

} // namespace sprat::ir
