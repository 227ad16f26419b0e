#include "ir/passes/hold_pushes.h"

#include "ir/walk.h"

#include <algorithm>

namespace sprat::ir {
namespace {

void hold(Block &block, const Expr &value, const Expr &pushed) {
    Block result;
    for (Statement &statement : block) {
        for (Block *inner : blocks_of(statement)) hold(*inner, value, pushed);
        if (const auto *push = statement.as<Push>()) {
            result.push_back({Assign{value, push->value}, statement.location});
            result.push_back({Assign{pushed, boolean(true)}, statement.location});
        } else {
            result.push_back(std::move(statement));
        }
    }
    block = std::move(result);
}

} // namespace

void hold_pushes(Kernel &kernel) {
    Parameter &stream = *std::ranges::find(kernel.parameters, Mode::Append, &Parameter::mode);
    stream.variable = kernel.add_variable(stream.name, stream.element.value());
    stream.pushed = kernel.add_variable(stream.name + "_pushed", Scalar::Bool);
    hold(kernel.body, kernel.read(*stream.variable), kernel.read(*stream.pushed));
}

} // namespace sprat::ir
