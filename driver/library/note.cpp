#include "driver/library/note.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/JSON.h>

namespace sprat::frontend {

namespace json = llvm::json;

json::Value toJSON(const Interface::Part &part) {
    return json::Object{{"name", json::fixUTF8(part.name)},
                        {"text", json::fixUTF8(part.text)},
                        {"header", json::fixUTF8(part.header)},
                        {"needs_c_linkage", part.needs_c_linkage}};
}

bool fromJSON(const json::Value &value, Interface::Part &part, json::Path path) {
    json::ObjectMapper object(value, path);
    return object && object.map("name", part.name) && object.map("text", part.text) &&
           object.map("header", part.header) && object.mapOptional("needs_c_linkage", part.needs_c_linkage);
}

json::Value toJSON(const Interface::Export &item) {
    return json::Object{{"name", item.name},
                        {"symbol", json::fixUTF8(item.symbol)},
                        {"declaration", json::fixUTF8(item.declaration)},
                        {"description", item.description}};
}

bool fromJSON(const json::Value &value, Interface::Export &item, json::Path path) {
    json::ObjectMapper object(value, path);
    return object && object.map("name", item.name) && object.map("symbol", item.symbol) &&
           object.map("declaration", item.declaration) && object.map("description", item.description);
}

json::Value toJSON(const Interface::Variant &variant) {
    json::Object sizes;
    for (const auto &[type, size] : variant.sizes) sizes[type] = size;
    return json::Object{{"name", variant.name},
                        {"kernel", variant.kernel},
                        {"parameters", json::fixUTF8(variant.parameters)},
                        {"declaration", json::fixUTF8(variant.declaration)},
                        {"file", json::fixUTF8(variant.file)},
                        {"line", variant.line},
                        {"is_cuda", variant.is_cuda},
                        {"sizes", std::move(sizes)}};
}

bool fromJSON(const json::Value &value, Interface::Variant &variant, json::Path path) {
    json::ObjectMapper object(value, path);
    return object && object.map("name", variant.name) && object.map("kernel", variant.kernel) &&
           object.map("parameters", variant.parameters) && object.map("declaration", variant.declaration) &&
           object.map("file", variant.file) && object.map("line", variant.line) &&
           object.map("is_cuda", variant.is_cuda) && object.map("sizes", variant.sizes);
}

} // namespace sprat::frontend

