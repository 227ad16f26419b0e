#pragma once

#include "ir/kernel.h"

#include <span>
#include <string>

namespace sprat::codegen {

struct Form;
class Writer;

/// How one element's body is written where languages differ. This one is C++, for CPUs and CUDA.
class Spelling {
public:
    /// A gather's position along one dimension.
    struct Subscript {
        std::string text;
        bool is_inside = false; ///< It needs no edge rule
    };

    virtual ~Spelling() = default;
    static const Spelling &cpp();

    /// What goes at the end of each of the user's names, to keep it apart from the language's.
    virtual std::string_view name_ending() const { return ""; }
    /// What goes before a member of the launch, and what stands for its domain in a call.
    virtual std::string_view launch() const { return "launch."; }
    virtual std::string_view domain() const { return "launch.domain"; }
    virtual std::string_view zero() const { return "{}"; }
    virtual std::string_view any_lane() const { return "any"; }
    virtual std::string_view constant(const ir::Type &type) const;

    virtual std::string_view scalar(ir::Scalar type) const { return c_name(type); }
    virtual std::string array(const std::string &element, long length) const;
    /// These come before and after the first use of a type.
    virtual void define_array(const std::string & /*element*/, long /*length*/, Writer &) const {}
    virtual void end_struct(const std::string &name, long size, Writer &out) const;

    /// The prelude's function, for a first operand and a result of those types.
    virtual std::string function(std::string_view name, ir::Scalar operand, ir::Scalar result) const;
    virtual std::string conversion(ir::Scalar to, ir::Scalar from) const;
    virtual std::string reinterpreted(const std::string &to, const std::string &from, const std::string &value) const;
    virtual std::string element(const std::string &array, const std::string &subscript, long length) const;
    virtual std::string row(const std::string &gather, std::span<const Subscript> subscripts) const;
    virtual std::string gathered(const std::string &gather, const std::string &row, const Subscript &column) const;
    virtual std::string is_inside(const std::string &gather, int axis, const std::string &position) const;

    virtual void write_update(Form &form, const ir::Update &update, Writer &out) const;
    virtual std::string push(const std::string &append, const std::string &value) const;
    /// Whether the prelude has Lookahead.
    virtual bool looks_ahead() const { return true; }
};

} // namespace sprat::codegen
