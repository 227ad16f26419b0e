#include "codegen/text/spelling.h"

#include "codegen/text/irregular.h"

#include <fmt/ranges.h>

namespace sprat::codegen {
namespace {

std::string marked(const Spelling::Subscript &subscript) {
    return subscript.is_inside ? "inside(" + subscript.text + ")" : subscript.text;
}

} // namespace

const Spelling &Spelling::cpp() {
    static const Spelling spelling;
    return spelling;
}

std::string_view Spelling::constant(const ir::Type &type) const {
    return type.is_scalar() ? "constexpr" : "SPRAT_TABLE";
}

std::string Spelling::array(const std::string &element, long length) const {
    return fmt::format("Array<{}, {}>", element, length);
}

void Spelling::end_struct(const std::string &name, long size, Writer &out) const {
    out.line("static_assert(sizeof({}) == {});", name, size);
}

std::string Spelling::function(std::string_view name, ir::Scalar, ir::Scalar) const { return std::string(name); }

std::string Spelling::conversion(ir::Scalar to, ir::Scalar) const { return fmt::format("convert<{}>", c_name(to)); }

std::string Spelling::reinterpreted(const std::string &to, const std::string &, const std::string &value) const {
    return fmt::format("bit_cast<{}>({})", to, value);
}

std::string Spelling::element(const std::string &array, const std::string &subscript, long) const {
    return fmt::format("{}[{}]", array, subscript);
}

std::string Spelling::row(const std::string &gather, std::span<const Subscript> subscripts) const {
    std::vector<std::string> positions;
    for (const Subscript &subscript : subscripts) positions.push_back(marked(subscript));
    return fmt::format("launch.{}.row({})", gather, fmt::join(positions, ", "));
}

std::string Spelling::gathered(const std::string &, const std::string &row, const Subscript &column) const {
    return fmt::format("{}[{}]", row, marked(column));
}

std::string Spelling::is_inside(const std::string &gather, int axis, const std::string &position) const {
    return fmt::format("has(launch.{}.bounds<{}>(), {})", gather, axis, position);
}

void Spelling::write_update(Form &form, const ir::Update &update, Writer &out) const {
    codegen::write_update(form, update, out);
}

std::string Spelling::push(const std::string &append, const std::string &value) const {
    return fmt::format("{}.push({});", append, value);
}

} // namespace sprat::codegen