namespace sprat::driver {
namespace {

namespace json = llvm::json;

constexpr llvm::StringLiteral section_name = ".sprat.interface";
constexpr int note_version = 1;

/// A guard has to pass all the arguments on, and to return.
bool can_be_guarded(const llvm::Function &function) {
    return !function.isDeclaration() && !function.isVarArg() &&
           !function.hasFnAttribute(llvm::Attribute::ReturnsTwice) &&
           !function.hasFnAttribute(llvm::Attribute::Naked) && function.getCallingConv() == llvm::CallingConv::C;
}

/// Only the attributes that decide where arguments go. What the optimiser found of a body is not true of its guard.
llvm::AttributeList calling_attributes(const llvm::Function &function) {
    using llvm::Attribute;
    llvm::LLVMContext &context = function.getContext();
    const auto kept = [&](llvm::AttributeSet all) {
        llvm::AttrBuilder some(context);
        for (const auto kind :
             {Attribute::ByVal, Attribute::StructRet, Attribute::SExt, Attribute::ZExt, Attribute::InReg})
            if (all.hasAttribute(kind)) some.addAttribute(all.getAttribute(kind));
        if (all.hasAttribute(Attribute::ByVal)) some.addAlignmentAttr(all.getAlignment());
        return llvm::AttributeSet::get(context, some);
    };
    const llvm::AttributeList all = function.getAttributes();
    std::vector<llvm::AttributeSet> parameters;
    for (const llvm::Argument &argument : function.args())
        parameters.push_back(kept(all.getParamAttrs(argument.getArgNo())));
    llvm::AttrBuilder own(context);
    for (const char *name : {"target-cpu", "target-features", "min-legal-vector-width"})
        if (all.hasFnAttr(name)) own.addAttribute(all.getFnAttr(name));
    return llvm::AttributeList::get(context, llvm::AttributeSet::get(context, own), kept(all.getRetAttrs()),
                                    parameters);
}

std::string prototypes_of(const frontend::Unit &unit) {
    llvm::Module prototypes("", *unit.context);
    prototypes.setTargetTriple(unit.host->getTargetTriple());
    prototypes.setDataLayout(unit.host->getDataLayout());
    for (const frontend::Interface::Export &exported : unit.interface.functions)
        if (const llvm::Function *function = unit.host->getFunction(exported.symbol);
            function && can_be_guarded(*function))
            prototypes.getOrInsertFunction(exported.symbol, function->getFunctionType(), calling_attributes(*function));
    std::string text;
    llvm::raw_string_ostream(text) << prototypes;
    return text;
}

/// It is weak, since kernels of one name and different signatures may be linked into one program.
void define_general_form(llvm::Module &module, const frontend::Interface::Export &kernel) {
    llvm::IRBuilder<> build(module.getContext());
    llvm::Type *status = build.getInt32Ty(), *pointer = build.getPtrTy();
    auto *function =
        llvm::Function::Create(llvm::FunctionType::get(status, {pointer}, false), llvm::GlobalValue::WeakAnyLinkage,
                               frontend::call_symbol(kernel.name), module);
    function->setSection(".text." + function->getName().str());
    function->setUWTableKind(llvm::UWTableKind::Default);
    build.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", function));
    llvm::Value *description = module.getOrInsertGlobal(kernel.symbol, build.getInt8Ty());
    build.CreateRet(build.CreateCall(module.getOrInsertFunction("sprat_call_for_caller", status, pointer, pointer),
                                     {description, function->getArg(0)}));
}

bool is_note(const llvm::object::SectionRef &section) {
    return llvm::expectedToOptional(section.getName()) == section_name;
}

bool parse_note(llvm::StringRef text, frontend::Interface &interface, std::string &prototypes) {
    const std::optional<json::Value> value = llvm::expectedToOptional(json::parse(text));
    if (!value) return false;
    json::Path::Root root;
    json::ObjectMapper fields(*value, root);
    int version = 0;
    return fields && fields.map("version", version) && version == note_version &&
           fields.map("parts", interface.parts) && fields.map("kernels", interface.kernels) &&
           fields.map("functions", interface.functions) && fields.mapOptional("variants", interface.variants) &&
           fields.map("prototypes", prototypes);
}

} // namespace

void add_interface(frontend::Unit &unit) {
    const auto &[parts, kernels, functions, variants] = unit.interface;
    for (const frontend::Interface::Export &kernel : kernels) define_general_form(*unit.host, kernel);
    std::string text;
    llvm::raw_string_ostream(text) << json::Value(json::Object{{"version", note_version},
                                                               {"parts", parts},
                                                               {"kernels", kernels},
                                                               {"functions", functions},
                                                               {"variants", variants},
                                                               {"prototypes", prototypes_of(unit)}});
    llvm::Constant *bytes = llvm::ConstantDataArray::getString(*unit.context, text);
    auto *note = llvm::cast<llvm::GlobalVariable>(unit.host->getOrInsertGlobal("sprat.interface", bytes->getType()));
    note->setInitializer(bytes);
    note->setConstant(true);
    note->setLinkage(llvm::GlobalValue::PrivateLinkage);
    note->setSection(section_name);
    note->setMetadata(llvm::LLVMContext::MD_exclude, llvm::MDNode::get(*unit.context, {}));
}

bool Notes::are_in(const std::filesystem::path &archive) {
    const auto file = llvm::expectedToOptional(llvm::object::createBinary(archive.string()));
    if (!file) return false;
    bool found = false;
    llvm::Error damage = llvm::Error::success();
    for (const auto &child : llvm::cast<llvm::object::Archive>(file->getBinary())->children(damage)) {
        const auto member = llvm::expectedToOptional(child.getAsBinary());
        if (const auto *object = member ? llvm::dyn_cast<llvm::object::ObjectFile>(member->get()) : nullptr)
            found = found || llvm::any_of(object->sections(), is_note);
    }
    llvm::consumeError(std::move(damage)); // the linker tells of it
    return found;
}

bool Notes::add_from(const std::filesystem::path &object) {
    const auto file = llvm::expectedToOptional(llvm::object::ObjectFile::createObjectFile(object.string()));
    if (!file) return false;
    const std::size_t before = interfaces.size();
    for (const llvm::object::SectionRef &section : file->getBinary()->sections()) {
        if (!is_note(section)) continue;
        // `ld -r` puts the notes of several objects end to end.
        for (const llvm::StringRef text :
             llvm::split(llvm::expectedToOptional(section.getContents()).value_or("?"), '\0'))
            if (!text.empty() && !parse_note(text, interfaces.emplace_back(), prototypes.emplace_back()))
                throw std::runtime_error(fmt::format(
                    "'{}' is damaged, or is from another version of spratc; compile it again", object.string()));
    }
    return interfaces.size() > before;
}

} // namespace sprat::driver
