#include "frontend/types.h"

#include <cstring>

namespace sprat::frontend {
namespace {

using namespace clang;

constexpr long max_type_size = 256L << 20;
constexpr long max_members = 65'536;
constexpr int max_type_depth = 256;

/// Every later walk over a type meets each member of each nested struct.
bool is_small_enough(const ir::Type &type, int depth, long &members) {
    if (depth > max_type_depth) return false;
    if (type.array()) return is_small_enough(type.array()->element, depth + 1, members);
    return type.is_scalar() || std::ranges::all_of(type.record()->fields, [&](const ir::Field &field) {
               return ++members <= max_members && is_small_enough(field.type, depth + 1, members);
           });
}

std::variant<ir::Type, std::string> if_small_enough(ir::Type type) {
    if (long members = 0; !is_small_enough(type, 1, members))
        return members > max_members ? "structs of more than 65536 members" : "types nested more than 256 deep";
    return type;
}

long natural_alignment(const ASTContext &ast, QualType type) {
    return ast.getTypeAlignInChars(ast.getBaseElementType(type).getCanonicalType()).getQuantity();
}

std::string record_name(const RecordDecl &record) {
    const TypedefNameDecl *alias = record.getTypedefNameForAnonDecl();
    return (alias ? alias->getName() : record.getName()).str();
}

} // namespace

std::string Types::objection(QualType type) {
    Lowered lowered = examine(type);
    auto *reason = std::get_if<std::string>(&lowered);
    return reason ? std::move(*reason) : std::string();
}

ir::Type Types::lower(QualType type) { return std::get<ir::Type>(examine(type)); }

Types::Lowered Types::examine(QualType type) {
    type = type.getCanonicalType();
    if (type.isVolatileQualified()) return "volatile";
    if (type->isVariableArrayType()) return "variable-length arrays";
    if (type->isIncompleteType()) return type->isVoidType() ? "void" : "incomplete types";
    if (!element_of(type).isNull()) return "stream handles";
    if (const RecordDecl *record = type->getAsRecordDecl()) {
        if (!records_.contains(record)) records_.emplace(record, examine_record(*record));
        return records_.at(record);
    }
    const ConstantArrayType *array = ast_.getAsConstantArrayType(type);
    if (!array) return examine_scalar(type);
    Lowered element = examine(array->getElementType());
    if (!std::holds_alternative<ir::Type>(element)) return element;
    if (array->isZeroSize()) return "arrays of length 0";
    if (ast_.getTypeSizeInChars(type).getQuantity() > max_type_size) return "arrays of more than 256 MiB";
    return if_small_enough(ir::Type(ir::ArrayType{std::get<ir::Type>(element), array->getSExtSize()}));
}

Types::Lowered Types::examine_scalar(QualType type) const {
    using enum ir::Scalar;
    if (type->isPointerType() || type->isFunctionType()) return "pointers";
    if (type->isAnyComplexType()) return "_Complex";
    if (type->isAtomicType()) return "_Atomic";
    if (type->isVectorType()) return "vector types";
    if (type->isBooleanType()) return Bool;
    if (type->isSpecificBuiltinType(BuiltinType::Float)) return F32;
    if (type->isSpecificBuiltinType(BuiltinType::Double)) return F64;
    if (type->isIntegerType() && !type->isBitIntType()) {
        const bool is_signed = type->isSignedIntegerOrEnumerationType();
        switch (ast_.getTypeSize(type)) {
        case 8: return is_signed ? I8 : U8;
        case 16: return is_signed ? I16 : U16;
        case 32: return is_signed ? I32 : U32;
        case 64: return is_signed ? I64 : U64;
        default: break;
        }
    }
    return spelling(type.getUnqualifiedType());
}

Types::Lowered Types::examine_record(const RecordDecl &record) {
    if (record.isUnion()) return "unions";
    if (record.isInvalidDecl()) return "incomplete types";
    if (record.field_empty()) return "empty structs";
    const ASTRecordLayout &layout = ast_.getASTRecordLayout(&record);
    ir::StructType lowered{record_name(record), {}, layout.getSize().getQuantity()};
    for (const FieldDecl *field : record.fields()) {
        if (field->isBitField()) return "bit-fields";
        if (field->getType()->isIncompleteArrayType()) return "flexible array members";
        Lowered type = examine(field->getType());
        if (!std::holds_alternative<ir::Type>(type)) return type;
        const auto offset = static_cast<long>(layout.getFieldOffset(field->getFieldIndex()) / 8);
        const long alignment = natural_alignment(ast_, field->getType());
        if (record.hasAttr<PackedAttr>() || offset % alignment != 0 || layout.getAlignment().getQuantity() < alignment)
            return "packed structs";
        lowered.fields.push_back({field->getName().str(), std::get<ir::Type>(type), offset});
    }
    if (lowered.size > max_type_size) return "structs of more than 256 MiB";
    return if_small_enough(ir::Type(std::move(lowered)));
}

TypedefDecl *Types::handle(QualType element) {
    element = element.getCanonicalType().getUnqualifiedType();
    for (TypedefDecl *known : handles_)
        if (element_of(known->getUnderlyingType()) == element) return known;

    auto *record = RecordDecl::Create(ast_, TagTypeKind::Struct, ast_.getTranslationUnitDecl(), {}, {}, nullptr);
    record->setImplicit();
    record->startDefinition();
    const QualType stream = prelude_struct("SpratStream");
    auto *field = FieldDecl::Create(ast_, record, {}, {}, &ast_.Idents.get("handle"), stream,
                                    ast_.getTrivialTypeSourceInfo(stream), nullptr, false, ICIS_NoInit);
    field->setAccess(AS_public);
    record->addDecl(field);
    record->completeDefinition();

    // Clang prints a struct without a tag by its typedef name, so its own messages say stream<float> too.
    TypedefDecl *name = ast_.buildImplicitTypedef(ast_.getRecordType(record), "stream<" + spelling(element) + ">");
    record->setTypedefNameForAnonDecl(name);
    elements_.emplace(record, element);
    return handles_.emplace_back(name);
}

QualType Types::element_of(QualType type) const {
    const auto found = elements_.find(type->getAsRecordDecl());
    return found == elements_.end() ? QualType() : found->second;
}

Expr *Types::converted(Expr *value, QualType type) {
    const bool are_numbers = type->isArithmeticType() && value->getType()->isArithmeticType();
    if (!are_numbers && !ast_.hasSameUnqualifiedType(type, value->getType())) return nullptr;
    ExprResult result = value;
    const auto outcome = sema_.CheckSingleAssignmentConstraints(type.getUnqualifiedType(), result, false);
    return outcome == Sema::Compatible ? result.get() : nullptr;
}

std::optional<ir::Bytes> Types::constant(const Expr *value, const ir::Type &type) {
    ir::Bytes bytes(type.size());
    if (value->containsErrors() || !store(value, type, bytes.data())) return std::nullopt;
    return bytes;
}

bool Types::store(const Expr *value, const ir::Type &type, std::byte *bytes) {
    if (isa<NoInitExpr>(value)) return true;
    if (isa<ImplicitValueInitExpr>(value)) {
        std::memset(bytes, 0, type.size());
        return true;
    }
    if (type.is_scalar()) return store_scalar(*value, type.scalar(), bytes);
    value = value->IgnoreParenCasts();
    if (const auto *list = dyn_cast<InitListExpr>(value)) return store_list(*list, type, bytes);
    if (const auto *literal = dyn_cast<CompoundLiteralExpr>(value))
        return store(literal->getInitializer(), type, bytes);
    if (const auto *update = dyn_cast<DesignatedInitUpdateExpr>(value))
        return store(update->getBase(), type, bytes) && store(update->getUpdater(), type, bytes);
    if (const auto *text = dyn_cast<StringLiteral>(value)) {
        std::ranges::copy(bytes_of(*text, type.size()), bytes);
        return true;
    }
    const auto *name = dyn_cast<DeclRefExpr>(value);
    const auto *variable = name ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    if (!variable || !variable->getType().isConstant(ast_)) return false;
    if (const Expr *initialiser = variable->getAnyInitializer()) return store(initialiser, type, bytes);
    std::memset(bytes, 0, type.size());
    return variable->hasGlobalStorage() && variable->hasDefinition() != VarDecl::DeclarationOnly;
}

bool Types::store_list(const InitListExpr &list, const ir::Type &type, std::byte *bytes) {
    if (list.isTransparent() || list.isStringLiteralInit()) return store(list.getInit(0), type, bytes);
    const ir::ArrayType *array = type.array();
    for (unsigned index = 0; index < list.getNumInits(); ++index) {
        const ir::Type &part = array ? array->element : type.record()->fields.at(index).type;
        const long offset = array ? index * part.size() : type.record()->fields[index].offset;
        if (!store(list.getInit(index), part, bytes + offset)) return false;
    }
    return true;
}

bool Types::store_scalar(const Expr &value, ir::Scalar type, std::byte *bytes) const {
    Expr::EvalResult result;
    if (!value.EvaluateAsRValue(result, ast_) || result.HasSideEffects) return false;
    if (!result.Val.isInt() && !result.Val.isFloat()) return false;
    const llvm::APInt bits = result.Val.isInt() ? result.Val.getInt() : result.Val.getFloat().bitcastToAPInt();
    const std::uint64_t word = bits.getZExtValue();
    std::memcpy(bytes, &word, ir::size_of(type));
    return true;
}

NamedDecl *Types::from_prelude(llvm::StringRef name, Sema::LookupNameKind kind) const {
    LookupResult result(sema_, &ast_.Idents.get(name), {}, kind);
    sema_.LookupQualifiedName(result, ast_.getTranslationUnitDecl());
    return result.getFoundDecl();
}

QualType Types::prelude_struct(llvm::StringRef name) const {
    return ast_.getRecordType(cast<RecordDecl>(from_prelude(name, Sema::LookupTagName)));
}

ir::Bytes bytes_of(const StringLiteral &text, long size) {
    ir::Bytes bytes(size);
    std::memcpy(bytes.data(), text.getBytes().data(), std::min(bytes.size(), text.getBytes().size()));
    return bytes;
}

ir::Expr literal_of(const ir::Bytes &bytes, ir::Scalar type) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, bytes.data(), bytes.size());
    return ir::literal(type, bits);
}

PresumedLoc presumed(const SourceManager &sources, SourceLocation at) {
    return sources.getPresumedLoc(sources.getExpansionLoc(at));
}

} // namespace sprat::frontend
