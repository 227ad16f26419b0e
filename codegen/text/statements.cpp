#include "codegen/text/statements.h"

#include "codegen/text/expressions.h"
#include "ir/analyses/cost.h"
#include "ir/analyses/versions.h"
#include "ir/printer.h"
#include "ir/walk.h"

#include <span>

namespace sprat::codegen {
namespace {

/// A point that C++ has a jump for. The end of a labelled construct is often one, which saves a goto.
struct Point {
    enum Kind : std::uint8_t { Elsewhere, Return, Continue, Break } kind = Elsewhere;
    ir::LabelId loop{}; ///< For Continue and Break
};

/// What a loop gets for speed alone.
struct Hints {
    std::string_view before;
    std::vector<std::string> in_each_turn;
};

constexpr std::int64_t long_loop = 128; // in turns
constexpr double short_turn = 96;       // in operations

bool is_short(const ir::Loop &loop) {
    return ir::operations_written(loop.body) <= short_turn &&
           !ir::any_node(loop.body, [](const ir::Expr &node) { return node->as<ir::op::IsInside>(); });
}

class StatementPrinter {
public:
    StatementPrinter(Form &form, std::string_view returning, Writer &out)
        : form_(form), returning_(returning), out_(out) {}

    /// `end` is where control goes after the last statement.
    void write(std::span<const ir::Statement> block, Point end) {
        for (const ir::Statement &statement : block) {
            out_.attribute_to(statement.location);
            std::visit([&](const auto &form) { write(form, &statement == &block.back() ? end : Point{}); },
                       statement.form);
        }
    }

private:
    void write(const ir::Declare &declare, Point) {
        const ir::VariableId id = declare.variable;
        const std::string value = declare.value ? expression_text(form_, declare.value, form_.varies(id))
                                                : std::string(form_.words.spelling().zero());
        out_.line("{}", definition_text(form_, id, value));
    }

    void write(const ir::Assign &assign, Point) {
        const std::string text = assignment_text(form_, assign.place, assign.value);
        out_.line("{}", form_.is_stacked(assign.place) ? in_each_row(text) : text);
    }

    void write(const ir::If &first, Point end) {
        if (const ir::Leave *leave = only_leave(first)) {
            out_.line("if ({}) {}", expression_text(form_, first.condition), jump_to(leave->label));
            return;
        }
        if (const std::optional<ir::Versions> versions = ir::versions_in(first)) return write(first, *versions, end);
        out_.open("if ({})", expression_text(form_, first.condition));
        write(first.then_block, end);
        const ir::If *branch = &first;
        while (branch->else_block.size() == 1 && branch->else_block[0].as<ir::If>()) {
            out_.attribute_to(branch->else_block[0].location);
            branch = branch->else_block[0].as<ir::If>();
            out_.close_and_open(fmt::format("else if ({})", expression_text(form_, branch->condition)));
            write(branch->then_block, end);
        }
        if (!branch->else_block.empty()) {
            out_.close_and_open("else");
            write(branch->else_block, end);
        }
        out_.close();
    }

    void write(const ir::If &choice, const ir::Versions &versions, Point end) {
        out_.open("if (__builtin_expect({}, true))", expression_text(form_, choice.condition));
        // Each dialect says how far to unroll, unless the compiler can count the turns for itself.
        if (!ir::integer_value(versions.turns)) {
            if (is_short(versions.fast)) hints_[versions.fast.label].before = "SPRAT_FAST_LOOP";
            hints_[versions.slow.label].before = "SPRAT_SLOW_LOOP";
        }
        if (form_.words.spelling().looks_ahead() && !form_.lanes && !form_.rows &&
            ir::integer_value(versions.turns).value_or(long_loop) >= long_loop)
            look_ahead(versions);
        write(choice.then_block, end);
        out_.close_and_open("else");
        write(choice.else_block, end);
        out_.close();
    }

    void look_ahead(const ir::Versions &versions) {
        const std::string turn = expression_text(form_, versions.turn);
        Hints &hints = hints_[versions.fast.label];
        std::set<std::string> reads;
        for (const ir::Expr &read : ir::reads_in_step(versions, form_.kernel))
            reads.insert(expression_text(form_, read));
        for (const std::string &read : reads) {
            const std::string name = form_.words.fresh("ahead");
            out_.line("Lookahead {};", name);
            hints.in_each_turn.push_back(fmt::format("{0}.touch({1}, {2}, [&](long {1}) {{ return {3}; }});", name,
                                                     turn, expression_text(form_, versions.turns), read));
        }
        if (!reads.empty() && is_short(versions.fast)) hints.before = "SPRAT_TIGHT_LOOP";
    }

