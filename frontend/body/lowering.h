// One kernel's passage from Clang's typed tree to IR. Its parts are defined in the files named below.
//
// Lowering an expression emits its side effects as statements and gives a pure expression for its value, which
// holds only until the next side effect; Builder::after keeps it longer. A block's statements go straight into
// the enclosing IR block, and so do an inlined helper's, unless something jumps out of them.
#pragma once

#include "frontend/body/builder.h"
#include "frontend/body/ranks.h"
#include "frontend/signatures.h"

#include <llvm/Support/SaveAndRestore.h>

namespace sprat::ir {
struct Builtin;
}

namespace sprat::frontend {

namespace limits {
constexpr long inlined_size = 1'000'000; ///< Statements and expressions, once helpers are inlined
constexpr int statement_depth = 1000;    ///< Counting those of the helpers being called
constexpr int expression_depth = 20'000;
constexpr long local_bytes = 1L << 20;
constexpr long all_local_bytes = 6L << 20; ///< A thread's stack usually has 8 MiB
constexpr long parameters = 1000;
} // namespace limits

class Lowering {
public:
    Lowering(Context &context, const Signature &definition);
    std::optional<ir::Kernel> run() &&;

private:
    /// Pointers exist only at compile time: one is a place, or a position in an array.
    struct Pointer {
        ir::Expr object;
        ir::Expr offset;          ///< Null unless `object` is an array that is pointed into
        int inner_dimensions = 0; ///< How many more of its dimensions `offset` runs through, as after &m[0][0]
    };
    /// A name whose declaration was refused, and about which no more need be said.
    struct Refused {};
    /// What a local name stands for: a place or a value, a pointer, or a stream with no element here.
    using Binding = std::variant<ir::Expr, Pointer, ir::ParameterId, Refused>;

    /// A function being inlined, or the kernel itself.
    struct Frame {
        const clang::FunctionDecl *function;
        clang::SourceLocation call;
        std::map<const clang::ValueDecl *, Binding> names;
        std::optional<ir::LabelId> on_return, on_break, on_continue;
        ir::Expr result;
    };

    /// A place in the source, with the calls that led to it.
    struct Site {
        clang::SourceLocation at;
        std::vector<std::pair<const clang::FunctionDecl *, clang::SourceLocation>> calls;
    };

    struct RelativeSubscript {
        ir::Expr value;
        std::string gather;
        Site site;
    };

    /// Thrown after an error: the first skips a statement, the second the rest of the kernel.
    struct SkipStatement {};
    struct SkipKernel {};

    // ---- kernel.cpp ----
    void bind_parameters();
    void lower_combiner(ir::Parameter &parameter, const clang::DeclRefExpr &function);
    void check_whole_kernel();
    Frame &frame() { return frames_.back(); }
    ir::Location location(clang::SourceLocation at);
    ir::Type type_of(clang::QualType type, clang::SourceLocation at);
    ir::Type type_of(const clang::Expr &expr) { return type_of(expr.getType(), expr.getExprLoc()); }
    ir::Type type_of(const clang::VarDecl &variable, clang::QualType type, clang::SourceLocation at);
    void count_node(clang::SourceLocation at);
    Site site(clang::SourceLocation at) const;
    bool report(const Site &site, Diagnostic diagnostic, const Arguments &arguments = {});
    [[noreturn]] void fail(clang::SourceLocation at, Diagnostic diagnostic, const Arguments &arguments = {});
    [[noreturn]] void forbid(const clang::Stmt &construct);
    [[noreturn]] void exceed(clang::SourceLocation at, long limit, const std::string &of_what);

    // ---- statements.cpp ----
    void statement(const clang::Stmt *source);
    void lower_statement(const clang::Stmt &source);
    void if_statement(const clang::IfStmt &source);
    void loop(const clang::Stmt *init, const clang::Expr *test, const clang::Expr *step, const clang::Stmt *body);
    void do_loop(const clang::DoStmt &source);
    void loop_body(const clang::Stmt *body, ir::LabelId done);
    void switch_statement(const clang::SwitchStmt &source);
    ir::Expr matches(const ir::Expr &selector, llvm::ArrayRef<const clang::CaseStmt *> labels);
    void return_statement(const clang::ReturnStmt &source);
    void jump(const clang::Stmt &source, std::optional<ir::LabelId> target);

    // ---- variables.cpp ----
    void declaration(const clang::DeclStmt &source);
    void local(const clang::VarDecl &variable);
    void hoist(const clang::DeclStmt &source);
    ir::Expr new_local(const clang::VarDecl &variable);
    ir::Expr new_object(const std::string &name, const ir::Type &type, clang::SourceLocation at);
    ir::Expr define(const ir::Expr &variable, const clang::Expr *initialiser, bool is_const);
    void initialise(const ir::Expr &place, const clang::Expr &initialiser, bool is_zero);
    ir::Expr constant(const clang::VarDecl &variable, clang::SourceLocation at);
    ir::Expr string_constant(const clang::StringLiteral &text);

