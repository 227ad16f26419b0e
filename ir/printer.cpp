#include "ir/printer.h"

#include "ir/builtins.h"
#include "ir/walk.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace sprat::ir {
namespace {

class Printer {
public:
    explicit Printer(const Kernel &kernel) : kernel_(kernel) {}

    std::string print() && {
        line("kernel " + kernel_.name);
        ++depth_;
        for (const Parameter &parameter : kernel_.parameters) print(parameter);
        for (std::size_t i = 0; i < kernel_.variables.size(); ++i)
            if (kernel_.variables[i].constant) line("constant " + declaration(static_cast<VariableId>(i)));
        for (const Input &input : kernel_.inputs) line("input " + declaration(input.variable));
        print("body", kernel_.body);
        return std::move(text_);
    }

private:
    void line(std::string_view words) {
        constexpr int deepest_shown = 64;
        text_ += fmt::format("{:{}}{}\n", "", 2 * std::min(depth_, deepest_shown), words);
    }

    template <class Id> static std::string numbered(std::string_view name, Id id) {
        return fmt::format("{}#{}", name, static_cast<std::size_t>(id));
    }
    std::string name(VariableId id) const { return numbered(kernel_[id].name, id); }
    std::string name(LabelId id) const { return numbered(kernel_[id], id); }
    std::string declaration(VariableId id) const { return name(id) + ": " + to_string(kernel_[id].type); }

    void print(const Parameter &parameter) {
        std::vector<std::string_view> details;
        details.reserve(parameter.edges.size());
        for (const EdgeRule rule : parameter.edges) details.push_back(spelling(rule));
        if (parameter.reduction && !parameter.combiner())
            details.push_back(spelling(std::get<ReduceOp>(*parameter.reduction)));
        line(fmt::format("{}{} {}: {}", spelling(parameter.mode),
                         details.empty() ? "" : fmt::format("({})", fmt::join(details, ", ")),
                         parameter.variable ? name(*parameter.variable) : parameter.name,
                         parameter.element ? to_string(*parameter.element) : "void"));
        if (const Combiner *by = parameter.combiner())
            print(fmt::format("combining {} and {} into {}", name(by->left), name(by->right), name(by->result)),
                  by->body);
    }

    void print(std::string_view head, const Block &block) {
        line(head);
        ++depth_;
        for (const Statement &statement : block) std::visit([&](const auto &form) { print(form); }, statement.form);
        --depth_;
    }

    void print(const Declare &declare) {
        line("var " + declaration(declare.variable) + (declare.value ? " = " + text(declare.value) : ""));
    }
    void print(const Assign &assign) { line(text(assign.place) + " = " + text(assign.value)); }
    void print(const If &branch) {
        print("if " + text(branch.condition), branch.then_block);
        if (!branch.else_block.empty()) print("else", branch.else_block);
    }
    void print(const Scope &scope) { print("scope " + name(scope.label), scope.body); }
    void print(const Loop &loop) { print("loop " + name(loop.label), loop.body); }
    void print(const Leave &leave) { line("leave " + name(leave.label)); }
    void print(const Print &call) {
        std::vector<std::string> arguments;
        arguments.reserve(call.arguments.size());
        for (const auto &argument : call.arguments)
            arguments.push_back(std::holds_alternative<Expr>(argument) ? text(std::get<Expr>(argument))
                                                                       : ir::quoted(std::get<std::string>(argument)));
        line(fmt::format("{}printf({})", call.result ? name(*call.result) + " = " : "", fmt::join(arguments, ", ")));
    }

    void print(const Update &update) {
        std::string words = (update.result ? text(update.result) + " = " : "") + kernel_[update.parameter].name;
        for (std::size_t d = 0; d < update.subscripts.size(); ++d)
            words +=
                update.absolute[d] ? "[[" + text(update.subscripts[d]) + "]]" : "[" + text(update.subscripts[d]) + "]";
        words += fmt::format(" {} at {} {}", to_string(update.type), text(update.offset), spelling(update.op));
        for (const Expr &value : update.values) words += " " + text(value);
        line(update.lanes ? words + " where " + text(update.lanes) : words);
    }
    void print(const Push &push) { line("push " + kernel_[push.parameter].name + " " + text(push.value)); }

    std::string text(const Expr &expr) const {
        std::vector<std::string> x;
        x.reserve(expr->operands.size());
        for (const Expr &operand : expr->operands) x.push_back(text(operand));
        const auto apply = [&](std::string_view function) {
            return fmt::format("{}({})", function, fmt::join(x, ", "));
        };
        return std::visit(
            Overloaded{
                [&](const op::Literal &) {
                    const std::optional<double> real = floating_value(expr);
                    return real ? fmt::format("{:#}", *real) : fmt::to_string(*integer_value(expr));
                },
                [&](const op::Read &read) { return name(read.variable); },
                [&](const op::Member &member) {
                    return x[0] + "." + expr->operands[0]->type.record()->fields[member.field].name;
                },
                [&](const op::Element &) { return fmt::format("{}[{}]", x[0], x[1]); },
                [&](const op::Unary &unary) { return fmt::format("{}{}", spelling(unary.op), x[0]); },
                [&](const op::Binary &binary) { return fmt::format("({} {} {})", x[0], spelling(binary.op), x[1]); },
                [&](const op::Convert &) { return apply(to_string(expr->type)); },
                [&](const op::Reinterpret &) { return apply("reinterpret<" + to_string(expr->type) + ">"); },
                [&](const op::Select &) { return apply("select"); },
                [&](const op::Call &call) { return apply(call.function->c_name); },
                [&](const op::IndexOf &index) { return fmt::format("indexof({})", index.dimension); },
                [&](const op::ExtentOf &extent) {
                    return fmt::format("extentof({}{})", extent.gather ? kernel_[*extent.gather].name + ", " : "",
                                       extent.dimension);
                },
                [&](const op::Gather &gather) {
                    std::string words = kernel_[gather.parameter].name;
                    for (std::size_t i = 0; i < x.size(); ++i)
                        words += gather.absolute[i] ? "[[" + x[i] + "]]" : "[" + x[i] + "]";
                    return words;
                },
                [&](const op::Checked &) { return apply("checked"); },
                [&](const op::IsInside &test) { return apply(kernel_[test.parameter].name + ".has"); },
                [&](const op::Inside &) { return apply("inside"); },
                [&](const op::Strided &run) { return apply(fmt::format("strided<{}>", run.stride)); },
                [&](const op::AnyLane &) { return apply("any"); }},
            expr->operation);
    }

    const Kernel &kernel_;
    std::string text_;
    int depth_ = 0;
};

} // namespace

std::string to_string(const Kernel &kernel) { return Printer(kernel).print(); }

std::string to_string(const Type &type) {
    if (const ArrayType *array = type.array()) return fmt::format("[{}]{}", array->length, to_string(array->element));
    if (const StructType *record = type.record()) return record->name.empty() ? "struct" : record->name;
    return std::string(c_name(type.scalar()));
}

std::string quoted(std::string_view text) {
    std::string literal = "\"";
    for (const char c : text) {
        if (c == '\n')
            literal += "\\n";
        else if (c == '"' || c == '\\' || c == '?')
            literal += {'\\', c};
        else if (c >= ' ' && c <= '~')
            literal += c;
        else
            literal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    }
    return literal + '"';
}

} // namespace sprat::ir
