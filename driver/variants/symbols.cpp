#include "driver/variants/symbols.h"

#include <llvm/Object/Archive.h>
#include <llvm/Object/ELFObjectFile.h>

namespace sprat::driver {
namespace {

using namespace llvm::object;
using llvm::expectedToOptional;

bool is_offered(const SymbolRef &symbol) {
    const std::uint32_t flags = expectedToOptional(symbol.getFlags()).value_or(0);
    return (flags & SymbolRef::SF_Global) && !(flags & SymbolRef::SF_Undefined);
}

std::string name_of(const SymbolRef &symbol) { return expectedToOptional(symbol.getName()).value_or("").str(); }

std::string soname_of(const ELFFile<ELF64LE> &file) {
    for (const auto &section : expectedToOptional(file.sections()).value_or(ELF64LE::ShdrRange())) {
        if (section.sh_type != llvm::ELF::SHT_DYNAMIC) continue;
        const llvm::StringRef names = expectedToOptional(file.getLinkAsStrtab(section)).value_or("");
        for (const auto &entry : expectedToOptional(file.dynamicEntries()).value_or(ELF64LE::DynRange()))
            if (entry.getTag() == llvm::ELF::DT_SONAME) return names.substr(entry.getVal()).split('\0').first.str();
    }
    return "";
}

} // namespace

std::set<std::string> symbols_defined_in(const std::filesystem::path &file) {
    std::set<std::string> names;
    const auto binary = expectedToOptional(createBinary(file.string()));
    if (!binary) return names;
    if (const auto *archive = llvm::dyn_cast<Archive>(binary->getBinary()))
        for (const Archive::Symbol &symbol : archive->symbols()) names.insert(symbol.getName().str());
    if (const auto *object = llvm::dyn_cast<ObjectFile>(binary->getBinary()))
        for (const SymbolRef &symbol : object->symbols())
            if (is_offered(symbol)) names.insert(name_of(symbol));
    return names;
}

SharedLibrary read_shared_library(const std::filesystem::path &file) {
    const auto binary = expectedToOptional(createBinary(file.string()));
    const auto *object = binary ? llvm::dyn_cast<ELF64LEObjectFile>(binary->getBinary()) : nullptr;
    if (!object) return {};
    SharedLibrary library{soname_of(object->getELFFile())};
    for (const ELFSymbolRef &symbol : object->getDynamicSymbolIterators())
        if (is_offered(symbol) && symbol.getELFType() == llvm::ELF::STT_FUNC) library.functions.insert(name_of(symbol));
    return library;
}

} // namespace sprat::driver
