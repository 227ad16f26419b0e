// The front end from end to end: preprocess, rewrite SPRAT's constructs as C, parse that with Clang, and split the
// typed tree into host code and kernels.
#include "frontend/body/body.h"
#include "frontend/frontend.h"
#include "frontend/host/host.h"
#include "frontend/host/workers.h"
#include "frontend/interface/describe.h"
#include "frontend/nesting.h"
#include "frontend/preprocess.h"

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/Utils.h>
#include <clang/Lex/PreprocessorOptions.h>
#include <clang/Parse/Parser.h>
#include <clang/Sema/EnterExpressionEvaluationContext.h>
#include <llvm/Support/MD5.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/thread.h>

namespace sprat::frontend {
namespace {

using namespace clang;

/// Clang and the lowering both recurse over expressions. Only the pages that are touched cost anything.
constexpr unsigned parser_stack_bytes = 512U << 20;

std::string unit_hash(const std::vector<Token> &tokens, const Preprocessor &preprocessor, const Options &options) {
    llvm::MD5 hash;
    const auto add = [&](llvm::StringRef text) {
        hash.update(text);
        hash.update("\n");
    };
    llvm::SmallString<256> buffer(options.source);
    (void)llvm::sys::fs::make_absolute(buffer); // If it fails, the path as given will do
    add(buffer);
    for (std::size_t index = 0; index < options.flags.size(); ++index)
        if (index == 0 || options.flags[index - 1] != "-MF") add(options.flags[index]); // That is a temporary file
    for (const Token &token : tokens)
        add(token.isAnnotation() ? token.getName() : preprocessor.getSpelling(token, buffer));
    return llvm::utohexstr(hash.final().low(), true, 16);
}

/// Hands Clang's parser the rewritten tokens, and Clang's code generator the host code.
class Splitter {
public:
    Splitter(Context &context, Signatures &signatures)
        : context_(context), signatures_(signatures), host_(context, signatures) {
        context.names.describe = std::bind_front(&HostLowering::description_of, &host_);
    }

    /// Returns the program without its kernels.
    ir::Program parse(Parser &parser) {
        parser.Initialize();
        const EnterExpressionEvaluationContext evaluated(context_.sema,
                                                         Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
        Parser::DeclGroupPtrTy group;
        Sema::ModuleImportState imports{};
        for (bool at_end = parser.ParseFirstTopLevelDecl(group, imports); !at_end;
             at_end = parser.ParseTopLevelDecl(group, imports))
            if (group) std::ranges::for_each(group.get(), [this](Decl *declaration) { take(*declaration); });
        for (Decl *weak : context_.sema.WeakTopLevelDecls()) generate(*weak);
        return host_.take_calls();
    }

    /// The definitions of host functions.
    const std::vector<const FunctionDecl *> &functions() const { return functions_; }

private:
    void take(Decl &declaration) {
        context_.diagnostics.end_declaration(&declaration);
        if (signatures_.add(declaration) || context_.names.takes_gather(&declaration)) {
            context_.kernel_code.insert(&declaration);
            host_.check_names(declaration);
        } else {
            host_.lower(declaration);
            generate(declaration);
            if (const auto *function = dyn_cast<FunctionDecl>(&declaration);
                function && function->doesThisDeclarationHaveABody())
                functions_.push_back(function);
        }
    }

    void generate(Decl &declaration) { context_.sema.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(&declaration)); }

    Context &context_;
    Signatures &signatures_;
    HostLowering host_;
    std::vector<const FunctionDecl *> functions_;
};

class Translation final : public EmitLLVMOnlyAction {
public:
    Translation(const Options &options, Unit &unit)
        : EmitLLVMOnlyAction(unit.context.get()), options_(options), program_(unit.program),
          interface_(unit.interface) {}

private:
    void ExecuteAction() override {
        CompilerInstance &compiler = getCompilerInstance();
        compiler.createSema(TU_Complete, nullptr);
        Sema &sema = compiler.getSema();
        // The parser owns the handlers of pragmas such as pack, so it must exist before anything is preprocessed.
        Parser parser(compiler.getPreprocessor(), sema, false);
        split(sema, parser);
        if (compiler.getDiagnostics().getClient()->getNumErrors() == 0)
            sema.getASTConsumer().HandleTranslationUnit(sema.Context);
    }

