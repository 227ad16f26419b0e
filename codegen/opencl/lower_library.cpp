// A step of SPRAT's own build: prints the functions of an LLVM module as OpenCL C. See prelude/opencl/library.h.
// It knows only what Clang makes of that file, and fails on anything else.
// Usage: sprat-lower-library MODULE OUTPUT

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Support/SourceMgr.h>

#include <cmath>
#include <fstream>
#include <map>

namespace {

using namespace llvm;

[[noreturn]] void refuse(const Value &value) {
    std::string text;
    raw_string_ostream(text) << value;
    throw std::runtime_error("OpenCL C has no form here for " + text);
}

/// Integers are unsigned, until an operation says otherwise.
std::string type_of(const Value &value, bool is_signed = false) {
    const Type &type = *value.getType();
    if (type.isFloatingPointTy()) return type.isFloatTy() ? "float" : "double";
    if (type.isPointerTy()) return "constant uchar *";
    static const std::map<unsigned, std::string> names{{8, "char"}, {16, "short"}, {32, "int"}, {64, "long"}};
    if (type.isIntegerTy(1)) return "bool";
    if (!type.isIntegerTy() || !names.contains(type.getIntegerBitWidth())) refuse(value);
    return (is_signed ? "" : "u") + names.at(type.getIntegerBitWidth());
}

std::string table_name(const GlobalVariable &table) { return fmt::format("table_{}_u64", table.getGUID()); }

class FunctionPrinter {
public:
    explicit FunctionPrinter(const Function &function) : function_(function) {}

    std::string text() {
        constexpr std::size_t short_function = 24;
        std::vector<std::string> parameters;
        for (const Argument &argument : function_.args())
            parameters.push_back(type_of(argument) + " " + name(argument));
        for (const BasicBlock &block : function_) {
            if (&block != &function_.front()) body_ += name(block) + ":\n";
            for (const Instruction &instruction : block) write(instruction);
        }
        std::string declarations;
        for (const auto &[type, names] : variables_)
            declarations += fmt::format("    {} {};\n", type, fmt::join(names, ", "));
        return fmt::format("static inline {}{} {}({}) {{\n{}{}}}\n",
                           function_.getInstructionCount() <= short_function ? "__attribute__((always_inline)) " : "",
                           result_type(), function_.getName().str(), fmt::join(parameters, ", "), declarations, body_);
    }

private:
    std::string result_type() const {
        const StringRef ending = function_.getName().rsplit('_').second;
        return type_of(*PoisonValue::get(function_.getReturnType()), ending.starts_with("i"));
    }

    std::string name(const Value &value) {
        if (const auto *integer = dyn_cast<ConstantInt>(&value))
            return fmt::format("{}{}", integer->getZExtValue(), integer->getBitWidth() == 64 ? "UL" : "U");
        if (const auto *real = dyn_cast<ConstantFP>(&value)) return literal(*real);
        if (isa<UndefValue>(value)) return "0";
        if (const auto *table = dyn_cast<GlobalVariable>(&value)) return "(constant uchar *)" + table_name(*table);
        if (isa<Constant>(value)) refuse(value);
        return fmt::format("{}{}", isa<BasicBlock>(value) ? "b" : "v",
                           numbers_.try_emplace(&value, numbers_.size()).first->second);
    }

    static std::string literal(const ConstantFP &real) {
        const bool is_float = real.getType()->isFloatTy();
        const double value = is_float ? real.getValue().convertToFloat() : real.getValue().convertToDouble();
        if (std::isfinite(value)) return fmt::format("({:a}{})", value, is_float ? "f" : "");
        return fmt::format("as_{}({:#x}{})", type_of(real), real.getValue().bitcastToAPInt().getZExtValue(),
                           is_float ? "U" : "UL");
    }

    std::string as_signed(const Value &value) {
        return value.getType()->isIntegerTy(1) ? "-(int)" + name(value)
                                               : fmt::format("({}){}", type_of(value, true), name(value));
    }

    void write(const Instruction &instruction) {
        if (isa<PHINode>(instruction)) return define(instruction, "");
        if (isa<AssumeInst>(instruction)) return;
        if (const auto *exit = dyn_cast<ReturnInst>(&instruction)) {
            body_ += fmt::format("    return {};\n", name(*exit->getReturnValue()));
        } else if (const auto *branch = dyn_cast<BranchInst>(&instruction)) {
            const BasicBlock &from = *branch->getParent();
            if (branch->isConditional())
                body_ += fmt::format("    if ({}) {}\n", name(*branch->getCondition()),
                                     jump(from, *branch->getSuccessor(0)));
            body_ += fmt::format("    {}\n", jump(from, *branch->getSuccessor(branch->isConditional())));
        } else {
            define(instruction, value_of(instruction));
        }
    }

    void define(const Instruction &instruction, const std::string &value) {
        const bool is_pointer = instruction.getType()->isPointerTy();
        variables_[is_pointer ? "constant uchar" : type_of(instruction)].push_back((is_pointer ? "*" : "") +
                                                                                   name(instruction));
        if (!value.empty()) body_ += fmt::format("    {} = {};\n", name(instruction), value);
    }