    // ---- places.cpp ----
    ir::Expr place(const clang::Expr *source);
    ir::Expr writable_place(const clang::Expr *source);
    void require_writable(const ir::Expr &place, clang::SourceLocation at);
    const Binding *binding(const clang::Expr *source);
    ir::Expr named_place(const clang::DeclRefExpr &name);
    Pointer pointer(const clang::Expr *source);
    Pointer subscripted(const clang::ArraySubscriptExpr &source);
    static Pointer through_whole_array(Pointer pointer);
    ir::Expr pointee(const Pointer &pointer, clang::SourceLocation at);
    static ir::Expr clamped(const ir::Expr &index, long length);
    ir::Expr position(const ir::Expr &subscript, const ir::Expr &period = nullptr);

    // ---- gathers.cpp ----
    ir::Expr gather_read(const clang::ArraySubscriptExpr &source);
    ir::Expr own_element(ir::ParameterId stream, const clang::DeclRefExpr &name);
    ir::Expr period(ir::ParameterId gather, std::size_t dimension);
    ir::ParameterId gather_argument(const clang::Expr &argument, const clang::ParmVarDecl &parameter);
    ir::Expr position_call(const clang::CallExpr &call);
    std::optional<ir::ParameterId> measured_stream(const clang::Expr &argument);
    void claim_rank(RankClaim claim, clang::SourceLocation at);

    // ---- expressions.cpp ----
    enum class Use : std::uint8_t { Value, Effect };
    /// Null if it is void, and perhaps if only its effect is wanted.
    ir::Expr value(const clang::Expr *source, Use use = Use::Value);
    void effect(const clang::Expr *source) { value(source, Use::Effect); }
    ir::Expr condition(const clang::Expr *source) { return ir::convert(ir::Scalar::Bool, value(source)); }
    std::vector<ir::Expr> values(llvm::ArrayRef<const clang::Expr *> sources);
    ir::Expr lower_value(const clang::Expr &source, Use use);
    ir::Expr folded(const clang::Expr &source);
    ir::Expr cast(const clang::CastExpr &source);
    ir::Expr unary(const clang::UnaryOperator &source, Use use);
    ir::Expr increment(const clang::UnaryOperator &source, Use use);
    ir::Expr binary(const clang::BinaryOperator &source, Use use);
    ir::Expr assignment(const clang::BinaryOperator &source, Use use);
    ir::Expr store(ir::Expr target, ir::Expr stored, Use use);
    ir::Expr logical(const clang::BinaryOperator &source, Use use);
    ir::Expr conditional(const clang::AbstractConditionalOperator &source, Use use);
    ir::Expr statement_value(const clang::StmtExpr &source, Use use);

    // ---- effects.cpp ----
    /// Null unless the place is in a scatter, where until it is updated it has the form of a gather.
    const ir::Parameter *scatter_at(const ir::Expr &place) const;
    ir::Expr readable(ir::Expr place, clang::SourceLocation at);
    void scatter_assignment(const ir::Expr &target, const clang::BinaryOperator &source, Use use);
    void scatter_increment(const ir::Expr &target, const clang::UnaryOperator &source, Use use);
    ir::Expr effect_call(const clang::CallExpr &source, grammar::EffectCall call, Use use);
    void push(const clang::CallExpr &source);
    ir::Expr effect_operand(const clang::CallExpr &source, unsigned index, clang::QualType type);
    ir::Expr update(const ir::Expr &target, const clang::Expr &written, ir::UpdateOp op, std::vector<ir::Expr> values,
                    Use use);
    ir::Expr offset_in_element(const ir::Expr &place);

    // ---- calls.cpp ----
    ir::Expr call(const clang::CallExpr &source, Use use);
    const clang::FunctionDecl &helper(const clang::FunctionDecl &callee, clang::SourceLocation at);
    std::vector<Binding> helper_arguments(const clang::CallExpr &source, const clang::FunctionDecl &function);
    ir::Expr inline_helper(const clang::FunctionDecl &function, std::vector<Binding> arguments,
                           clang::SourceLocation at);
    void bind_arguments(std::vector<Binding> arguments);
    ir::Expr helper_body();

    // ---- library.cpp ----
    /// A function's name without __builtin_, or nothing if the program gives it a body of its own.
    std::string library_name(const clang::FunctionDecl &callee) const;
    /// Nothing if this is not a function that kernels may call.
    std::optional<ir::Expr> library_call(const clang::CallExpr &source, const std::string &name, Use use);
    ir::Expr real_argument(const clang::Expr *source);
    ir::Expr classify(const clang::CallExpr &source, const std::string &name);
    ir::Expr quiet_comparison(const clang::CallExpr &source, const std::string &name);
    ir::Expr frexp(const clang::CallExpr &source, ir::Scalar type);
    void memcpy(const clang::CallExpr &source, Use use);
    ir::Expr printf(const clang::CallExpr &source, Use use);

    Context &context_;
    const Signature &definition_;
    ir::Kernel kernel_;
    Builder builder_;
    std::deque<Frame> frames_;
    std::map<const clang::VarDecl *, ir::Expr> constants_;
    std::map<const clang::OpaqueValueExpr *, ir::Expr> opaque_values_;
    std::map<std::string, std::shared_ptr<const std::string>, std::less<>> files_;

    std::vector<RankClaim> rank_claims_;
    std::vector<Site> rank_sites_;
    std::vector<RelativeSubscript> relative_subscripts_;
    std::optional<Site> first_printf_;

    long size_ = 0;
    int statement_depth_ = 0, expression_depth_ = 0;
    bool has_failed_ = false;
};

} // namespace sprat::frontend
