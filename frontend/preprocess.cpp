#include "frontend/preprocess.h"

#include <llvm/ADT/ScopeExit.h>

namespace sprat::frontend {
namespace {

using namespace clang;

constexpr long most_tokens = 10'000'000;
constexpr long bytes_per_token = 16; // so that text which doubles by # or ## counts too
constexpr int most_nested_macros = 1000;

/// These two take effect as they are preprocessed, which here is long before the code around them is parsed.
void refuse_early_pragmas(const Sema &sema, Diagnostics &diagnostics) {
    if (const SourceLocation at = sema.getOptimizeOffPragmaLocation(); at.isValid())
        diagnostics.report(at, Diagnostic::RefusedPragma, {"optimize"});
    for (const auto *section : {&sema.PragmaClangBSSSection, &sema.PragmaClangDataSection, &sema.PragmaClangTextSection,
                                &sema.PragmaClangRodataSection, &sema.PragmaClangRelroSection})
        if (section->Valid) diagnostics.report(section->PragmaLocation, Diagnostic::RefusedPragma, {"section"});
}

/// Source starts with ASCII, which leaves zeros in a wider encoding.
bool is_wide(llvm::StringRef text) {
    return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") || text.take_front(2).contains('\0');
}

/// Watches the files that are read, and the work of expanding macros.
class Watcher final : public PPCallbacks {
public:
    /// Clang's preprocessor cannot be asked to stop within an expansion, so this is thrown through it. That may leak,
    /// and leaves it fit only to be destroyed.
    struct Stop {};

    Watcher(SourceManager &sources, Diagnostics &diagnostics) : sources_(sources), diagnostics_(diagnostics) {}

    /// Drops a byte order mark, which Clang would count in the columns of the first line.
    void open(FileEntryRef file) {
        if (file.isNamedPipe() || sources_.isFileOverridden(file)) return;
        const auto contents = sources_.getFileManager().getBufferForFile(file);
        if (!contents) return;
        llvm::StringRef text = (*contents)->getBuffer();
        const bool is_refused = is_wide(text);
        if (!is_refused && !text.consume_front("\xef\xbb\xbf")) return;
        sources_.overrideFileContents(file,
                                      llvm::MemoryBuffer::getMemBufferCopy(is_refused ? "" : text, file.getName()));
        if (!is_refused) return;
        const FileID id = sources_.getOrCreateFileID(file, SrcMgr::C_User);
        diagnostics_.report(sources_.getLocForStartOfFile(id), Diagnostic::Encoding);
        has_refused = true;
    }

    void count(const Token &token) {
        if (!is_active) return;
        tokens_ += 1 + (token.isAnnotation() ? 0 : token.getLength() / bytes_per_token);
        if (tokens_ <= most_tokens) return;
        diagnostics_.report(sources_.getExpansionLoc(token.getLocation()), Diagnostic::SourceLimit,
                            {"this file", std::to_string(most_tokens) + " tokens, with its macros expanded"});
        throw Stop{};
    }

    void MacroExpands(const Token &name, const MacroDefinition &, SourceRange, const MacroArgs *) override {
        count(name);
    }

    void InclusionDirective(SourceLocation, const Token &, llvm::StringRef, bool, CharSourceRange,
                            OptionalFileEntryRef file, llvm::StringRef, llvm::StringRef, const Module *, bool,
                            SrcMgr::CharacteristicKind kind) override {
        if (file && kind == SrcMgr::C_User) open(*file);
    }

    bool is_active = true, has_refused = false;

private:
    SourceManager &sources_;
    Diagnostics &diagnostics_;
    long tokens_ = 0;
};

} // namespace

std::optional<std::vector<Token>> preprocess(Sema &sema, Diagnostics &diagnostics) {
    Preprocessor &preprocessor = sema.getPreprocessor();
    SourceManager &sources = sema.getSourceManager();
    auto owned = std::make_unique<Watcher>(sources, diagnostics);
    Watcher &watcher = *owned;
    preprocessor.addPPCallbacks(std::move(owned));
    preprocessor.setPreprocessToken(true);
    preprocessor.setTokenWatcher([&](const Token &token) { watcher.count(token); });
    const auto stop_watching = llvm::make_scope_exit([&] { watcher.is_active = false; });

    if (const OptionalFileEntryRef file = sources.getFileEntryRefForID(sources.getMainFileID())) watcher.open(*file);
    preprocessor.setPredefines("#include <sprat/host_prelude.h>\n" + preprocessor.getPredefines());
    preprocessor.EnterMainSourceFile();
    std::vector<Token> tokens;
    try {
        do {
            preprocessor.Lex(tokens.emplace_back());
            refuse_early_pragmas(sema, diagnostics);
        } while (tokens.back().isNot(tok::eof));
    } catch (const Watcher::Stop &) {
        return std::nullopt;
    }
    if (watcher.has_refused || sema.getDiagnostics().hasFatalErrorOccurred()) return std::nullopt;
    return tokens;
}

} // namespace sprat::frontend
