// Appends statements to a kernel, and keeps pure expressions meaning what they meant when they were made.
#pragma once

#include "ir/kernel.h"

#include <llvm/ADT/STLFunctionalExtras.h>

#include <map>
#include <set>
#include <span>

namespace sprat::frontend {

using Variables = std::set<ir::VariableId>;
using Action = llvm::function_ref<void()>;

Variables assigned_in(const ir::Block &block);
bool reads_any(const ir::Expr &expr, const Variables &variables);

inline ir::Expr long_literal(std::int64_t value) { return ir::integer(ir::Scalar::I64, value); }

class Builder {
public:
    explicit Builder(ir::Kernel &kernel) : kernel_(kernel) {}

    ir::Location location; ///< Of the statements emitted from now on

    /// The statements that `emit_some` emits. They join the current block only if appended.
    ir::Block capture(Action emit_some);
    void append(ir::Block block);
    template <class Form> void emit(Form form) { block_->push_back({std::move(form), location}); }

    /// A variable that `declare` has yet to bring into being.
    ir::Expr variable(std::string name, ir::Type type);
    ir::Expr constant(std::string name, ir::Type type, ir::Bytes bytes);
    /// Gives `variable` back. A null value is zero.
    ir::Expr declare(const ir::Expr &variable, ir::Expr value = nullptr);
    void assign(ir::Expr place, ir::Expr value) { emit(ir::Assign{std::move(place), std::move(value)}); }

    /// A new variable that holds this value.
    ir::Expr save(std::string name, ir::Expr value);
    /// The value in a form that is cheap to repeat.
    ir::Expr name_unless_simple(std::string name, ir::Expr value);
    /// The value, saved first if it depends on something that is about to be changed.
    ir::Expr keep(ir::Expr value, const Variables &changed);
    /// The same place, with its subscripts kept.
    ir::Expr keep_place(const ir::Expr &place, const Variables &changed);
    /// The same place whatever happens later.
    ir::Expr pin_place(const ir::Expr &place);
    ir::Expr pin(ir::Expr subscript);

    /// Emits what `later` emits, so that `earlier` values do not see its side effects.
    void after(std::span<ir::Expr> earlier, Action later);

    ir::LabelId label(std::string name) { return kernel_.add_label(std::move(name)); }
    void leave(ir::LabelId label);
    void leave_unless(const ir::Expr &condition, ir::LabelId label);
    /// Emits a Scope, or just its statements if nothing needs to leave it early.
    void scope(ir::LabelId label, Action body);

private:
    ir::Expr map_subscripts(const ir::Expr &place, llvm::function_ref<ir::Expr(const ir::Expr &)> change);
    void drop_final_leaves(ir::Block &block, ir::LabelId label);

    ir::Kernel &kernel_;
    ir::Block *block_ = nullptr;
    std::map<ir::LabelId, int> leaves_;
};

} // namespace sprat::frontend