    /// A block's phis all take their values at once.
    std::string jump(const BasicBlock &from, const BasicBlock &to) {
        std::string reads, writes;
        for (const PHINode &phi : to.phis()) {
            reads +=
                fmt::format("{} next_{} = {}; ", type_of(phi), name(phi), name(*phi.getIncomingValueForBlock(&from)));
            writes += fmt::format("{0} = next_{0}; ", name(phi));
        }
        return reads.empty() ? "goto " + name(to) + ";" : fmt::format("{{ {}{}goto {}; }}", reads, writes, name(to));
    }

    std::string value_of(const Instruction &instruction) {
        const auto x = [&](unsigned index) { return name(*instruction.getOperand(index)); };
        if (const auto *binary = dyn_cast<BinaryOperator>(&instruction)) return value_of(*binary);
        if (const auto *comparison = dyn_cast<CmpInst>(&instruction)) return value_of(*comparison);
        if (const auto *conversion = dyn_cast<CastInst>(&instruction)) return value_of(*conversion);
        if (const auto *call = dyn_cast<CallInst>(&instruction)) return value_of(*call);
        if (const auto *address = dyn_cast<GEPOperator>(&instruction)) return value_of(*address);
        switch (instruction.getOpcode()) {
        case Instruction::FNeg: return "-" + x(0);
        case Instruction::Select: return fmt::format("{} ? {} : {}", x(0), x(1), x(2));
        case Instruction::Load: return fmt::format("*(constant {} *){}", type_of(instruction), x(0));
        default: refuse(instruction);
        }
    }

    std::string value_of(const BinaryOperator &binary) {
        const Value &left = *binary.getOperand(0), &right = *binary.getOperand(1);
        const StringRef operation = binary.getOpcodeName();
        if (operation == "frem") return fmt::format("fmod({}, {})", name(left), name(right));
        const char *sign = StringSwitch<const char *>(operation)
                               .EndsWith("add", "+")
                               .EndsWith("sub", "-")
                               .EndsWith("mul", "*")
                               .EndsWith("div", "/")
                               .EndsWith("rem", "%")
                               .EndsWith("shr", ">>")
                               .Case("shl", "<<")
                               .Case("and", "&")
                               .Case("or", "|")
                               .Case("xor", "^")
                               .Default(nullptr);
        if (!sign || (binary.getType()->isIntegerTy(1) && !binary.isBitwiseLogicOp())) refuse(binary);
        if (operation == "sdiv" || operation == "srem" || operation == "ashr")
            return fmt::format("{} {} {}", as_signed(left), sign, as_signed(right));
        const bool is_promoted = binary.getType()->isIntegerTy(16); // to an int, whose product might overflow
        return fmt::format("{}{} {} {}", is_promoted ? "(uint)" : "", name(left), sign, name(right));
    }

    std::string value_of(const CmpInst &comparison) {
        const auto side = [&](unsigned index) {
            const Value &value = *comparison.getOperand(index);
            return comparison.isSigned() ? as_signed(value) : name(value);
        };
        const bool is_unordered = comparison.isFPPredicate() && CmpInst::isUnordered(comparison.getPredicate());
        const StringRef test =
            CmpInst::getPredicateName(is_unordered ? comparison.getInversePredicate() : comparison.getPredicate());
        const char *form = StringSwitch<const char *>(test)
                               .Case("one", "{0} < {1} || {0} > {1}")
                               .Case("ord", "{0} == {0} && {1} == {1}")
                               .EndsWith("eq", "{} == {}")
                               .Case("ne", "{} != {}")
                               .EndsWith("gt", "{} > {}")
                               .EndsWith("ge", "{} >= {}")
                               .EndsWith("lt", "{} < {}")
                               .EndsWith("le", "{} <= {}")
                               .Default(nullptr);
        if (!form) refuse(comparison);
        const std::string text = fmt::format(fmt::runtime(form), side(0), side(1));
        return is_unordered ? "!(" + text + ")" : text;
    }

    std::string value_of(const CastInst &conversion) {
        const Value &value = *conversion.getOperand(0);
        switch (conversion.getOpcode()) {
        case Instruction::BitCast: return fmt::format("as_{}({})", type_of(conversion), name(value));
        case Instruction::Trunc: return name(value) + (conversion.getType()->isIntegerTy(1) ? " & 1" : "");
        case Instruction::SExt:
        case Instruction::SIToFP: return as_signed(value);
        case Instruction::FPToSI: return fmt::format("({}){}", type_of(conversion, true), name(value));
        default: return name(value);
        }
    }

