#include "codegen/opencl/spelling.h"

#include "codegen/text/expressions.h"
#include "ir/analyses/ranks.h"

#include <fmt/ranges.h>

namespace sprat::codegen::opencl {
namespace {

using ir::Scalar;
using ir::UpdateOp;

std::string marked(const Spelling::Subscript &subscript) {
    return fmt::format("{}({})", subscript.is_inside ? "inside" : "edged", subscript.text);
}

/// One for each axis from the first that it names.
std::vector<std::string> positions_of(Form &form, const ir::Update &update) {
    const std::size_t count = update.absolute.empty() ? ir::max_rank : update.absolute.size();
    std::vector<std::string> positions;
    for (std::size_t d = 0; d < count; ++d) {
        const std::string own = d + 1 < count ? fmt::format("at.outer[{}]", ir::max_rank - count + d) : "at.column";
        const std::string subscript = update.absolute.empty() ? "0" : expression_text(form, update.subscripts[d]);
        positions.push_back(!update.absolute.empty() && update.absolute[d]
                                ? subscript
                                : fmt::format("add_i64({}, {})", own, subscript));
    }
    return positions;
}

/// Of `place`, with the value before as its own.
std::string atomic_text(const ir::Update &update, const std::string &type, const std::vector<std::string> &values) {
    const bool is_long = update.type.size() == 8;
    const std::string_view bits = is_long ? "ulong" : "uint", prefix = is_long ? "atom" : "atomic";
    if (const std::string combiner = combiner_of(update); !combiner.empty())
        return fmt::format("atomic_{}(place, {})", combiner, values[0]);
    const auto on_bits = [&](std::string_view operation) {
        std::string words;
        for (const std::string &value : values) words += fmt::format(", as_{}(({})({}))", bits, type, value);
        return fmt::format("as_{}({}_{}((global {} *)place{}))", type, prefix, operation, bits, words);
    };
    switch (update.op) {
    case UpdateOp::Load: return fmt::format("*(volatile global {} *)place", type);
    case UpdateOp::Min: return fmt::format("atomic_min(place, ({})({}))", type, values[0]);
    case UpdateOp::Max: return fmt::format("atomic_max(place, ({})({}))", type, values[0]);
    case UpdateOp::Add: return on_bits("add");
    case UpdateOp::BitAnd: return on_bits("and");
    case UpdateOp::BitOr: return on_bits("or");
    case UpdateOp::BitXor: return on_bits("xor");
    case UpdateOp::Exchange: return on_bits("xchg");
    default: return on_bits("cmpxchg");
    }
}

class OpenClC : public Spelling {
public:
    std::string_view name_ending() const override { return "_"; }
    std::string_view launch() const override { return "launch->"; }
    std::string_view domain() const override { return "launch"; }
    std::string_view zero() const override { return "{0}"; }
    /// There is one lane. OpenCL's own `any` tests the sign bit.
    std::string_view any_lane() const override { return ""; }
    std::string_view constant(const ir::Type &) const override { return "constant"; }

    /// A bool has no fixed size there.
    std::string_view scalar(Scalar type) const override {
        static constexpr std::string_view names[] = {"uchar", "char", "uchar", "short", "ushort", "int",
                                                     "uint",  "long", "ulong", "float", "double"};
        return names[static_cast<std::size_t>(type)];
    }
    std::string array(const std::string &element, long length) const override {
        return fmt::format("Array_of_{}_{}", element, length);
    }
    void define_array(const std::string &element, long length, Writer &out) const override {
        out.line("typedef struct {{ {} items[{}]; }} {};", element, length, array(element, length));
    }
    void end_struct(const std::string &name, long size, Writer &out) const override {
        out.line("typedef struct {0} {0};", name);
        out.line("SIZE_IS({}, {});", name, size);
    }

