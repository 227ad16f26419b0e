#include "driver/library/guards.h"

#include "codegen/targets/llvm_backend.h"
#include "driver/scratch.h"

#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/ObjCopy/ConfigManager.h>
#include <llvm/ObjCopy/ObjCopy.h>
#include <llvm/Object/Binary.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/TargetParser/Host.h>

namespace sprat::driver {
namespace {

using namespace llvm;

std::string body_name(StringRef function) { return function.str() + ".body"; }

Function *define(Module &module, FunctionType *type, GlobalValue::LinkageTypes linkage, const Twine &name,
                 IRBuilder<> &build) {
    Function *function = Function::Create(type, linkage, name, module);
    function->setUWTableKind(UWTableKind::Default);
    build.SetInsertPoint(BasicBlock::Create(module.getContext(), "", function));
    return function;
}

/// `void thunk(Frame *frame) { frame->result = body(frame->arguments...); }`
Function *define_thunk(Module &module, const Function &prototype, StructType *frame) {
    IRBuilder<> build(module.getContext());
    Function *thunk = define(module, FunctionType::get(build.getVoidTy(), {build.getPtrTy()}, false),
                             GlobalValue::InternalLinkage, prototype.getName() + ".thunk", build);
    thunk->addFnAttrs(AttrBuilder(module.getContext(), prototype.getAttributes().getFnAttrs()));
    const auto slot = [&](unsigned index) { return build.CreateStructGEP(frame, thunk->getArg(0), index); };
    std::vector<Value *> arguments;
    for (const Argument &argument : prototype.args())
        arguments.push_back(build.CreateLoad(argument.getType(), slot(argument.getArgNo())));
    FunctionCallee body = module.getOrInsertFunction(body_name(prototype.getName()), prototype.getFunctionType(),
                                                     prototype.getAttributes());
    cast<Function>(body.getCallee())->setVisibility(GlobalValue::HiddenVisibility);
    CallInst *result = build.CreateCall(body, arguments);
    result->setAttributes(prototype.getAttributes());
    if (!result->getType()->isVoidTy()) build.CreateStore(result, slot(prototype.arg_size()));
    build.CreateRetVoid();
    return thunk;
}

void define_guard(Module &module, const Function &prototype) {
    IRBuilder<> build(module.getContext());
    Type *result = prototype.getReturnType();
    std::vector<Type *> slots(prototype.getFunctionType()->param_begin(), prototype.getFunctionType()->param_end());
    if (!result->isVoidTy()) slots.push_back(result);
    StructType *frame_type = StructType::get(module.getContext(), slots);
    Function *thunk = define_thunk(module, prototype, frame_type);

    Function *guard =
        define(module, prototype.getFunctionType(), GlobalValue::ExternalLinkage, prototype.getName(), build);
    guard->setAttributes(prototype.getAttributes());
    guard->setUWTableKind(UWTableKind::Default);
    Value *frame = build.CreateAlloca(frame_type);
    const auto slot = [&](unsigned index) { return build.CreateStructGEP(frame_type, frame, index); };
    build.CreateStore(Constant::getNullValue(frame_type), frame);
    for (Argument &argument : guard->args()) build.CreateStore(&argument, slot(argument.getArgNo()));
    Value *status = build.CreateCall(
        module.getOrInsertFunction("sprat_guard", build.getInt32Ty(), build.getPtrTy(), build.getPtrTy()),
        {thunk, frame});
    if (guard->hasStructRetAttr()) {
        Value *size = build.getInt64(module.getDataLayout().getTypeAllocSize(guard->getParamStructRetType(0)));
        build.CreateMemSet(guard->getArg(0), build.getInt8(0),
                           build.CreateSelect(build.CreateIsNull(status), build.getInt64(0), size), MaybeAlign());
    }
    result->isVoidTy() ? build.CreateRetVoid() : build.CreateRet(build.CreateLoad(result, slot(guard->arg_size())));
}

void throw_if(Error failure, const std::filesystem::path &object) {
    if (failure)
        throw std::runtime_error("cannot use '" + object.string() + "' in a library: " + toString(std::move(failure)));
}

} // namespace

Guards::Guards(const Notes &notes) {
    module_.setTargetTriple(sys::getDefaultTargetTriple());
    for (const std::string &text : notes.prototypes) {
        SMDiagnostic why_not;
        const std::unique_ptr<Module> prototypes = parseAssemblyString(text, why_not, context_);
        if (!prototypes)
            throw std::runtime_error("an object is damaged, or is from another version of spratc; compile it again");
        module_.setDataLayout(prototypes->getDataLayout());
        for (const Function &prototype : *prototypes) {
            if (module_.getFunction(prototype.getName())) continue; // one of the two is weak
            define_guard(module_, prototype);
            names_.push_back(prototype.getName().str());
        }
    }
}

void Guards::write_renamed(const std::filesystem::path &object, const std::filesystem::path &output) const {
    objcopy::ConfigManager how;
    std::vector<std::string> bodies;
    bodies.reserve(names_.size());
    for (const std::string &name : names_) how.Common.SymbolsToRename[name] = bodies.emplace_back(body_name(name));
    auto input = object::createBinary(object.string());
    throw_if(input.takeError(), object);
    std::string bytes;
    raw_string_ostream copy(bytes);
    throw_if(objcopy::executeObjcopyOnBinary(how, *input->getBinary(), copy), object);
    write_text(output, bytes);
}

void Guards::define_interface(const std::string &interface) {
    IRBuilder<> build(context_);
    define(module_, FunctionType::get(build.getPtrTy(), false), GlobalValue::ExternalLinkage, "spratInterface", build);
    build.CreateRet(build.CreateGlobalString(interface));
}

void Guards::write_object(const std::filesystem::path &output) {
    // Linking sprat.h's functions is what tells the runtime that callers go on after a failure.
    module_.appendModuleInlineAsm(".globl spratStatus");
    codegen::write_object(module_, true, output);
}

} // namespace sprat::driver
