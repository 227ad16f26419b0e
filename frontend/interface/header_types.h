// Writes C's types so that C and C++ compilers both accept them, and gathers the definitions that they need.
#pragma once

#include "frontend/context.h"
#include "frontend/interface/interface.h"

namespace sprat::frontend {

class HeaderTypes {
public:
    explicit HeaderTypes(Context &context);

    /// `name`, declared to have `type`. It may be empty, or a declarator.
    std::string declare(clang::QualType type, const std::string &name);
    /// A prototype, or a comment that says why there can be none.
    std::string declare(const clang::FunctionDecl &function, const std::string &symbol);
    /// For a comment. A caller needs the type all the same, to fill a stream with it.
    std::string element_name(clang::QualType element);
    /// `name`, unless C++ has it for a keyword.
    std::string name_for(llvm::StringRef name);

    /// All that the declarations so far rest on.
    std::vector<Interface::Part> parts();

private:
    /// Thrown for a type that the two languages do not share.
    struct Unshared {
        std::string what;
    };

    void note_prototypes(const clang::FunctionDecl &function);

    void require_shared(clang::QualType given);
    std::string write(clang::QualType type, const std::string &declarator);
    std::string write_pointer(clang::QualType target, clang::Qualifiers own, const std::string &declarator);
    std::string write_parameters(const clang::FunctionType &type, llvm::ArrayRef<clang::ParmVarDecl *> named);
    std::string write_tag(const clang::TagDecl &declared);
    std::string body_of(const clang::TagDecl &tag);
    std::string definition_of(const clang::NamedDecl &type);
    std::string attributes_of(const clang::Decl &declaration) const;

    void need(const clang::NamedDecl &type);
    bool includes_system_header_for(const clang::Decl &declaration);
    std::string name_of(const clang::NamedDecl &type);
    Interface::Part part_for(const clang::Decl &defined, const std::string &name, const std::string &text) const;
    std::optional<Interface::Part> size_check_of(const clang::NamedDecl &declaration, const std::string &name) const;
    bool is_plain_c(clang::FileID file) const;
    std::string include_name(clang::FileID file) const;

    Context &context_;
    clang::ASTContext &ast_;
    const clang::SourceManager &sources_;
    clang::IdentifierTable cpp_words_;
    std::set<std::string> system_headers_;
    std::set<clang::FileID> bare_prototypes_; ///< Files that declare an exported function, with no thought for C++
    std::set<const clang::RecordDecl *> shared_;
    std::set<const clang::NamedDecl *> needed_;
    std::vector<const clang::NamedDecl *> undefined_; ///< Those of them that `parts` has yet to write
    const clang::NamedDecl *defining_ = nullptr;
    mutable std::map<clang::FileID, bool> plain_files_;
};

} // namespace sprat::frontend
