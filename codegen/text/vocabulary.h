#pragma once

#include "codegen/text/names.h"
#include "codegen/text/spelling.h"
#include "codegen/text/writer.h"
#include "ir/kernel.h"

namespace sprat::codegen {

/// What a kernel's types, parameters, variables and labels are called in generated code.
/// A form that a pass has extended starts from a copy of the kernel's.
class Vocabulary {
public:
    explicit Vocabulary(const ir::Kernel &kernel, const Spelling &spelling = Spelling::cpp());

    const Spelling &spelling() const { return *spelling_; }

    /// Writes the structs, constants and identities that the kernel uses.
    void define(const ir::Kernel &kernel, Writer &out);

    std::string type(const ir::Type &type, bool varying = false) const;
    const std::string &field(const ir::Type &record, std::size_t index) const;
    const std::string &parameter(std::size_t index) const { return parameters_.at(index); }
    const std::string &parameter(ir::ParameterId id) const { return parameter(static_cast<std::size_t>(id)); }
    const std::string &identity(std::size_t parameter) const { return identities_.at(parameter); }
    const std::string &variable(const ir::Kernel &kernel, ir::VariableId id);
    const std::string &label(const ir::Kernel &kernel, ir::LabelId id);
    /// From now on the variable is reached through a pointer of its name.
    void make_indirect(const ir::Kernel &kernel, ir::VariableId id) {
        variables_[id] = "(*" + variable(kernel, id) + ")";
    }
    std::string fresh(std::string_view wanted) { return names_.fresh(wanted); }

private:
    struct Record {
        std::string name;
        std::vector<std::string> fields;
    };

    void define(const ir::Type &type, Writer &out);
    void define_constant(const std::string &name, const ir::Type &type, const ir::Bytes &value, Writer &out) const;
    std::vector<std::string> initialisers(const ir::Type &type, const std::byte *value) const;
    std::string initialiser(const ir::Type &type, const std::byte *value) const;

    const Spelling *spelling_;
    Names names_;
    std::set<std::string> arrays_;
    std::vector<std::string> parameters_;
    std::map<std::size_t, std::string> identities_;
    std::map<const ir::StructType *, Record> records_;
    std::map<ir::VariableId, std::string> variables_;
    std::map<ir::LabelId, std::string> labels_;
};

} // namespace sprat::codegen