    std::string value_of(const CallInst &call) {
        std::vector<std::string> x, x_signed;
        for (const Use &argument : call.args()) {
            x.push_back(fmt::format("({}){}", type_of(*argument), name(*argument)));
            x_signed.push_back(as_signed(*argument));
        }
        const StringRef callee = call.getCalledFunction()->getName();
        switch (call.getIntrinsicID()) {
        case Intrinsic::smax:
        case Intrinsic::smin: return fmt::format("{}({})", callee.substr(6, 3).str(), fmt::join(x_signed, ", "));
        case Intrinsic::umax:
        case Intrinsic::umin: return fmt::format("{}({})", callee.substr(6, 3).str(), fmt::join(x, ", "));
        case Intrinsic::abs: return fmt::format("abs({})", x_signed[0]);
        case Intrinsic::ctpop: return fmt::format("popcount({})", x[0]);
        case Intrinsic::ctlz: return fmt::format("clz({})", x[0]);
        case Intrinsic::cttz: return fmt::format("popcount(~{0} & ({0} - 1))", x[0]);
        case Intrinsic::usub_sat: return fmt::format("sub_sat({}, {})", x[0], x[1]);
        case Intrinsic::fshl:
            if (call.getType()->getIntegerBitWidth() < 32) refuse(call);           // C would promote its operands
            return fmt::format("{0} << {2} | {1} >> 1 >> ~{2}", x[0], x[1], x[2]); // counts wrap
        case Intrinsic::is_fpclass: return class_test(call);
        case Intrinsic::fma:
        case Intrinsic::fabs:
        case Intrinsic::copysign:
        case Intrinsic::sqrt:
        case Intrinsic::floor:
        case Intrinsic::ceil:
        case Intrinsic::trunc:
        case Intrinsic::rint:
        case Intrinsic::round:
            return fmt::format("{}({})", callee.substr(5).split('.').first.str(), fmt::join(x, ", "));
        default:
            if (callee != "mul_hi") refuse(call);
            return fmt::format("mul_hi({})", fmt::join(x, ", "));
        }
    }

    std::string class_test(const CallInst &call) {
        const auto wanted = static_cast<FPClassTest>(cast<ConstantInt>(call.getArgOperand(1))->getZExtValue());
        const std::array<std::pair<FPClassTest, const char *>, 4> kinds{
            {{fcInf, "isinf({0})"},
             {fcNormal, "isnormal({0})"},
             {fcSubnormal, "{0} != 0 && isfinite({0}) && !isnormal({0})"},
             {fcZero, "{0} == 0"}}};
        std::vector<std::string> tests;
        if (wanted & fcNan) tests.emplace_back("isnan({0})");
        for (const auto &[kind, test] : kinds) {
            const FPClassTest signs = wanted & kind;
            if (signs)
                tests.push_back(fmt::format("({}{})", test,
                                            signs == kind        ? ""
                                            : signs & fcNegative ? " && signbit({0})"
                                                                 : " && !signbit({0})"));
        }
        return fmt::format(fmt::runtime(fmt::to_string(fmt::join(tests, " || "))), name(*call.getArgOperand(0)));
    }

    std::string value_of(const GEPOperator &address) {
        MapVector<Value *, APInt> scaled;
        APInt fixed(64, 0);
        if (!address.collectOffset(function_.getParent()->getDataLayout(), 64, scaled, fixed)) refuse(address);
        std::string text = fmt::format("{} + {}", name(*address.getPointerOperand()), fixed.getSExtValue());
        for (const auto &[index, scale] : scaled)
            text += fmt::format(" + {} * {}L", as_signed(*index), scale.getSExtValue());
        return text;
    }

    const Function &function_;
    std::map<const Value *, std::size_t> numbers_;
    std::map<std::string, std::vector<std::string>> variables_; ///< by type
    std::string body_;
};

std::string table_text(const GlobalVariable &table) {
    const auto *words = dyn_cast<ConstantDataArray>(table.getInitializer());
    if (!words || !words->getElementType()->isIntegerTy(64)) refuse(table);
    std::vector<std::uint64_t> values;
    values.reserve(words->getNumElements());
    for (unsigned i = 0; i < words->getNumElements(); ++i) values.push_back(words->getElementAsInteger(i));
    return fmt::format("constant ulong {}[] = {{{:#x}UL}};\n", table_name(table), fmt::join(values, "UL, "));
}

} // namespace

/// Each definition follows a line that names it.
int main(int count, char **arguments) try {
    LLVMContext context;
    SMDiagnostic problem;
    const std::unique_ptr<Module> module = count == 3 ? parseIRFile(arguments[1], problem, context) : nullptr;
    if (!module) throw std::runtime_error("cannot read the module: " + problem.getMessage().str());
    std::string text;
    for (const GlobalVariable &table : module->globals())
        text += fmt::format("// {}\n{}", table_name(table), table_text(table));
    for (const Function &function : *module)
        if (!function.isDeclaration())
            text += fmt::format("// {}\n{}", function.getName().str(), FunctionPrinter(function).text());
    return (std::ofstream(arguments[2]) << text).flush() ? 0 : 1;
} catch (const std::exception &error) {
    errs() << "sprat-lower-library: " << error.what() << "\n";
    return 1;
}
