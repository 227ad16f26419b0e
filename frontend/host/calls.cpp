#include "frontend/host/calls.h"

#include "frontend/host/tree.h"
#include "sprat/abi.h"

namespace sprat::frontend {
namespace {

using namespace clang;
using grammar::StreamCall;

/// Thrown once an argument's error has been reported.
struct Refused {};

constexpr long size_unknown = SPRAT_SIZE_UNKNOWN;

/// One call's arguments. Each accessor checks one, and gives it in the form that the runtime takes.
class CallArguments {
public:
    CallArguments(Context &context, CallExpr &call, std::vector<std::string> descriptions)
        : tree(context, call.getBeginLoc()), context_(context), ast_(context.ast), types_(context.types),
          descriptions_(std::move(descriptions)) {
        for (Expr *argument : call.arguments()) arguments_.push_back(unpromoted(argument));
    }

    unsigned size() const { return arguments_.size(); }
    bool is_stream(unsigned index) const { return !types_.element_of(arguments_[index]->getType()).isNull(); }

    QualType element(unsigned index) const {
        if (!is_stream(index)) refuse(index, Diagnostic::NotAStream, {written_type(index)});
        return types_.element_of(arguments_[index]->getType());
    }

    Expr *any_stream(unsigned index) const { return stream(index, element(index)); }

    Expr *stream(unsigned index, QualType element) const {
        if (!is_stream(index) || !ast_.hasSameUnqualifiedType(this->element(index), element))
            refuse(index, Diagnostic::ArgumentType, {quoted_stream(element), written_type(index)});
        // A handle is large, so a variable is passed in place unless a later argument might assign it.
        auto *name = dyn_cast<DeclRefExpr>(arguments_[index]->IgnoreParenImpCasts());
        const bool may_change = std::any_of(arguments_.begin() + index + 1, arguments_.end(),
                                            [this](const Expr *later) { return later->HasSideEffects(ast_); });
        return name && !may_change ? tree.address(name) : tree.copy(arguments_[index]);
    }

    Expr *value(unsigned index, QualType type, const std::string &alternative = "") const {
        Expr *converted = types_.converted(arguments_[index], type);
        if (!converted) refuse(index, Diagnostic::ArgumentType, {quoted(type) + alternative, written_type(index)});
        return converted;
    }

    /// The count and the array that arguments [first, end) make.
    std::array<Expr *, 2> longs(unsigned first, unsigned end, unsigned per_dimension = 1) const {
        std::vector<Expr *> numbers;
        for (unsigned index = first; index < end; ++index) numbers.push_back(value(index, ast_.LongTy));
        return {tree.integer((end - first) / per_dimension, ast_.IntTy), tree.array(ast_.LongTy, numbers)};
    }

    /// A pointer to elements, and the size of the array that it came from.
    std::array<Expr *, 2> memory(unsigned index, QualType element, bool is_written) const {
        if (!points_to(index, element))
            refuse(index, Diagnostic::HostPointer, {types_.spelling(element), written_type(index)});
        if (is_written) require_writable(index);
        const QualType written = arguments_[index]->IgnoreParenImpCasts()->getType();
        const ConstantArrayType *fixed = ast_.getAsConstantArrayType(written);
        // A member of length 0 is the old way to write a flexible one.
        const bool has_size = written->isVariableArrayType() || (fixed && !fixed->isZeroSize());
        return {arguments_[index], has_size ? tree.size_of(written) : tree.integer(size_unknown, ast_.LongTy)};
    }

    Expr *result_place(unsigned index, QualType element) const {
        if (arguments_[index]->isNullPointerConstant(ast_, Expr::NPC_NeverValueDependent))
            return tree.zero(ast_.VoidPtrTy);
        if (!points_to(index, element))
            refuse(index, Diagnostic::ArgumentType,
                   {quoted(ast_.getPointerType(element)) + " or " + quoted_stream(element), written_type(index)});
        require_writable(index);
        return arguments_[index];
    }

    std::string quoted_stream(QualType element) const { return "'stream<" + types_.spelling(element) + ">'"; }

