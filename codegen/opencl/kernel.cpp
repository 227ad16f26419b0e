#include "codegen/opencl/kernel.h"

#include "codegen/opencl/launch.h"
#include "codegen/opencl/spelling.h"
#include "codegen/text/expressions.h"
#include "codegen/text/functions.h"
#include "codegen/text/statements.h"
#include "ir/reductions.h"
#include "sprat/abi.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace sprat::codegen::opencl {
namespace {

using ir::Mode;

bool is_stored(Mode mode) {
    return mode == Mode::Out || mode == Mode::InOut || mode == Mode::Scan || mode == Mode::Reduce;
}

class KernelWriter {
public:
    KernelWriter(const KernelPlan &plan, const Traits &traits, Writer &out)
        : plan_(plan), kernel_(plan.scalar), traits_(traits), out_(out),
          form_{kernel_, Vocabulary(kernel_, spelling()),
                plan.ranks.domain.is_fixed() ? std::optional(plan.ranks.domain.min) : std::nullopt} {}

    void write(std::string_view scan_text) {
        form_.words.define(kernel_, out_);
        for (std::size_t i = 0; i < kernel_.parameters.size(); ++i)
            if (const ir::Parameter &one = kernel_.parameters[i]; one.variable)
                streams_.push_back({one, i, form_.words.parameter(i), form_.words.type(*one.element),
                                    one.reduction ? combiner(one) : ""});
        write_launch(plan_, traits_, form_, out_);
        write_element();
        write_step();
        if (traits_.needs & SPRAT_NEEDS_COUNTING)
            write_runs();
        else if (has_totals())
            write_tiles();
        else
            write_map();
        for (const Stream &scan : streams_)
            if (scan.parameter.mode == Mode::Scan) write_scan(scan, scan_text);
    }

private:
    /// A parameter that the body sees as a variable.
    struct Stream {
        const ir::Parameter &parameter;
        std::size_t index;
        std::string name, type, combiner;
    };

    /// An ordered kernel stores its contributions instead.
    bool has_totals() const { return ir::reduces(kernel_) && !plan_.is_ordered; }
    bool is_totalled(const Stream &stream) const { return stream.parameter.mode == Mode::Reduce && has_totals(); }

    std::string combiner(const ir::Parameter &result) {
        const ir::Combiner *own = result.combiner();
        if (!own)
            return fmt::format("{}_{}", built_in_combiner(std::get<ir::ReduceOp>(*result.reduction), *result.element),
                               suffix_of(result.element->scalar()));
        const std::string name = form_.words.fresh("combine_" + result.name), type = form_.words.type(*result.element);
        const std::string returning = fmt::format("return {};", form_.name(own->result));
        out_.open("INLINE {0} {1}({0} {2}, {0} {3})", type, name, form_.name(own->left), form_.name(own->right));
        out_.line("{} {} = {{0}};", type, form_.name(own->result));
        write_body(form_, own->body, returning, out_);
        out_.line("{}", returning);
        out_.close();
        out_.blank_line();
        return name;
    }

    void write_element() {
        Form body = form_;
        std::vector<std::string> parameters{"const Launch *launch", "const Position at"};
        const auto take = [&](ir::VariableId id, bool is_indirect, std::string_view space = "") {
            parameters.push_back(fmt::format("{}{} {}{}", space, body.type(id), is_indirect ? "*" : "", body.name(id)));
            if (is_indirect) body.words.make_indirect(kernel_, id);
        };
        for (const ir::Input &input : kernel_.inputs) take(input.variable, false);
        for (const Stream &stream : streams_) {
            const ir::Parameter &parameter = stream.parameter;
            if (is_large_value(parameter))
                take(*parameter.variable, true, "global const ");
            else
                take(*parameter.variable, parameter.mode != Mode::Value && parameter.mode != Mode::In);
            if (parameter.pushed) take(*parameter.pushed, true);
        }
        out_.open_list("INLINE void element(", parameters, ")");
        write_body(body, kernel_.body, "return;", out_);
        out_.close();
        out_.blank_line();
    }

    /// `lane` follows the names of what differs between the elements of a pack.
    void write_element_call(const std::string &at, std::vector<std::string> taps, const std::string &lane) {
        taps.insert(taps.begin(), {"launch", at});
        for (const Stream &stream : streams_) {
            const Mode mode = stream.parameter.mode;
            taps.push_back(mode == Mode::Value ? "launch->" + stream.name
                                               : (mode == Mode::In ? "" : "&") + stream.name + lane);
            if (stream.parameter.pushed) taps.push_back("&is_pushed");
        }
        out_.list("element(", taps, ");");
    }

    std::string tap_text(const ir::Tap &tap, const std::string &row, long lane) {
        return fmt::format("{}read(launch, {}, edged(add_i64(at.column, {}L + {})))",
                           form_.words.parameter(tap.parameter), row, lane,
                           expression_text(form_, ir::integer(ir::Scalar::I64, tap.subscripts.back())));
    }

