// The text for scan, scatter and append parameters. Each has an object from prelude/irregular/.
#pragma once

#include "codegen/plan.h"
#include "codegen/text/form.h"

#include <functional>

namespace sprat::codegen {

/// Whether the body itself calls the parameter's object, which then has the parameter's name.
bool is_changed_by_calls(const ir::Parameter &parameter);

std::string object_type(const KernelPlan &plan, const Form &form, std::size_t parameter);

void write_update(Form &form, const ir::Update &update, Writer &out);

/// The objects' lives, within the function that feeds a body.
class IrregularObjects {
public:
    IrregularObjects(const KernelPlan &plan, Form &form, Writer &out) : plan_(plan), form_(form), out_(out) {}

    // Scatters last for all of a team's tiles, and the others for one.
    void begin_team();
    void begin_tile(const std::map<std::size_t, std::string> &combiners);
    /// Writes a light sweep twice: first for when all the bins are private, which then needs no test.
    void specialise(const std::function<void()> &write_sweep);
    /// After the body.
    void take_values();
    void finish_tile();
    void finish_team();

private:
    std::vector<std::size_t> parameters(ir::Mode mode) const;
    std::string declare_room(std::size_t parameter);

    const KernelPlan &plan_;
    Form &form_;
    Writer &out_;
    std::map<std::size_t, std::string> names_; ///< Of those that last for a tile
};

} // namespace sprat::codegen