    const Tree tree;

private:
    /// Clang saw a variadic function, and promoted small integers and floats.
    Expr *unpromoted(Expr *argument) const {
        auto *promotion = dyn_cast<ImplicitCastExpr>(argument);
        if (!promotion || (promotion->getCastKind() != CK_IntegralCast && promotion->getCastKind() != CK_FloatingCast))
            return argument;
        context_.diagnostics.excuse_promotion(argument->IgnoreParenImpCasts()->getExprLoc());
        return promotion->getSubExpr();
    }

    QualType pointee(unsigned index) const {
        return ast_.getBaseElementType(arguments_[index]->getType()->getPointeeType());
    }

    bool points_to(unsigned index, QualType element) const {
        if (!arguments_[index]->getType()->isPointerType()) return false;
        return pointee(index)->isVoidType() || ast_.typesAreCompatible(pointee(index).getUnqualifiedType(), element);
    }

    void require_writable(unsigned index) const {
        if (pointee(index).isConstQualified()) refuse(index, Diagnostic::ConstHostMemory, {written_type(index)});
    }

    std::string quoted(QualType type) const { return "'" + types_.spelling(type) + "'"; }

    std::string written_type(unsigned index) const {
        const QualType type = arguments_[index]->IgnoreParenImpCasts()->getType();
        return types_.spelling(is_stream(index) ? type.getCanonicalType() : type);
    }

    [[noreturn]] void refuse(unsigned index, Diagnostic diagnostic, Arguments arguments) const {
        arguments.insert(arguments.begin(), descriptions_[index]);
        context_.diagnostics.report(arguments_[index]->getBeginLoc(), diagnostic, arguments);
        throw Refused{};
    }

    Context &context_;
    ASTContext &ast_;
    Types &types_;
    std::vector<std::string> descriptions_;
    std::vector<Expr *> arguments_;
};

SpratKind kind_of(QualType element) {
    if (element->isVoidType()) return SPRAT_KIND_VOID;
    if (element->isBooleanType()) return SPRAT_KIND_BOOL;
    if (element->isFloatingType()) return SPRAT_KIND_FLOATING;
    if (!element->isIntegerType()) return SPRAT_KIND_STRUCT;
    return element->isSignedIntegerOrEnumerationType() ? SPRAT_KIND_SIGNED : SPRAT_KIND_UNSIGNED;
}

bool makes_stream(StreamCall kind) {
    return kind == StreamCall::Declare || kind == StreamCall::Alloc || kind == StreamCall::Wrap;
}

std::vector<std::string> describe_arguments(const CallExpr &call, StreamCall kind) {
    const std::string name = call.getDirectCallee()->getName().str();
    const bool is_declaration = kind == StreamCall::Declare;
    const unsigned first = makes_stream(kind) && !is_declaration ? 2 : 1; // After the type
    std::vector<std::string> descriptions;
    for (unsigned index = 0; index < call.getNumArgs(); ++index)
        descriptions.push_back(is_declaration ? "an extent of stream '" + name + "'"
                                              : "argument " + std::to_string(first + index) + " of " + name);
    return descriptions;
}

class StreamCallLowering {
public:
    StreamCallLowering(Context &context, CallExpr &call, StreamCall kind, bool is_freed)
        : context_(context), call_(call), kind_(kind), is_freed_(is_freed),
          given_(context, call, describe_arguments(call, kind)), tree_(given_.tree) {}

