#include "frontend/host/workers.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>

namespace sprat::frontend {
namespace {

using namespace llvm;

/// In a captured statement Clang overlooks a jump past a declaration, after which the variable would seem dead.
void drop_lifetimes(Function &loop) {
    for (Instruction &instruction : make_early_inc_range(instructions(loop)))
        if (instruction.isLifetimeStartOrEnd()) instruction.eraseFromParent();
}

void redirect(Function &loop) {
    drop_lifetimes(loop);
    Module &module = *loop.getParent();
    Function *start = Function::Create(loop.getFunctionType(), GlobalValue::InternalLinkage, "sprat.pipeline", module);
    start->setUWTableKind(UWTableKind::Default);
    loop.replaceAllUsesWith(start);
    IRBuilder<> build(BasicBlock::Create(module.getContext(), "", start));
    build.CreateCall(
        module.getOrInsertFunction("sprat_pipeline_run", build.getVoidTy(), build.getPtrTy(), build.getPtrTy()),
        {&loop, start->getArg(0)});
    build.CreateRetVoid();
}

struct ToWorkers : PassInfoMixin<ToWorkers> {
    static PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
        if (!module.getFunction("sprat_pipeline_describe")) return PreservedAnalyses::all();
        for (Function &function : module)
            if (function.getName().starts_with("__captured_stmt")) redirect(function);
        return PreservedAnalyses::none();
    }

    static bool isRequired() { return true; } // NOLINT(readability-identifier-naming): LLVM's name
};

} // namespace

void run_pipelines_on_workers(clang::CodeGenOptions &options) {
    options.PassBuilderCallbacks.emplace_back([](PassBuilder &builder) {
        builder.registerPipelineStartEPCallback(
            [](ModulePassManager &passes, OptimizationLevel) { passes.addPass(ToWorkers()); });
    });
}

} // namespace sprat::frontend
