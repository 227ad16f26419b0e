#include "frontend/interface/describe.h"

#include "frontend/interface/header_types.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/JSON.h>

namespace sprat::frontend {
namespace {

using namespace clang;
using llvm::formatv;
using llvm::json::Array;
using llvm::json::Object;

/// Types as docs/libraries.md describes them for spratInterface.
class TypeDescriber {
public:
    explicit TypeDescriber(Context &context) : context_(context), ast_(context.ast) {}

    Object describe(QualType type) {
        if (++described_ > most_described) return other(type);
        if (type->isVoidType()) return Object{{"kind", "void"}, {"size", 0}};
        if (const QualType element = context_.types.element_of(type); !element.isNull())
            return Object{{"kind", "stream"}, {"element", describe(element)}};
        if (type->isPointerType()) {
            const QualType target = type->getPointeeType();
            return Object{{"kind", "pointer"}, {"const", target.isConstant(ast_)}, {"target", describe(target)}};
        }
        if (const ConstantArrayType *array = ast_.getAsConstantArrayType(type))
            return Object{
                {"kind", "array"}, {"count", array->getSExtSize()}, {"element", describe(array->getElementType())}};
        if (const VariableArrayType *array = ast_.getAsVariableArrayType(type))
            return Object{{"kind", "array"}, {"count", nullptr}, {"element", describe(array->getElementType())}};
        if (const RecordDecl *record = type->getAsRecordDecl()) return describe(*record, type);
        if (!context_.types.objection(type.getUnqualifiedType()).empty()) return other(type);
        const char *kind = type->isBooleanType()                      ? "bool"
                           : type->isFloatingType()                   ? "floating"
                           : type->isSignedIntegerOrEnumerationType() ? "signed"
                                                                      : "unsigned";
        Object number{{"kind", kind}, {"size", size_of(type)}};
        if (ast_.hasSameUnqualifiedType(type, ast_.CharTy)) number["char"] = true;
        return number;
    }

private:
    /// Structs of structs can hold exponentially many members.
    static constexpr long most_described = 10'000;

    Object describe(const RecordDecl &declared, QualType type) {
        const RecordDecl *record = declared.getDefinition();
        const auto is_odd = [](const FieldDecl *field) {
            return field->isBitField() || field->getType()->isIncompleteType();
        };
        if (!record || record->isUnion() || std::ranges::any_of(record->fields(), is_odd) ||
            !open_.insert(record).second)
            return other(type);
        Array fields;
        for (const FieldDecl *field : record->fields())
            fields.push_back(Object{{"name", field->getName().str()},
                                    {"offset", ast_.getFieldOffset(field) / 8},
                                    {"type", describe(field->getType())}});
        open_.erase(record);
        const TypedefNameDecl *alias = record->getTypedefNameForAnonDecl();
        return Object{{"kind", "struct"},
                      {"name", (alias ? alias->getName() : record->getName()).str()},
                      {"size", size_of(type)},
                      {"fields", std::move(fields)}};
    }

    Object other(QualType type) const {
        return Object{{"kind", "other"}, {"name", llvm::json::fixUTF8(context_.types.spelling(type))}};
    }
    long size_of(QualType type) const { return ast_.getTypeSizeInChars(type).getQuantity(); }

    Context &context_;
    ASTContext &ast_;
    std::set<const RecordDecl *> open_; ///< One may point to itself
    long described_ = 0;
};

std::string to_text(Object object) { return formatv("{0}", llvm::json::Value(std::move(object))); }

/// An inline function that takes the kernel's arguments one by one, and passes them to its general form.
std::string kernel_wrapper(Context &context, HeaderTypes &types, const Signature &signature, bool results_are_streams) {
    const ir::Kernel &kernel = signature.kernel;
    std::vector<std::string> parameters, operands;
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
        const ir::Parameter &parameter = kernel.parameters[index];
        const QualType element = signature.parameters[index].element;
        const std::string name =
            parameter.name.empty() ? formatv("sprat_{0}", index + 1).str() : types.name_for(parameter.name);
        if (parameter.mode == ir::Mode::Value) {
            parameters.push_back(types.declare(element, name));
            operands.push_back("{NULL, &" + name + "}");
        } else if (parameter.mode == ir::Mode::Reduce && !results_are_streams) {
            parameters.push_back(types.declare(context.ast.getPointerType(element), name));
            operands.push_back("{NULL, " + name + "}");
        } else {
            parameters.push_back(
                formatv("/* {0} {1} */ SpratStream {2}", spelling(parameter.mode), types.element_name(element), name));
            operands.push_back("{&" + name + ", NULL}");
        }
    }
    if (std::ranges::count(kernel.parameters, ir::Mode::Append, &ir::Parameter::mode) > 0) {
        parameters.emplace_back("long *sprat_count");
        operands.emplace_back("{NULL, sprat_count}");
    }
    const std::string head = "static inline SpratStatus " + types.name_for(kernel.name) + "(";
    return head + llvm::join(parameters, ",\n" + std::string(head.size(), ' ')) + ") {\n" +
           "    const SpratOperand sprat_operands[] = {" + llvm::join(operands, ", ") + "};\n" + "    return " +
           call_symbol(kernel.name) + "(sprat_operands);\n}\n";
}

Interface::Export export_kernel(Context &context, HeaderTypes &types, const Signature &signature) {
    const ir::Kernel &kernel = signature.kernel;
    std::string declaration = "SpratStatus " + call_symbol(kernel.name) + "(const SpratOperand *sprat_operands);\n" +
                              kernel_wrapper(context, types, signature, false);
    if (std::ranges::count(kernel.parameters, ir::Mode::Reduce, &ir::Parameter::mode) > 0)
        declaration +=
            "#ifdef __cplusplus\nextern \"C++\" {\n" + kernel_wrapper(context, types, signature, true) + "}\n#endif\n";
    Array parameters;
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index)
        parameters.push_back(Object{{"name", kernel.parameters[index].name},
                                    {"mode", std::string(spelling(kernel.parameters[index].mode))},
                                    {"type", TypeDescriber(context).describe(signature.parameters[index].element)}});
    return {kernel.name, kernel.symbol, declaration,
            to_text(Object{{"name", kernel.name}, {"parameters", std::move(parameters)}})};
}

