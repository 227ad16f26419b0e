// Turns a variant's declaration into C, which goes at the end of the unit, where a static function is known wherever
// it stands. For `variant(cpu) scale = by_hand when (by > 0) tune (4, 8)`, in the terms of rewrite.h:
//
//     static int run(const SpratContext *context, const void *const *next) {
//         const <0> a0 = *(const <0> *)*next++; const <1> a1 = ...; return <by_hand>(context, a0, a1); }
//     static int applies(const void *const *next) { const <0> x = ...; const <1> by = ...; return !!(by > 0); }
//     static const long tunes[] = {4, 8};
//     static SpratVariant variant = {&<scale>, "by_hand", ...};
//     and a constructor that passes that to sprat_add_variant.
#pragma once

#include "frontend/names.h"
#include "frontend/tokens.h"
#include "grammar/syntax.h"

namespace sprat::frontend {

class VariantRewriter {
public:
    using Tokens = Edits::Tokens;

    VariantRewriter(const Tokens &tokens, clang::Preprocessor &preprocessor, Names &names, Diagnostics &diagnostics)
        : tokens_(tokens), preprocessor_(preprocessor), names_(names), diagnostics_(diagnostics) {}

    /// `body_name` is the kernel's k'. `has_cuda` is asked only for a CUDA variant, which without it is left out.
    /// The result is nothing if there is a mistake, which is reported.
    std::optional<Tokens> rewrite(const grammar::Variant &variant, const grammar::KernelHead &kernel,
                                  clang::IdentifierInfo *body_name, const std::function<bool()> &has_cuda);

private:
    Tokens runner(bool is_cuda);
    std::optional<Tokens> condition();
    std::optional<Tokens> extent(const grammar::Call &call);
    Tokens record(bool is_cuda, bool is_built);
    Tokens take_argument(unsigned index, const Tokens &name);
    std::optional<grammar::Index> name_of(const grammar::Parameter &parameter) const;

    std::string own(std::string_view what) const;
    std::string text(grammar::Index index) const { return preprocessor_.getSpelling(tokens_[index]); }
    clang::SourceLocation here() const { return tokens_[variant_->function].getLocation(); }
    Tokens make(const std::string &words) const { return make_tokens(words, here(), preprocessor_); }
    Tokens quoted(std::string_view words) const;
    Tokens copy(grammar::Range range) const { return llvm::ArrayRef(tokens_).slice(range.begin, range.size()).vec(); }
    std::nullopt_t fail(grammar::Index token, Diagnostic diagnostic, const Arguments &arguments = {});

    const Tokens &tokens_;
    clang::Preprocessor &preprocessor_;
    Names &names_;
    Diagnostics &diagnostics_;
    const grammar::Variant *variant_ = nullptr;
    const grammar::KernelHead *kernel_ = nullptr;
    clang::IdentifierInfo *body_name_ = nullptr;
};

} // namespace sprat::frontend
