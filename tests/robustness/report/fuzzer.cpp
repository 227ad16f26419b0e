#include "fuzzer.h"
#include "report/page.h"
#include "report/reader.h"

#include <stdexcept>

using namespace sprat;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t *data, std::size_t size) {
    runtime::Report report;
    try {
        report = tools::parse_report(fuzz::as_text(data, size), "run.json");
    } catch (const std::runtime_error &error) {
        fuzz::require_error_about("run.json:", error.what());
        return 0;
    }
    const std::string table = to_table(report, std::ssize(report.switches)), page = tools::to_html(report, "run.json");
    fuzz::require(fuzz::is_printable(table), "the table is plain text", table);
    // One seed has such a tag in each of its texts.
    fuzz::require(page.find("<script") == std::string::npos, "text stays text in the page", page);
    for (const char *attribute : {"=\"nan", "=\"-nan", "=\"inf", "=\"-inf"})
        fuzz::require(page.find(attribute) == std::string::npos, "every shape has a place", page);
    return 0;
}
