#include "codegen/text/vocabulary.h"

#include "codegen/text/literals.h"
#include "ir/reductions.h"
#include "ir/walk.h"

#include <algorithm>
#include <fmt/ranges.h>

namespace sprat::codegen {
namespace {

/// Calls `field(index)` and `gap(bytes)` in the order of memory.
template <class Field, class Gap> void lay_out(const ir::StructType &record, Field field, Gap gap) {
    long end = 0;
    for (std::size_t i = 0; i < record.fields.size(); ++i) {
        if (record.fields[i].offset > end) gap(record.fields[i].offset - end);
        field(i);
        end = record.fields[i].offset + record.fields[i].type.size();
    }
    if (record.size > end) gap(record.size - end);
}

std::string_view opening(const ir::Type &aggregate) { return aggregate.array() ? "{{" : "{"; }
std::string_view closing(const ir::Type &aggregate) { return aggregate.array() ? "}}" : "}"; }

} // namespace

Vocabulary::Vocabulary(const ir::Kernel &kernel, const Spelling &spelling)
    : spelling_(&spelling), names_(spelling.name_ending()) {
    for (const ir::Parameter &parameter : kernel.parameters) {
        parameters_.push_back(names_.fresh(parameter.name));
        if (parameter.variable) variables_[*parameter.variable] = parameters_.back();
    }
}

void Vocabulary::define(const ir::Kernel &kernel, Writer &out) {
    for (const ir::Parameter &parameter : kernel.parameters)
        if (parameter.element) define(*parameter.element, out);
    std::set<ir::VariableId> constants;
    for (const ir::Block *body : ir::bodies_of(kernel)) {
        ir::for_each_statement(*body, [&](const ir::Statement &statement) {
            if (const auto *declare = statement.as<ir::Declare>()) define(kernel[declare->variable].type, out);
        });
        ir::for_each_node(*body, [&](const ir::Expr &node) {
            define(node->type, out);
            if (const auto *read = node->as<ir::op::Read>(); read && kernel[read->variable].constant)
                constants.insert(read->variable);
        });
    }
    for (const ir::VariableId id : constants)
        define_constant(variable(kernel, id), kernel[id].type, *kernel[id].constant, out);
    for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
        const ir::Parameter &result = kernel.parameters[i];
        if (!result.reduction) continue;
        identities_[i] = names_.fresh(result.name + "_identity");
        define_constant(identities_[i], *result.element, ir::identity_of(result), out);
    }
    out.blank_line();
}

void Vocabulary::define(const ir::Type &type, Writer &out) {
    if (const ir::ArrayType *array = type.array()) {
        define(array->element, out);
        if (arrays_.insert(this->type(type)).second)
            spelling_->define_array(this->type(array->element), array->length, out);
    }
    const ir::StructType *record = type.record();
    if (!record || records_.contains(record)) return;
    for (const ir::Field &field : record->fields) define(field.type, out);

    Record &named = records_[record];
    named.name = names_.fresh(record->name.empty() ? "Struct" : record->name);
    // Padding is spelled out: the layout is then the host's, and the padding has the same bits everywhere.
    Names members = names_;
    out.open("struct {}", named.name);
    lay_out(
        *record,
        [&](std::size_t i) {
            named.fields.push_back(members.fresh(record->fields[i].name));
            out.line("{} {};", this->type(record->fields[i].type), named.fields.back());
        },
        [&](long bytes) { out.line("unsigned char {}[{}];", members.fresh("padding"), bytes); });
    out.close(";");
    spelling_->end_struct(named.name, record->size, out);
    out.blank_line();
}

void Vocabulary::define_constant(const std::string &name, const ir::Type &type, const ir::Bytes &value,
                                 Writer &out) const {
    if (type.is_scalar())
        out.line("{} {} {} = {};", spelling_->constant(type), this->type(type), name, initialiser(type, value.data()));
    else
        out.list(fmt::format("{} {} {} = {}", spelling_->constant(type), this->type(type), name, opening(type)),
                 initialisers(type, value.data()), fmt::format("{};", closing(type)));
}

std::vector<std::string> Vocabulary::initialisers(const ir::Type &type, const std::byte *value) const {
    std::vector<std::string> parts;
    if (const ir::ArrayType *array = type.array()) {
        const std::byte *end = value + type.size();
        while (end > value && end[-1] == std::byte{}) --end; // trailing zeros need no mention
        for (; value < end; value += array->element.size()) parts.push_back(initialiser(array->element, value));
        if (parts.empty() && array->element.is_scalar()) parts.emplace_back("0");
        return parts;
    }
    const std::vector<ir::Field> &fields = type.record()->fields;
    lay_out(
        *type.record(), [&](std::size_t i) { parts.push_back(initialiser(fields[i].type, value + fields[i].offset)); },
        [&](long) { parts.emplace_back(spelling_->zero()); });
    return parts;
}

std::string Vocabulary::initialiser(const ir::Type &type, const std::byte *value) const {
    if (type.is_scalar()) return literal_text(ir::stored_literal(type.scalar(), value));
    return fmt::format("{}{}{}", opening(type), fmt::join(initialisers(type, value), ", "), closing(type));
}

std::string Vocabulary::type(const ir::Type &type, bool varying) const {
    if (varying && !type.is_scalar()) return fmt::format("WordsOf<{}, width>", this->type(type));
    if (const ir::ArrayType *array = type.array()) return spelling_->array(this->type(array->element), array->length);
    if (type.record()) return records_.at(type.record()).name;
    if (!varying) return std::string(spelling_->scalar(type.scalar()));
    return type == ir::Scalar::Bool ? "Mask" : fmt::format("Lanes<{}>", c_name(type.scalar()));
}

const std::string &Vocabulary::field(const ir::Type &record, std::size_t index) const {
    return records_.at(record.record()).fields.at(index);
}

const std::string &Vocabulary::variable(const ir::Kernel &kernel, ir::VariableId id) {
    std::string &name = variables_[id];
    if (name.empty()) name = names_.fresh(kernel[id].name);
    return name;
}

const std::string &Vocabulary::label(const ir::Kernel &kernel, ir::LabelId id) {
    std::string &name = labels_[id];
    if (name.empty()) name = names_.fresh("after_" + kernel[id]);
    return name;
}

} // namespace sprat::codegen