    Expr *lower() const {
        if (kind_ == StreamCall::Sync) return tree_.call("sprat_stream_sync", {});
        if (makes_stream(kind_)) return make();
        Expr *stream = given_.any_stream(0);
        switch (kind_) {
        case StreamCall::Read: return transfer("sprat_stream_read", stream, false);
        case StreamCall::Write: return transfer("sprat_stream_write", stream, true);
        case StreamCall::Get: return get(stream);
        case StreamCall::Set: return set(stream);
        case StreamCall::Fill:
            return tree_.call("sprat_stream_fill", {stream, type_of(data()), tree_.copy(given_.value(1, data()))});
        case StreamCall::Copy: return tree_.call("sprat_stream_copy", {stream, given_.stream(1, data())});
        case StreamCall::View: return view("sprat_stream_view", stream, 2);
        case StreamCall::Reshape: return view("sprat_stream_reshape", stream, 1);
        case StreamCall::Slice: return handle(tree_.call("sprat_stream_slice", {stream, number(1)}));
        case StreamCall::Free: return tree_.call("sprat_stream_free", {stream});
        case StreamCall::Rank: return tree_.call("sprat_stream_rank", {stream});
        case StreamCall::Extent: return tree_.call("sprat_stream_extent", {stream, number(1)});
        default: return tree_.call("sprat_stream_length", {stream});
        }
    }

private:
    Expr *make() const {
        const QualType element = context_.types.element_of(call_.getType());
        const bool wraps = kind_ == StreamCall::Wrap;
        const SpratOrigin origin = wraps ? (is_freed_ ? SPRAT_WRAPPED_UNTIL_FREED : SPRAT_WRAPPED)
                                   : kind_ == StreamCall::Declare ? SPRAT_DECLARED
                                                                  : SPRAT_ALLOCATED;
        const auto [host, bytes] =
            wraps ? given_.memory(0, with_data(element), true)
                  : std::array{tree_.zero(context_.ast.VoidPtrTy), tree_.zero(context_.ast.LongTy)};
        const auto [count, extents] = given_.longs(wraps ? 1 : 0, given_.size());
        return handle(tree_.call("sprat_stream_make", {tree_.integer(origin, context_.ast.IntTy), type_of(element),
                                                       host, bytes, count, extents}));
    }

    /// A SpratType.
    Expr *type_of(QualType element) const {
        const QualType type = context_.types.prelude_struct("SpratType");
        const QualType kind = type->getAsRecordDecl()->field_begin()->getType();
        return tree_.list(type, {tree_.as(kind, tree_.integer(kind_of(element), context_.ast.IntTy)),
                                 element->isVoidType() ? tree_.zero(context_.ast.LongTy)
                                                       : tree_.as(context_.ast.LongTy, tree_.size_of(element))});
    }

    Expr *transfer(llvm::StringRef function, Expr *stream, bool writes_host) const {
        const auto [host, bytes] = given_.memory(1, data(), writes_host);
        return tree_.call(function, {stream, type_of(data()), host, bytes});
    }

    Expr *get(Expr *stream) const {
        const QualType element = data();
        const auto [count, indices] = given_.longs(1, given_.size());
        return tree_.load(
            tree_.call("__sprat_get", {stream, type_of(data()), count, indices, tree_.copy(tree_.zero(element))}),
            element);
    }

    Expr *set(Expr *stream) const {
        const unsigned last = given_.size() - 1;
        const auto [count, indices] = given_.longs(1, last);
        return tree_.call("sprat_stream_set",
                          {stream, type_of(data()), count, indices, tree_.copy(given_.value(last, data()))});
    }

    Expr *view(llvm::StringRef function, Expr *stream, unsigned per_dimension) const {
        const auto [count, numbers] = given_.longs(1, given_.size(), per_dimension);
        return handle(tree_.call(function, {stream, count, numbers}));
    }

    Expr *handle(Expr *stream) const { return tree_.list(call_.getType(), stream); }
    Expr *number(unsigned index) const { return given_.value(index, context_.ast.LongTy); }
    QualType data() const { return with_data(given_.element(0)); }

    QualType with_data(QualType element) const {
        if (!element->isVoidType()) return element;
        context_.diagnostics.report(call_.getBeginLoc(), Diagnostic::NoData,
                                    {call_.getDirectCallee()->getName().str()});
        throw Refused{};
    }

