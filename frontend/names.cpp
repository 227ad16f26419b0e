#include "frontend/names.h"

namespace sprat::frontend {
namespace {

using namespace clang;
using grammar::StreamCall;

/// The type that keywords such as `long unsigned` make, in any order, or null.
QualType keyword_type(const ASTContext &ast, const Words &words) {
    std::vector<std::string> sorted;
    for (const Token &word : words) sorted.emplace_back(tok::getKeywordSpelling(word.getKind()) ?: "?");
    std::ranges::sort(sorted);
    const auto drop = [&](const char *word) {
        const auto found = std::ranges::find(sorted, word);
        return found != sorted.end() && (sorted.erase(found), true);
    };
    const bool is_complex = drop("_Complex");
    const bool is_unsigned = drop("unsigned"), is_signed = !is_unsigned && drop("signed");
    const bool has_int = drop("int");
    const std::string rest = llvm::join(sorted, " ");

    const std::map<std::string, QualType> integers = {
        {"", ast.IntTy}, {"short", ast.ShortTy}, {"long", ast.LongTy}, {"long long", ast.LongLongTy}};
    const std::map<std::string, QualType> signable = {{"char", is_signed ? ast.SignedCharTy : ast.CharTy},
                                                      {"__int128", ast.Int128Ty}};
    const std::map<std::string, QualType> others = {{"void", ast.VoidTy},
                                                    {"_Bool", ast.BoolTy},
                                                    {"float", ast.FloatTy},
                                                    {"double", ast.DoubleTy},
                                                    {"double long", ast.LongDoubleTy},
                                                    {"_Float16", ast.Float16Ty}};
    QualType type;
    if (integers.contains(rest))
        type = integers.at(rest);
    else if (!has_int && signable.contains(rest))
        type = signable.at(rest);
    else if (!has_int && !is_signed && !is_unsigned && others.contains(rest))
        type = others.at(rest);
    else
        return {};
    if (is_unsigned) type = ast.getCorrespondingUnsignedType(type);
    return is_complex ? ast.getComplexType(type) : type;
}

} // namespace

std::string spelling(const Words &words) {
    std::string text;
    for (const Token &word : words) text += (text.empty() ? "" : " ") + word.getIdentifierInfo()->getName().str();
    return text;
}

Token Names::ask(llvm::StringRef spelling, SourceLocation at, Question question) {
    Token token;
    token.startToken();
    token.setKind(tok::identifier);
    token.setIdentifierInfo(&identifiers_.get(spelling));
    token.setLocation(at);
    token.setLength(0);
    questions_.insert_or_assign({token.getIdentifierInfo(), at}, std::move(question));
    return token;
}

bool Names::LookupUnqualified(LookupResult &result, Scope *scope) {
    const Asking asking{result.getLookupName().getAsIdentifierInfo(), result.getNameLoc(), scope};
    const auto found = questions_.find({asking.name, asking.at});
    if (found == questions_.end() || result.getLookupKind() != Sema::LookupOrdinaryName) return false;
    // The parser asks more than once, as it tries a name as a type and then as a value.
    const auto [known, is_new] = answers_.try_emplace(found->first);
    if (is_new) known->second = std::visit([&](const auto &asked) { return answer(asked, asking); }, found->second);
    for (NamedDecl *declaration : known->second) result.addDecl(declaration);
    result.resolveKind();
    return !known->second.empty();
}

Names::Answer Names::answer(const question::Handle &handle, const Asking &asking) {
    for (const auto &[declarator, word] : handle.type_names)
        if (!isa_and_nonnull<TypeDecl>(look_up(spelling({word}), asking.scope)))
            diagnostics_.report(declarator.getLocation(), Diagnostic::MisplacedExtents, {spelling({declarator})});
    return {types_.handle(element_type(handle.element, asking.scope))};
}

Names::Answer Names::answer(const question::Element &element, const Asking &asking) {
    stream_parameters_.emplace(asking.at, element);
    const QualType type = element_type(element.element, asking.scope);
    if (type->isVoidType()) return {types_.handle(type)};
    return {ast_.buildImplicitTypedef(type, types_.spelling(type))};
}

Names::Answer Names::answer(const question::Call &call, const Asking &asking) {
    const auto handle_type = [&](const TypedefDecl *handle) { return ast_.getTypedefType(handle); };
    std::vector<QualType> overloads;
    switch (call.call) {
    case StreamCall::Declare:
    case StreamCall::Alloc:
    case StreamCall::Wrap:
        overloads = {variadic(handle_type(types_.handle(element_type(call.element, asking.scope))))};
        break;
    case StreamCall::Rank:
    case StreamCall::Extent:
    case StreamCall::Length: overloads = {variadic(ast_.LongTy)}; break;
    case StreamCall::Get:
    case StreamCall::View:
    case StreamCall::Slice:
    case StreamCall::Reshape:
        // The result depends on the first argument, which has not been parsed yet, so there is an overload for
        // every handle type so far and for those that the argument names, as in streamGet(streamAlloc(T, 1), 0).
        for (const Words &inner : call.inner_elements)
            if (const QualType type = named_type(inner, asking.scope); !type.isNull()) types_.handle(type);
        overloads = {variadic(ast_.IntTy)};
        for (const TypedefDecl *handle : types_.handles()) {
            const QualType stream = handle_type(handle), element = types_.element_of(stream);
            if (call.call != StreamCall::Get)
                overloads.push_back(variadic(stream, stream));
            else if (!element->isVoidType())
                overloads.push_back(variadic(element, stream));
        }
        break;
    default: overloads = {variadic(ast_.VoidTy)};
    }
    Answer functions;
    for (const QualType type : overloads) {
        functions.push_back(function(asking, type));
        stream_calls_.emplace(functions.back(), call.call);
    }
    return functions;
}

Names::Answer Names::answer(const question::Callable &callable, const Asking & /*asking*/) {
    TypedefDecl *&type = callables_.at(callable.appends ? 1 : 0);
    if (!type) type = ast_.buildImplicitTypedef(variadic(callable.appends ? ast_.LongTy : ast_.VoidTy), "kernel");
    return {type};
}

Names::Answer Names::answer(const question::Effect &effect, const Asking &asking) {
    // The first overload takes whatever the others do not, so that the lowering can say what is wrong with it.
    const bool pushes = effect.call == grammar::EffectCall::Push;
    Answer functions{function(asking, variadic(pushes ? ast_.VoidTy : ast_.IntTy))};
    for (const QualType type : {ast_.UnsignedIntTy, ast_.IntTy, ast_.LongTy, ast_.UnsignedLongTy, ast_.LongLongTy,
                                ast_.UnsignedLongLongTy, ast_.FloatTy, ast_.DoubleTy})
        if (!pushes) functions.push_back(function(asking, variadic(type, type)));
    for (const NamedDecl *overload : functions) effect_calls_.emplace(overload, effect.call);
    return functions;
}

Names::Answer Names::answer(const question::Position & /*position*/, const Asking &asking) {
    FunctionDecl *position = function(asking, variadic(ast_.LongTy));
    positions_.insert(position);
    return {position};
}

Names::Answer Names::answer(const question::Subscripted &subscripted, const Asking &asking) {
    const std::string name = asking.name->getName().str();
    NamedDecl *found = look_up(name, asking.scope);
    if (!found) return {};
    const auto *parameter = dyn_cast<ParmVarDecl>(found);
    if (!parameter || !stream_parameters_.contains(parameter->getTypeSpecStartLoc())) {
        if (std::ranges::any_of(subscripted.subscripts, &GatherSubscript::absolute))
            diagnostics_.report(asking.at, Diagnostic::NotAGather, {name, "[[absolute]] subscripts"});
        return {found};
    }
    if (!gather_edges(*parameter) && !stream_parameters_.at(parameter->getTypeSpecStartLoc()).is_scatter)
        diagnostics_.report(asking.at, Diagnostic::NotAGather, {name, "subscripts"});
    QualType type = parameter->getType();
    for (std::size_t level = 0; level < subscripted.subscripts.size(); ++level) type = ast_.getPointerType(type);
    auto *pointer = VarDecl::Create(ast_, ast_.getTranslationUnitDecl(), {}, {}, asking.name, type, nullptr, SC_Extern);
    gather_uses_.emplace(pointer, GatherUse{parameter, subscripted.subscripts});
    return {pointer};
}

const FunctionDecl *Names::kernel_function(IdentifierInfo *name) const {
    const auto *found = ast_.getTranslationUnitDecl()->lookup(name).find_first<FunctionDecl>();
    return found && !found->isInvalidDecl() ? found->getMostRecentDecl() : nullptr;
}

QualType Names::type_for_variant(const ParmVarDecl &parameter) const {
    if (!stream_parameters_.contains(parameter.getTypeSpecStartLoc())) return parameter.getType().getUnqualifiedType();
    return ast_.getTypeDeclType(cast<TypeDecl>(types_.from_prelude("SpratArray", Sema::LookupOrdinaryName)));
}

Names::Answer Names::answer(const question::VariantParameter &parameter, const Asking & /*asking*/) {
    const FunctionDecl *kernel = kernel_function(parameter.kernel);
    const bool is_known = kernel && parameter.index < kernel->getNumParams(); // or else an error has been reported
    const QualType type = is_known ? type_for_variant(*kernel->getParamDecl(parameter.index)) : ast_.IntTy;
    return {ast_.buildImplicitTypedef(type, types_.spelling(type))};
}

Names::Answer Names::answer(const question::Implementation &implementation, const Asking &asking) {
    const FunctionDecl *kernel = kernel_function(implementation.kernel);
    if (!kernel) return {function(asking, variadic(ast_.IntTy))};
    const auto *context = cast<TypeDecl>(types_.from_prelude("SpratContext", Sema::LookupOrdinaryName));
    std::vector<QualType> parameters{ast_.getPointerType(ast_.getTypeDeclType(context).withConst())};
    for (const ParmVarDecl *parameter : kernel->parameters()) parameters.push_back(type_for_variant(*parameter));
    const QualType type = ast_.getFunctionType(ast_.IntTy, parameters, {});

    const std::string name = asking.name->getName().str();
    NamedDecl *found = look_up(name, sema_.TUScope);
    auto *declared = dyn_cast_or_null<FunctionDecl>(found);
    if (!declared || !ast_.typesAreCompatible(declared->getType(), type)) {
        if (found) {
            const std::string prototype = types_.spelling(type).insert(std::strlen("int "), name);
            if (diagnostics_.report(found->getLocation(), Diagnostic::VariantSignature,
                                    {name, kernel->getName().str(), prototype}))
                diagnostics_.note(asking.at, Diagnostic::VariantHere, {});
        }
        declared = function(asking, type);
        declared->dropAttr<OverloadableAttr>();
    }
    variants_.push_back({declared, kernel, asking.at, implementation.is_cuda});
    return {declared};
}

Names::Answer Names::answer(const question::Description &description, const Asking &asking) {
    if (VarDecl *described = describe(description.kernel->getName().str(), asking.at)) return {described};
    const QualType type = types_.prelude_struct("SpratKernel");
    return {VarDecl::Create(ast_, ast_.getTranslationUnitDecl(), {}, {}, asking.name, type, nullptr, SC_Extern)};
}

/// After an error this gives a type to go on with.
QualType Names::element_type(const Words &words, Scope *scope) {
    const SourceLocation at = words.front().getLocation();
    const QualType type = named_type(words, scope);
    if (type.isNull()) {
        diagnostics_.report(at, Diagnostic::UnknownElement, {spelling(words)});
        return ast_.IntTy;
    }
    if (type->isVoidType()) return type;
    const std::string objection = type->isArrayType() ? "arrays, except inside a struct" : types_.objection(type);
    if (objection.empty()) return type;
    diagnostics_.report(at, Diagnostic::ElementType, {spelling(words), objection});
    return type->isRecordType() && !type->isIncompleteType() ? type : ast_.IntTy;
}

QualType Names::named_type(const Words &words, Scope *scope) {
    Words rest;
    bool is_volatile = false, is_atomic = false;
    for (const Token &word : words) {
        is_volatile |= word.is(tok::kw_volatile);
        is_atomic |= word.is(tok::kw__Atomic);
        if (!word.isOneOf(tok::kw_const, tok::kw_volatile, tok::kw__Atomic)) rest.push_back(word);
    }
    if (rest.empty()) return {};
    QualType type = keyword_type(ast_, rest);
    const bool is_tagged = rest.size() == 2 && rest[0].isOneOf(tok::kw_struct, tok::kw_union, tok::kw_enum);
    if (rest.back().is(tok::identifier) && (is_tagged || rest.size() == 1)) {
        auto *named = dyn_cast_or_null<TypeDecl>(
            look_up(spelling({rest.back()}), scope, is_tagged ? Sema::LookupTagName : Sema::LookupOrdinaryName));
        if (!named || (is_tagged && cast<TagDecl>(named)->getKindName() != spelling({rest[0]}))) return {};
        named->setReferenced();
        type = ast_.getTypeDeclType(named);
    }
    if (type.isNull()) return {};
    if (type.isConstQualified() && !type.isVolatileQualified()) type = type.getUnqualifiedType();
    if (is_atomic) type = ast_.getAtomicType(type);
    return is_volatile ? type.withVolatile() : type;
}

NamedDecl *Names::look_up(llvm::StringRef name, Scope *scope, Sema::LookupNameKind kind) {
    return sema_.LookupSingleName(scope, &ast_.Idents.get(name), {}, kind);
}

QualType Names::variadic(QualType result, llvm::ArrayRef<QualType> parameters) const {
    FunctionProtoType::ExtProtoInfo details;
    details.Variadic = true;
    return ast_.getFunctionType(result, parameters, details);
}

FunctionDecl *Names::function(const Asking &asking, QualType type) {
    auto *made = FunctionDecl::Create(ast_, ast_.getTranslationUnitDecl(), {}, {}, asking.name, type,
                                      ast_.getTrivialTypeSourceInfo(type), SC_Extern);
    std::vector<ParmVarDecl *> parameters;
    for (const QualType parameter : type->castAs<FunctionProtoType>()->param_types())
        parameters.push_back(ParmVarDecl::Create(ast_, made, {}, {}, nullptr, parameter, nullptr, SC_None, nullptr));
    made->setParams(parameters);
    made->addAttr(OverloadableAttr::CreateImplicit(ast_));
    return made;
}

std::optional<StreamCall> Names::stream_call(const Decl *function) const {
    const auto found = stream_calls_.find(function);
    return found == stream_calls_.end() ? std::nullopt : std::optional(found->second);
}

bool Names::is_kernel(const Decl *function) const {
    const auto *declared = dyn_cast_or_null<FunctionDecl>(function);
    const auto *alias = declared ? declared->getFirstDecl()->getType()->getAs<TypedefType>() : nullptr;
    return alias && llvm::is_contained(callables_, alias->getDecl());
}

std::optional<grammar::EffectCall> Names::effect_call(const Decl *function) const {
    const auto found = effect_calls_.find(function);
    return found == effect_calls_.end() ? std::nullopt : std::optional(found->second);
}

const GatherUse *Names::gather_use(const Decl *variable) const {
    const auto found = gather_uses_.find(variable);
    return found == gather_uses_.end() ? nullptr : &found->second;
}

const std::vector<ir::EdgeRule> *Names::gather_edges(const ParmVarDecl &parameter) const {
    const auto found = stream_parameters_.find(parameter.getTypeSpecStartLoc());
    return found != stream_parameters_.end() && found->second.edges ? &*found->second.edges : nullptr;
}

bool Names::takes_gather(const Decl *function) const {
    const auto *declared = dyn_cast_or_null<FunctionDecl>(function);
    return declared && std::ranges::any_of(declared->parameters(),
                                           [this](const ParmVarDecl *parameter) { return gather_edges(*parameter); });
}

} // namespace sprat::frontend
