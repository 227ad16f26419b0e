#include "frontend/interface/header_types.h"

#include <clang/Lex/HeaderSearch.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Regex.h>

namespace sprat::frontend {
namespace {

using namespace clang;
using llvm::formatv;

LangOptions cpp_language() {
    LangOptions options;
    std::vector<std::string> includes;
    LangOptions::setLangDefaults(options, Language::CXX, llvm::Triple(), includes, LangStandard::lang_gnucxx23);
    options.Char8 = options.Coroutines = options.CXXOperatorNames = options.WChar = true;
    return options;
}

std::string qualifiers_text(Qualifiers qualifiers) {
    return std::string(qualifiers.hasConst() ? "const " : "") + (qualifiers.hasVolatile() ? "volatile " : "");
}

std::string spaced(const std::string &type, const std::string &declarator) {
    return declarator.empty() ? type : type + " " + declarator;
}

std::string bound(const std::string &declarator) {
    return declarator.starts_with('*') ? "(" + declarator + ")" : declarator;
}

std::string indented(const std::string &text) {
    std::string result;
    for (const llvm::StringRef line : llvm::split(text, '\n')) result += "    " + line.str() + "\n";
    return result;
}

/// `enum E : short`, which C had no way to say before C23. It is written as that integer type, and its constants.
const EnumDecl *fixed_enum(const Decl *declaration) {
    const auto *constants = dyn_cast_or_null<EnumDecl>(declaration);
    return constants && constants->isFixed() ? constants : nullptr;
}

/// In `typedef struct {...} *Pointer, Name`, the name comes first, since it is written with the struct's body.
SourceLocation end_of(const Decl &definition) {
    const auto *alias = dyn_cast<TypedefNameDecl>(&definition);
    const TagDecl *body = alias ? alias->getAnonDeclWithTypedefName() : nullptr;
    return body && !fixed_enum(body) ? body->getEndLoc() : definition.getEndLoc();
}

} // namespace

HeaderTypes::HeaderTypes(Context &context)
    : context_(context), ast_(context.ast), sources_(ast_.getSourceManager()), cpp_words_(cpp_language()) {}

std::string HeaderTypes::name_for(llvm::StringRef name) {
    const IdentifierInfo &word = cpp_words_.get(name);
    return name.str() + (name.empty() || word.getTokenID() == tok::identifier ? "" : "_");
}

std::string HeaderTypes::declare(QualType type, const std::string &name) try {
    return write(type, name);
} catch (const Unshared &) { // Only some spelling of it can be at fault: a kernel's types are all shared
    return write(type.getCanonicalType(), name);
}

std::string HeaderTypes::element_name(QualType element) {
    const RecordDecl *record = element->getAsRecordDecl();
    const bool has_name = !record || record->getIdentifier() || record->getTypedefNameForAnonDecl();
    return has_name ? declare(element, "") : "struct";
}

std::string HeaderTypes::declare(const FunctionDecl &function, const std::string &symbol) try {
    const std::string name = name_for(function.getName());
    const auto &type = *function.getType()->castAs<FunctionType>();
    require_shared(function.getType());
    note_prototypes(function);
    const std::string label = name == symbol ? "" : " __asm__(\"" + symbol + "\")";
    return write(function.getReturnType(), name + write_parameters(type, function.parameters())) + label + ";\n";
} catch (const Unshared &unshared) {
    return formatv("/* {0} is left out, since C and C++ do not share {1}. */\n", function.getName(), unshared.what);
}

void HeaderTypes::note_prototypes(const FunctionDecl &function) {
    for (const FunctionDecl *prototype : function.redecls())
        for (FileID file = sources_.getFileID(sources_.getExpansionLoc(prototype->getLocation()));
             file.isValid() && !sources_.getBufferData(file).contains("__cplusplus");
             file = sources_.getFileID(sources_.getIncludeLoc(file)))
            bare_prototypes_.insert(file);
}

// ---- Types ----

/// Throws Unshared unless both languages can hold a value of the type. A pointer to any struct will do.
void HeaderTypes::require_shared(QualType given) {
    const QualType type = ast_.getBaseElementType(given.getCanonicalType());
    if (type->isAtomicType()) throw Unshared{"_Atomic"};
    if (type->isVectorType()) throw Unshared{"vector types"};
    if (type->isPointerType()) {
        if (!type->getPointeeType()->isRecordType()) require_shared(type->getPointeeType());
    } else if (const auto *function = type->getAs<FunctionType>()) {
        require_shared(function->getReturnType());
        if (const auto *prototype = dyn_cast<FunctionProtoType>(function))
            for (const QualType parameter : prototype->param_types()) require_shared(parameter);
    } else if (const RecordDecl *record = type->getAsRecordDecl(); record && shared_.insert(record).second) {
        auto forget = llvm::make_scope_exit([&] { shared_.erase(record); });
        for (const FieldDecl *field : record->fields()) require_shared(field->getType());
        forget.release();
    }
}

std::string HeaderTypes::write(QualType type, const std::string &declarator) {
    const auto [bare, qualifiers] = type.split();
    const auto named = [&, own = qualifiers](const std::string &name) {
        return qualifiers_text(own) + spaced(name, declarator);
    };
    const auto desugared = [&] { return write(type.getSingleStepDesugaredType(ast_), declarator); };

    if (const auto *alias = dyn_cast<TypedefType>(bare)) {
        const TypedefNameDecl &name = *alias->getDecl();
        if (name.isImplicit()) return name.getName().starts_with("__") ? named(name.getName().str()) : desugared();
        if (includes_system_header_for(*name.getFirstDecl())) return named(name.getName().str());
        if (name_for(name.getName()) != name.getName() && bare->isScalarType()) return desugared(); // typedef int bool
        need(name);
        return named(name_for(name.getName()));
    }
    if (const auto *tagged = dyn_cast<TagType>(bare)) {
        const QualType element = context_.types.element_of(type);
        return named(element.isNull() ? write_tag(*tagged->getDecl())
                                      : "/* " + element_name(element) + " */ SpratStream");
    }
    if (const auto *pointer = dyn_cast<PointerType>(bare))
        return write_pointer(pointer->getPointeeType(), qualifiers, declarator);
    if (const auto *array = dyn_cast<ArrayType>(bare); array && !isa<VariableArrayType>(array)) {
        const auto *fixed = dyn_cast<ConstantArrayType>(array);
        return write(ast_.getQualifiedType(array->getElementType(), qualifiers),
                     bound(declarator) + "[" + (fixed ? std::to_string(fixed->getSExtSize()) : "") + "]");
    }
    if (const auto *function = dyn_cast<FunctionType>(bare))
        return write(function->getReturnType(), bound(declarator) + write_parameters(*function, {}));
    if (isa<BuiltinType, ComplexType>(bare))
        return named(bare->isBooleanType() ? "bool" : context_.types.spelling(QualType(bare, 0)));
    if (const auto *decayed = dyn_cast<DecayedType>(bare); decayed && isa<ElaboratedType>(decayed->getOriginalType()))
        return write(decayed->getOriginalType(), declarator); // va_list has no other name
    if (type.getSingleStepDesugaredType(ast_) != type) return desugared();
    throw Unshared{"one of its types"};
}

std::string HeaderTypes::write_pointer(QualType target, Qualifiers own, const std::string &declarator) {
    // C++ has no variable-length arrays.
    if (target->isVariablyModifiedType()) target = target.isConstant(ast_) ? ast_.VoidTy.withConst() : ast_.VoidTy;
    return write(target, "*" + qualifiers_text(own) + declarator);
}

std::string HeaderTypes::write_parameters(const FunctionType &type, llvm::ArrayRef<ParmVarDecl *> named) {
    const auto *prototype = dyn_cast<FunctionProtoType>(&type);
    if (!prototype) return "(void)";
    std::vector<std::string> parameters;
    for (unsigned index = 0; index < prototype->getNumParams(); ++index)
        parameters.push_back(write(prototype->getParamType(index).getLocalUnqualifiedType(),
                                   index < named.size() ? name_for(named[index]->getName()) : ""));
    if (prototype->isVariadic()) parameters.emplace_back("...");
    return "(" + (parameters.empty() ? "void" : llvm::join(parameters, ", ")) + ")";
}

std::string HeaderTypes::write_tag(const TagDecl &declared) {
    const TagDecl &tag = declared.getDefinition() ? *declared.getDefinition() : declared;
    if (const EnumDecl *fixed = fixed_enum(&tag)) {
        need(*tag.getCanonicalDecl());
        return write(fixed->getIntegerType(), "");
    }
    if (tag.getIdentifier()) {
        if (!includes_system_header_for(tag)) need(*tag.getCanonicalDecl());
        return tag.getKindName().str() + " " + name_for(tag.getName());
    }
    const TypedefNameDecl *alias = tag.getTypedefNameForAnonDecl();
    if (alias && alias != defining_) return write(ast_.getTypedefType(alias), "");
    // Its enumerators would be declared again at each use.
    if (const auto *constants = dyn_cast<EnumDecl>(&tag); constants && !alias)
        return write(constants->getIntegerType(), "");
    return tag.getKindName().str() + " " + body_of(tag);
}

std::string HeaderTypes::body_of(const TagDecl &tag) {
    std::string members;
    if (const auto *constants = dyn_cast<EnumDecl>(&tag)) {
        std::vector<std::string> lines;
        for (const EnumConstantDecl *constant : constants->enumerators())
            lines.push_back(name_for(constant->getName()) + " = " + llvm::toString(constant->getInitVal(), 10));
        members = indented(llvm::join(lines, ",\n"));
    } else {
        for (const FieldDecl *field : cast<RecordDecl>(tag).fields())
            members += indented(write(field->getType(), name_for(field->getName())) +
                                (field->isBitField() ? " : " + std::to_string(field->getBitWidthValue(ast_)) : "") +
                                attributes_of(*field) + ";");
    }
    return "{\n" + members + "}" + attributes_of(tag);
}

std::string HeaderTypes::attributes_of(const Decl &declaration) const {
    std::string text = declaration.hasAttr<PackedAttr>() ? " __attribute__((packed))" : "";
    if (const unsigned bits = declaration.getMaxAlignment())
        text += formatv(" __attribute__((aligned({0})))", bits / 8);
    return text;
}

// ---- What they rest on ----

void HeaderTypes::need(const NamedDecl &type) {
    if (needed_.insert(&type).second) undefined_.push_back(&type);
}

std::string HeaderTypes::definition_of(const NamedDecl &type) {
    defining_ = &type;
    const auto *alias = dyn_cast<TypedefNameDecl>(&type);
    const TagDecl *tag = alias ? alias->getAnonDeclWithTypedefName() : cast<TagDecl>(type).getDefinition();
    if (!alias && fixed_enum(tag)) return "enum " + body_of(*tag) + ";\n";
    const QualType defined = ast_.getTypeDeclType(cast<TypeDecl>(&type));
    if (tag || !defined->isRecordType()) require_shared(defined);
    const std::string name = alias ? name_for(alias->getName()) : write_tag(*tag);
    std::string text = alias ? "typedef " + write(alias->getUnderlyingType(), name) + attributes_of(*alias) + ";\n"
                             : name + " " + body_of(*tag) + ";\n";
    if (const auto *packing = tag ? tag->getAttr<MaxFieldAlignmentAttr>() : nullptr)
        text = formatv("#pragma pack(push, {0})\n{1}#pragma pack(pop)\n", packing->getAlignment() / 8, text);
    return text;
}

/// It is a part of its own, since it matters most where the user's header stands in for the definition: with other
/// macros, `real` may be float there and double in the library.
std::optional<Interface::Part> HeaderTypes::size_check_of(const NamedDecl &declaration, const std::string &name) const {
    const QualType type = ast_.getTypeDeclType(cast<TypeDecl>(&declaration));
    const auto *alias = dyn_cast<TypedefNameDecl>(&declaration);
    if (fixed_enum(&declaration) || type->isIncompleteType() || type->isFunctionType() || type->isPointerType())
        return std::nullopt;
    if (alias && type->isRecordType() && !alias->getAnonDeclWithTypedefName()) return std::nullopt; // it has its own
    const long size = ast_.getTypeSizeInChars(type).getQuantity();
    if (size == 0) return std::nullopt;
    return Interface::Part{"the size of " + name, formatv("SPRAT_EXPECT_SIZE({0}, {1});\n", name, size)};
}

/// It names the user's header that has the definition, if a caller may be including that too.
Interface::Part HeaderTypes::part_for(const Decl &defined, const std::string &name, const std::string &text) const {
    const FileID file = sources_.getFileID(sources_.getExpansionLoc(defined.getLocation()));
    if (file == sources_.getMainFileID() || !is_plain_c(file)) return {name, text};
    return {name, text, include_name(file), bare_prototypes_.contains(file)};
}

/// As the header calls it, or for a fixed enum by its first constant.
std::string HeaderTypes::name_of(const NamedDecl &type) {
    const auto *tag = dyn_cast<TagDecl>(&type);
    if (const EnumDecl *fixed = fixed_enum(tag ? tag->getDefinition() : nullptr))
        return fixed->enumerators().empty() ? "" : fixed->enumerator_begin()->getNameAsString();
    return tag ? write_tag(*tag) : name_for(type.getName());
}

std::vector<Interface::Part> HeaderTypes::parts() {
    std::vector<Interface::Part> parts, checks;
    std::vector<std::pair<SourceLocation, Interface::Part>> definitions;
    while (!undefined_.empty()) {
        const NamedDecl &type = *undefined_.back();
        undefined_.pop_back();
        const auto *tag = dyn_cast<TagDecl>(&type);
        const std::string name = name_of(type);
        if (isa<RecordDecl>(type)) parts.push_back({name + ";", name + ";\n"});
        const Decl *defined = tag ? static_cast<const Decl *>(tag->getDefinition()) : &type;
        if (!defined) continue;
        const auto define = [&](const std::string &text) {
            definitions.emplace_back(end_of(*defined), part_for(*defined, name, text));
        };
        try {
            define(definition_of(type));
            if (const auto check = size_check_of(type, name)) checks.push_back(*check);
        } catch (const Unshared &) { // Pointers to it still work
            if (!tag) define(formatv("typedef struct sprat_{0} {0};\n", name));
        }
    }
    // C had each type complete before its first use, and a struct ends before any that it stands in.
    std::ranges::stable_sort(definitions, [this](const auto &a, const auto &b) {
        return sources_.isBeforeInTranslationUnit(a.first, b.first);
    });
    for (auto &[end, part] : definitions) parts.push_back(std::move(part));
    parts.insert(parts.end(), checks.begin(), checks.end());
    for (const std::string &header : llvm::reverse(system_headers_))
        parts.insert(parts.begin(), {header, "#include " + header + "\n"});
    return parts;
}

std::string HeaderTypes::include_name(FileID file) const {
    const OptionalFileEntryRef entry = sources_.getFileEntryRefForID(file);
    const OptionalFileEntryRef main = sources_.getFileEntryRefForID(sources_.getMainFileID());
    if (!entry || !main) return "";
    bool is_angled = false;
    const HeaderSearch &search = context_.sema.getPreprocessor().getHeaderSearchInfo();
    const std::string path = search.suggestPathToFileForDiagnostics(*entry, main->getName(), &is_angled);
    if (path.find_first_of("\"<>\n") != std::string::npos) return "";
    return is_angled ? "<" + path + ">" : "\"" + path + "\"";
}

/// If the declaration is the system's, notes the header through which the user's code came by it.
bool HeaderTypes::includes_system_header_for(const Decl &declaration) {
    SourceLocation at = sources_.getExpansionLoc(declaration.getLocation());
    if (at.isInvalid() || !sources_.isInSystemHeader(at)) return false;
    for (SourceLocation outer;
         (outer = sources_.getIncludeLoc(sources_.getFileID(at))).isValid() && sources_.isInSystemHeader(outer);)
        at = outer;
    const std::string header = include_name(sources_.getFileID(at));
    if (!header.empty() && header.find("sprat/") == std::string::npos) system_headers_.insert(header);
    return true;
}

/// Whether neither the file nor any of the user's that it includes uses SPRAT's words.
bool HeaderTypes::is_plain_c(FileID file) const {
    static const llvm::Regex own_words(
        "(^|[^[:alnum:]_])(kernel[[:space:]]+(map|reduce|task)[[:space:]]|stream[[:space:]]*<[^<])");
    const auto [known, is_new] = plain_files_.try_emplace(file, true);
    for (unsigned index = 1; is_new && known->second && index < sources_.local_sloc_entry_size(); ++index) {
        const SrcMgr::SLocEntry &entry = sources_.getLocalSLocEntry(index);
        if (!entry.isFile() || SrcMgr::isSystem(entry.getFile().getFileCharacteristic())) continue;
        const FileID inner = sources_.getFileID(SourceLocation::getFromRawEncoding(entry.getOffset()));
        FileID outer = inner;
        while (outer.isValid() && outer != file) outer = sources_.getFileID(sources_.getIncludeLoc(outer));
        if (outer == file && own_words.match(sources_.getBufferData(inner))) known->second = false;
    }
    return known->second;
}

} // namespace sprat::frontend