    Context &context_;
    CallExpr &call_;
    StreamCall kind_;
    bool is_freed_;
    CallArguments given_;
    const Tree &tree_;
};

/// A SpratArgument.
Expr *kernel_argument(Context &context, const CallArguments &given, unsigned index, ir::Mode mode, QualType element,
                      bool is_last_use) {
    const Tree &tree = given.tree;
    const QualType stream_pointer = context.ast.getPointerType(context.types.prelude_struct("SpratStream").withConst());
    Expr *stream = tree.zero(stream_pointer), *host = tree.zero(context.ast.VoidPtrTy);
    if (element->isVoidType())
        stream = given.any_stream(index);
    else if (mode == ir::Mode::Reduce && !given.is_stream(index))
        host = given.result_place(index, element);
    else if (mode != ir::Mode::Value || given.is_stream(index))
        stream = given.stream(index, element);
    else
        host = tree.copy(given.value(index, element, " or " + given.quoted_stream(element)));
    return tree.list(context.types.prelude_struct("SpratArgument"),
                     {tree.as(stream_pointer, stream), tree.as(context.ast.VoidPtrTy, host),
                      tree.integer(is_last_use ? 1 : 0, context.ast.IntTy)});
}

Expr *call_of(const Tree &tree, VarDecl &descriptor, const std::vector<Expr *> &arguments, QualType result) {
    return tree.as(result, tree.call("sprat_call",
                                     {tree.address(&descriptor), tree.array(arguments.front()->getType(), arguments)}));
}

} // namespace

Expr *lower_stream_call(Context &context, CallExpr &call, StreamCall kind, bool is_freed) try {
    return StreamCallLowering(context, call, kind, is_freed).lower();
} catch (const Refused &) {
    return nullptr;
}

Expr *lower_sort(Context &context, CallExpr &call, llvm::function_ref<VarDecl &(const ir::Sort &)> descriptor) try {
    const CallArguments given(context, call, describe_arguments(call, StreamCall::Sort));
    const auto refuse = [&](unsigned index, Diagnostic diagnostic, const std::string &argument) {
        context.diagnostics.report(call.getArg(index)->getBeginLoc(), diagnostic, {argument});
        throw Refused{};
    };
    const QualType key = given.element(0);
    if (!key->isArithmeticType()) refuse(0, Diagnostic::SortKey, context.types.spelling(key));
    std::vector<Expr *> arguments;
    for (unsigned index = 0; index < given.size(); ++index) {
        if (given.element(index)->isVoidType()) refuse(index, Diagnostic::NoData, "streamSort");
        arguments.push_back(kernel_argument(context, given, index, ir::Mode::InOut, given.element(index), false));
    }
    const PresumedLoc place = presumed(context.ast.getSourceManager(), call.getBeginLoc());
    const ir::Sort sort{context.types.lower(key).scalar(),
                        given.size() > 1 ? context.ast.getTypeSizeInChars(given.element(1)).getQuantity() : 0,
                        {std::make_shared<const std::string>(place.getFilename()), static_cast<int>(place.getLine())}};
    return call_of(given.tree, descriptor(sort), arguments, call.getType());
} catch (const Refused &) {
    return nullptr;
}

Expr *lower_kernel_call(Context &context, CallExpr &call, const Signature &signature, VarDecl &descriptor,
                        const ir::CallSite *site) try {
    const ir::Kernel &kernel = signature.kernel;
    if (call.getNumArgs() != kernel.parameters.size()) {
        context.diagnostics.report(
            call.getBeginLoc(), Diagnostic::ArgumentCount,
            {kernel.name, counted(kernel.parameters.size(), "argument"), std::to_string(call.getNumArgs())});
        return nullptr;
    }
    std::vector<std::string> descriptions;
    for (const ir::Parameter &parameter : kernel.parameters) {
        const std::string which =
            parameter.name.empty() ? std::to_string(descriptions.size() + 1) : "'" + parameter.name + "'";
        descriptions.push_back("argument " + which + " of kernel '" + kernel.name + "'");
    }
    const CallArguments given(context, call, std::move(descriptions));
    std::vector<Expr *> arguments;
    for (unsigned index = 0; index < given.size(); ++index)
        arguments.push_back(kernel_argument(context, given, index, kernel.parameters[index].mode,
                                            signature.parameters[index].element,
                                            site && site->arguments[index].is_last_use));
    return call_of(given.tree, descriptor, arguments, call.getType());
} catch (const Refused &) {
    return nullptr;
}

} // namespace sprat::frontend