    static std::string place(const Stream &stream, std::string_view pointer) {
        return fmt::format("launch->{0}{1} + OFFSET(launch->{0}, at)", stream.name, pointer);
    }

    static std::string store_condition(const Stream &stream) {
        return stream.parameter.is_optional ? fmt::format("launch->{}target", stream.name) : "!launch->is_counting";
    }

    /// One element, from its loads to its stores.
    void write_step() {
        std::vector<std::string> parameters{"const Launch *launch", "const Position at"}, taps;
        for (const Stream &stream : streams_)
            if (is_totalled(stream)) parameters.push_back(fmt::format("{} *{}total", stream.type, stream.name));
        out_.open_list("INLINE void step_once(", parameters, ")");
        for (const ir::Input &input : kernel_.inputs) {
            const auto &tap = std::get<ir::Tap>(input.source);
            taps.push_back(form_.name(input.variable));
            out_.line("const {} {} = {};", form_.type(input.variable), taps.back(),
                      tap_text(tap, row_text(form_, tap), 0));
        }
        for (const Stream &stream : streams_) {
            const Mode mode = stream.parameter.mode;
            if (mode == Mode::Value) continue;
            out_.line("{} {} = {};", stream.type, stream.name,
                      stream.parameter.reduction                ? form_.words.identity(stream.index)
                      : mode == Mode::In || mode == Mode::InOut ? "*(" + place(stream, "source") + ")"
                                                                : "{0}");
            if (stream.parameter.pushed) out_.line("uchar is_pushed = false;");
        }
        write_element_call("at", taps, "");
        for (const Stream &stream : streams_) {
            if (is_totalled(stream))
                out_.line("*{0}total = {1}(*{0}total, {0});", stream.name, stream.combiner);
            else if (is_stored(stream.parameter.mode))
                out_.line("if ({}) *({}) = {};", store_condition(stream), place(stream, "target"), stream.name);
            else if (stream.parameter.pushed)
                out_.line("if (is_pushed) {0}push(launch, {0});", stream.name);
        }
        out_.close();
        out_.blank_line();
    }

    /// A pack whose columns are all in the domain, and in each row that is tapped. Those rows are loaded once.
    void write_pack() {
        const int n = traits_.pack;
        out_.open("INLINE void step_pack(const Launch *launch, const Position at)");
        std::map<std::string, std::string> rows;
        std::vector<std::vector<std::string>> taps(n);
        for (const ir::Input &input : kernel_.inputs) {
            const auto &tap = std::get<ir::Tap>(input.source);
            const auto [found, is_new] = rows.try_emplace(form_.words.parameter(tap.parameter) + row_text(form_, tap));
            std::string &row = found->second;
            if (is_new) {
                row = form_.words.fresh(kernel_[tap.parameter].name + "_row");
                out_.line("const Spot {}spot = {};", row, row_text(form_, tap));
                out_.line("LOAD_PACK({}, {}, {}, launch->{}origin + {}spot.index + at.column);",
                          form_.type(input.variable), n, row, form_.words.parameter(tap.parameter), row);
            }
            for (int lane = 0; lane < n; ++lane) {
                const std::int64_t offset = tap.subscripts.back();
                const bool is_loaded = offset >= -lane && offset < n - lane;
                taps[lane].push_back(is_loaded ? fmt::format("{0}spot.exists ? {0}[{1}] : 0", row, lane + offset)
                                               : tap_text(tap, row + "spot", lane));
            }
        }
        for (const Stream &stream : streams_) {
            if (stream.parameter.mode == Mode::Out)
                out_.line("{} {}[{}] = {{0}};", stream.type, stream.name, n);
            else if (stream.parameter.mode != Mode::Value)
                out_.line("LOAD_PACK({}, {}, {}, {});", stream.type, n, stream.name, place(stream, "source"));
        }
        for (int lane = 0; lane < n; ++lane)
            write_element_call(fmt::format("further(at, {})", lane), taps[lane], fmt::format("[{}]", lane));
        for (const Stream &stream : streams_)
            if (is_stored(stream.parameter.mode))
                out_.line("if ({}) {{ STORE_PACK({}, {}, {}, {}); }}", store_condition(stream), stream.type, n,
                          stream.name, place(stream, "target"));
        out_.close();
        out_.blank_line();
    }

    void open_entry(std::string_view name) {
        out_.open("kernel void {}(PARAMETERS)", name);
        out_.line("TAKE_LAUNCH;");
    }

    void close_entry() {
        out_.close();
        out_.blank_line();
    }