    void write(const ir::Scope &scope, Point end) {
        const ir::Loop *last = scope.body.empty() ? nullptr : scope.body.back().as<ir::Loop>();
        if (last) ends_[scope.label].push_back({Point::Break, last->label});
        ends_[scope.label].push_back(end);
        if (end.kind == Point::Return) return write(scope.body, end); // nothing follows, so no braces are needed
        out_.open("");
        write(scope.body, end);
        close(scope.label);
    }

    void write(const ir::Loop &loop, Point end) {
        ends_[loop.label] = {{Point::Break, loop.label}, end};
        loops_.push_back(loop.label);
        const Hints &hints = hints_[loop.label];
        if (!hints.before.empty()) out_.line("{}", hints.before);
        std::span<const ir::Statement> body = loop.body;
        const ir::If *test = body.empty() ? nullptr : body.front().as<ir::If>();
        if (test && only_leave(*test) && keyword_for(only_leave(*test)->label) == "break;") {
            out_.open("while ({})", expression_text(form_, ir::unary(ir::UnaryOp::Not, test->condition)));
            body = body.subspan(1);
        } else {
            out_.open("for (;;)");
        }
        for (const std::string &line : hints.in_each_turn) out_.line("{}", line);
        write(body, {Point::Continue, loop.label});
        loops_.pop_back();
        close(loop.label);
    }

    void write(const ir::Leave &leave, Point) { out_.line("{}", jump_to(leave.label)); }

    void write(const ir::Print &print, Point) {
        std::vector<std::string> arguments;
        for (const auto &argument : print.arguments) {
            const auto *value = std::get_if<ir::Expr>(&argument);
            arguments.push_back(value ? expression_text(form_, *value) : ir::quoted(std::get<std::string>(argument)));
        }
        out_.list((print.result ? form_.name(*print.result) + " = " : "") + "__builtin_printf(", arguments, ");");
    }

    void write(const ir::Update &update, Point) { form_.words.spelling().write_update(form_, update, out_); }

    void write(const ir::Push &push, Point) {
        out_.line("{}", form_.words.spelling().push(form_.words.parameter(push.parameter),
                                                    expression_text(form_, push.value)));
    }

    std::string_view keyword_for(ir::LabelId label) const {
        for (const Point point : ends_.at(label)) {
            const bool is_innermost = !loops_.empty() && point.loop == loops_.back();
            if (point.kind == Point::Break && is_innermost) return "break;";
            if (point.kind == Point::Continue && is_innermost) return "continue;";
            if (point.kind == Point::Return) return returning_;
        }
        return "";
    }

    std::string jump_to(ir::LabelId label) {
        if (const std::string_view keyword = keyword_for(label); !keyword.empty()) return std::string(keyword);
        needs_label_.insert(label);
        return fmt::format("goto {};", form_.words.label(form_.kernel, label));
    }

    void close(ir::LabelId label) {
        out_.close();
        if (needs_label_.contains(label)) out_.line("{}:;", form_.words.label(form_.kernel, label));
    }

    Form &form_;
    std::string_view returning_;
    Writer &out_;
    std::vector<ir::LabelId> loops_;
    std::map<ir::LabelId, std::vector<Point>> ends_;
    std::set<ir::LabelId> needs_label_;
    std::map<ir::LabelId, Hints> hints_;
};

} // namespace

std::string definition_text(Form &form, ir::VariableId id, const std::string &value) {
    if (!form.is_stacked(id)) return fmt::format("{} {} = {};", form.type(id), form.name(id), value);
    return fmt::format("auto {0} = stack.each([&](auto at) -> {1} {{ return {2}; }});", form.name(id), form.type(id),
                       value);
}

std::string in_each_row(const std::string &statement) {
    return fmt::format("stack.for_each([&](auto at) {{ {} }});", statement);
}

void write_body(Form &form, const ir::Block &body, std::string_view returning, Writer &out) {
    StatementPrinter(form, returning, out).write(body, {Point::Return});
}

} // namespace sprat::codegen