    std::string function(std::string_view name, Scalar operand, Scalar result) const override {
        name.remove_prefix(name.rfind(':') + 1); // its C++ namespace
        const std::string_view first = suffix_of(operand), last = suffix_of(result);
        return first == last ? fmt::format("{}_{}", name, first) : fmt::format("{}_{}_{}", name, first, last);
    }
    std::string conversion(Scalar to, Scalar from) const override {
        return is_floating(from) && !is_floating(to) ? function("convert", from, to) : fmt::format("({})", scalar(to));
    }
    std::string reinterpreted(const std::string &to, const std::string &from, const std::string &value) const override {
        return fmt::format("BIT_CAST({}, {}, {})", to, from, value);
    }
    std::string element(const std::string &array, const std::string &subscript, long length) const override {
        return fmt::format("{}.items[clamped({}, {})]", array, subscript, length);
    }
    std::string row(const std::string &gather, std::span<const Subscript> subscripts) const override {
        std::string text = fmt::format("{}row{}(launch", gather, subscripts.size());
        for (const Subscript &subscript : subscripts) text += ", " + marked(subscript);
        return subscripts.empty() ? "origin()" : text + ")";
    }
    std::string gathered(const std::string &gather, const std::string &row, const Subscript &column) const override {
        return fmt::format("{}read(launch, {}, {})", gather, row, marked(column));
    }
    std::string is_inside(const std::string &gather, int axis, const std::string &position) const override {
        return fmt::format("has(&launch->{}, {}, {})", gather, axis, position);
    }

    void write_update(Form &form, const ir::Update &update, Writer &out) const override {
        const std::string &stream = form.words.parameter(update.parameter);
        const std::string type = form.words.type(update.type);
        out.open("if (!launch->is_counting)");
        out.line("Spot spot = origin();");
        const std::vector<std::string> positions = positions_of(form, update);
        for (std::size_t axis = ir::max_rank - positions.size(); const std::string &position : positions) {
            const std::string checked =
                update.dropped_check ? fmt::format("checked_subscript_i64(launch, at, {}, {}, launch->{}.high[{}])",
                                                   *update.dropped_check, position, stream, axis)
                                     : position;
            out.line("spot = along(spot, &launch->{}, {}, Drop, edged({}));", stream, axis++, checked);
        }
        out.line("global {0} *place = POINTER({0}, (global uchar *)(launch->{1}origin + spot.index), {2});", type,
                 stream, expression_text(form, update.offset));
        std::vector<std::string> values;
        values.reserve(update.values.size());
        for (const ir::Expr &value : update.values) values.push_back(expression_text(form, value));
        if (update.op == UpdateOp::Assign)
            out.line("if (spot.exists) *place = {};", values[0]);
        else if (update.result)
            out.line("{} = spot.exists ? {} : 0;", expression_text(form, update.result),
                     atomic_text(update, type, values));
        else
            out.line("if (spot.exists) {};", atomic_text(update, type, values));
        out.close();
    }
    std::string push(const std::string &append, const std::string &value) const override {
        return fmt::format("{}push(launch, {});", append, value);
    }
    bool looks_ahead() const override { return false; }
};

} // namespace

const Spelling &spelling() {
    static const OpenClC one;
    return one;
}

std::string_view suffix_of(Scalar type) {
    static constexpr std::string_view suffixes[] = {"u8",  "i8",  "u8",  "i16", "u16", "i32",
                                                    "u32", "i64", "u64", "f32", "f64"};
    return suffixes[static_cast<std::size_t>(type)];
}

std::string combiner_of(const ir::Update &update) {
    if (update.op < UpdateOp::Add || update.op > UpdateOp::Max) return "";
    const Scalar type = update.type.scalar();
    if (!is_floating(type) && (size_of(type) == 4 || update.op == UpdateOp::Add)) return "";
    static constexpr std::string_view names[] = {"", "Sum", "BitAnd", "BitOr", "BitXor", "Least", "Greatest"};
    return fmt::format("{}_{}", names[static_cast<std::size_t>(update.op)], suffix_of(type));
}

} // namespace sprat::codegen::opencl