    void write_map() {
        open_entry("run");
        out_.line("FOR_EACH_ELEMENT(&launch.domain, at) step_once(&launch, at);");
        close_entry();
        if (plan_.gpu_compact_axes == 0) return;
        if (traits_.pack > 1) write_pack();
        open_entry("run_compact");
        out_.line("NARROW_DOMAIN(launch.domain);");
        for (std::size_t i = 0; i < kernel_.parameters.size(); ++i) {
            const ir::Parameter &parameter = kernel_.parameters[i];
            if (parameter.mode == Mode::Gather ||
                (parameter.element && parameter.mode != Mode::Value && !has_own_shape(parameter.mode)))
                out_.line("NARROW_{}(launch.{});", parameter.mode == Mode::Gather ? "WINDOW" : "ELEMENTS",
                          form_.words.parameter(i));
        }
        out_.line("Position at = compact_position(&launch.domain, {}, {});", plan_.gpu_compact_axes, traits_.pack);
        out_.line("if (at.outer[2] >= launch.domain.end[2]) return;");
        if (traits_.pack > 1)
            write_packed_columns();
        else
            out_.line("if (at.column < launch.domain.end[3]) step_once(&launch, at);");
        close_entry();
    }

    /// Each row's packs are shifted so that those of the first stream written are aligned.
    void write_packed_columns() {
        const Stream &anchor =
            *std::ranges::find_if(streams_, [](const Stream &one) { return is_stored(one.parameter.mode); });
        out_.line("const uint shift = (uint)(size_t)(launch.{0}target + OFFSET(launch.{0}, at)) / sizeof({1}) % {2};",
                  anchor.name, anchor.type, traits_.pack);
        out_.line("const int first = (int)at.column - (int)shift, last = first + {};", traits_.pack);
        out_.line("const int start = launch.domain.start[3], end = launch.domain.end[3];");
        std::set<std::string> tests;
        for (const ir::Input &input : kernel_.inputs)
            tests.insert(fmt::format(" && last <= launch.{}.high[3]",
                                     form_.words.parameter(std::get<ir::Tap>(input.source).parameter)));
        out_.open("if (first >= start && last <= end{})", fmt::join(tests, ""));
        out_.line("at.column = (uint)first;");
        out_.line("step_pack(&launch, at);");
        out_.close_and_open("else");
        out_.line("SPRAT_SLOW_LOOP");
        out_.line(
            "for (at.column = max(first, start); at.column < min(last, end); ++at.column) step_once(&launch, at);");
        out_.close();
    }

    void write_tiles() {
        open_entry("run");
        out_.line("local ulong cells[128];");
        out_.line("const Tile tile = own_tile(&launch.domain);");
        std::vector<Stream> results;
        std::ranges::copy_if(streams_, std::back_inserter(results),
                             [&](const Stream &one) { return is_totalled(one); });
        std::string totals;
        for (const Stream &result : results) {
            out_.line("{} {} = {};", result.type, result.name, form_.words.identity(result.index));
            totals += ", &" + result.name;
        }
        out_.line("Position at;");
        out_.line("FOR_EACH_IN_LANE(&launch.domain, tile, at) step_once(&launch, at{});", totals);
        out_.open("for (int distance = launch.domain.keeps_columns ? 0 : launch.domain.lanes / 2; distance > 0; "
                  "distance /= 2)");
        for (const Stream &result : results)
            out_.line("TAKE_IN({}, {}, {}, cells, tile, distance)", result.type, result.combiner, result.name);
        out_.close();
        out_.open("if (stores_result(&launch.domain, tile))");
        for (const Stream &result : results)
            out_.line("launch.{0}target[OFFSET(launch.{0}, tile.number)] = {0};", result.name);
        out_.close();
        close_entry();
    }

    /// `work` has a number for each run: first its count of pushes, and then where they go.
    void write_runs() {
        const auto append =
            std::ranges::find(kernel_.parameters, Mode::Append, &ir::Parameter::mode) - kernel_.parameters.begin();
        for (const bool counts : {true, false}) {
            open_entry(counts ? "count" : "run");
            out_.line("if (get_global_id(0) >= runs_in(&launch.domain)) return;");
            out_.line("global long *own = (global long *)work + get_global_id(0);");
            out_.line("long next = {};", counts ? "0" : "*own");
            out_.line("launch.next_push = &next, launch.is_counting = {};", counts);
            out_.line("FOR_EACH_IN_RUN(&launch.domain, at) step_once(&launch, at);");
            if (counts)
                out_.line("*own = next;");
            else
                out_.line("if (get_global_id(0) + 1 == runs_in(&launch.domain)) *launch.{}count = next;",
                          form_.words.parameter(append));
            close_entry();
        }
    }

    void write_scan(const Stream &scan, std::string_view text) {
        out_.line("#define NAMED(name) name##{}", scan.index);
        out_.line("#define ELEMENT {}\n#define COMBINE {}\n#define IDENTITY {}", scan.type, scan.combiner,
                  form_.words.identity(scan.index));
        out_.line("#define STREAM {0}\n#define TARGET {0}target\n#define CHAINS {0}chains", scan.name);
        out_.line("{}", text);
    }

    const KernelPlan &plan_;
    const ir::Kernel &kernel_;
    const Traits &traits_;
    Writer &out_;
    Form form_;
    std::vector<Stream> streams_;
};

} // namespace

void write_kernel(const KernelPlan &plan, const Traits &traits, std::string_view scan_text, Writer &out) {
    KernelWriter(plan, traits, out).write(scan_text);
}

} // namespace sprat::codegen::opencl