    void split(Sema &sema, Parser &parser) {
        Preprocessor &preprocessor = sema.getPreprocessor();
        Diagnostics diagnostics(sema.getDiagnostics());
        Types types(sema);
        names_ = llvm::makeIntrusiveRefCnt<Names>(sema, types, diagnostics);
        sema.addExternalSource(names_.get());
        Context context{sema, sema.Context, diagnostics, types, *names_, decltype(Context::host_calls)()};

        const auto tokens = preprocess(sema, diagnostics);
        if (!tokens || !check_nesting(*tokens, diagnostics)) return;
        auto rewritten = rewrite(*tokens, preprocessor, body_names_, *names_, diagnostics, options_.has_cuda);
        if (!rewritten) return;
        tokens_ = std::move(rewritten->tokens);
        preprocessor.EnterTokenStream(tokens_, /*DisableMacroExpansion=*/true, /*IsReinject=*/true);

        Signatures signatures(context, std::move(rewritten->heads), unit_hash(*tokens, preprocessor, options_));
        Splitter splitter(context, signatures);
        program_ = splitter.parse(parser);
        context.has_c_errors = sema.getDiagnostics().hasUncompilableErrorOccurred();
        const std::vector<const Signature *> kernels = signatures.finish();
        for (const Signature *definition : kernels)
            if (definition->kernel.is_task)
                program_.tasks.push_back(definition->kernel);
            else if (auto kernel = lower_kernel(context, *definition))
                program_.kernels.push_back(std::move(*kernel));
        diagnostics.release(context.kernel_code);
        if (sema.getDiagnostics().getClient()->getNumErrors() == 0)
            interface_ = describe_interface(context, kernels, splitter.functions());
    }

    const Options &options_;
    ir::Program &program_;
    Interface &interface_;
    // Clang refers to these until the action ends.
    llvm::IntrusiveRefCntPtr<Names> names_;
    IdentifierTable body_names_;
    std::vector<Token> tokens_;
};

std::shared_ptr<CompilerInvocation> invocation_for(const Options &options) {
    // Installed in /usr, ours is the C library's folder too, which must stay behind Clang's own headers.
    const char *search = options.include_folder == "/usr/include" ? "-idirafter" : "-isystem";
    std::vector<const char *> arguments = {options.clang.c_str(), "-std=gnu17", "-ffp-contract=off",
                                           "-Qunused-arguments",  search,       options.include_folder.c_str()};
    for (const std::string &flag : options.flags) arguments.push_back(flag.c_str());
    arguments.insert(arguments.end(), {"-xc", "--", options.source.c_str()});

    CreateInvocationOptions how;
    how.Diags = CompilerInstance::createDiagnostics(new DiagnosticOptions);
    std::shared_ptr<CompilerInvocation> invocation = createInvocation(arguments, how);
    if (!invocation || how.Diags->hasErrorOccurred()) return nullptr;
    invocation->getPreprocessorOpts().DisablePragmaDebugCrash = true;
    invocation->getFrontendOpts().DisableFree = false;
    invocation->getCodeGenOpts().DisableFree = false;
    invocation->getCodeGenOpts().ClearASTBeforeBackend = false;
    run_pipelines_on_workers(invocation->getCodeGenOpts());
    return invocation;
}

std::optional<Unit> translate_here(const Options &options) {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    llvm::InitializeNativeTargetAsmParser();
    std::shared_ptr<CompilerInvocation> invocation = invocation_for(options);
    if (!invocation) return std::nullopt;

    Unit unit{{}, std::make_unique<llvm::LLVMContext>(), nullptr};
    Translation action(options, unit);
    CompilerInstance compiler;
    compiler.setInvocation(std::move(invocation));
    compiler.createDiagnostics();
    if (!compiler.ExecuteAction(action)) return std::nullopt;
    unit.host = action.takeModule();
    if (!unit.host) return std::nullopt;
    return unit;
}

} // namespace

std::optional<Unit> translate(const Options &options) {
    std::optional<Unit> unit;
    llvm::thread(std::optional(parser_stack_bytes), [&] { unit = translate_here(options); }).join();
    return unit;
}

} // namespace sprat::frontend