Interface::Export export_function(Context &context, HeaderTypes &types, const FunctionDecl &function) {
    const std::string name = function.getName().str();
    const auto *label = function.getAttr<AsmLabelAttr>();
    const std::string symbol = label ? label->getLabel().str() : name;
    Array parameters;
    for (const ParmVarDecl *parameter : function.parameters())
        parameters.push_back(Object{{"name", parameter->getName().str()},
                                    {"type", TypeDescriber(context).describe(parameter->getType())}});
    Object description{{"name", name},
                       {"result", TypeDescriber(context).describe(function.getReturnType())},
                       {"variadic", function.isVariadic()},
                       {"parameters", std::move(parameters)}};
    if (label) description["symbol"] = llvm::json::fixUTF8(symbol);
    return {name, symbol, types.declare(function, symbol), to_text(std::move(description))};
}

/// Another file may not have this one's typedefs of numbers.
std::string portable_spelling(const Context &context, QualType type) {
    const QualType canonical = type.getCanonicalType().getUnqualifiedType();
    if (canonical->isBooleanType()) return "bool";
    return context.types.spelling(canonical->isBuiltinType() ? canonical : type.getUnqualifiedType());
}

Interface::Variant export_variant(Context &context, HeaderTypes &types, const Names::Variant &variant) {
    const FunctionDecl &function = *variant.function;
    std::vector<std::string> parameters;
    std::map<std::string, long> sizes;
    for (const ParmVarDecl *parameter : function.parameters()) {
        const QualType type = parameter->getType();
        parameters.push_back(portable_spelling(context, type));
        if (type->getAsTagDecl() && !type->isIncompleteType() && parameters.back() != "SpratArray")
            sizes[parameters.back()] = context.ast.getTypeSizeInChars(type).getQuantity();
    }
    const std::string name = function.getName().str();
    const PresumedLoc place = presumed(context.ast.getSourceManager(), variant.at);
    return {name,
            variant.kernel->getName().str(),
            llvm::join(parameters, ", "),
            function.isDefined() ? "" : types.declare(function, name),
            place.getFilename(),
            static_cast<int>(place.getLine()),
            variant.is_cuda,
            sizes};
}

bool is_exported(const FunctionDecl &function) {
    const SourceManager &sources = function.getASTContext().getSourceManager();
    return function.isExternallyVisible() && !function.isMain() && !sources.isInSystemHeader(function.getLocation()) &&
           (!function.isInlined() || function.isInlineDefinitionExternallyVisible()) &&
           !function.hasAttr<OverloadableAttr>() && !function.isMultiVersion() &&
           !(function.getVisibility() == HiddenVisibility && function.getLinkageAndVisibility().isVisibilityExplicit());
}

} // namespace

Interface describe_interface(Context &context, const std::vector<const Signature *> &kernels,
                             const std::vector<const FunctionDecl *> &functions) {
    Interface interface;
    HeaderTypes types(context);
    for (const Signature *signature : kernels)
        if (!signature->kernel.is_static) interface.kernels.push_back(export_kernel(context, types, *signature));
    std::set<const FunctionDecl *> variants;
    for (const Names::Variant &variant : context.names.variants()) {
        interface.variants.push_back(export_variant(context, types, variant));
        variants.insert(variant.function->getCanonicalDecl());
    }
    for (const FunctionDecl *function : functions)
        if (is_exported(*function) && !variants.contains(function->getCanonicalDecl()))
            interface.functions.push_back(export_function(context, types, *function));
    interface.parts = types.parts();
    return interface;
}

} // namespace sprat::frontend
