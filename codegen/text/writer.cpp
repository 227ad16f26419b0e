#include "codegen/text/writer.h"

#include "ir/printer.h"

#include <algorithm>

namespace sprat::codegen {

void Writer::attribute_to(const ir::Location &location) {
    if (location.file) location_ = location;
}

void Writer::close(std::string_view tail) {
    --depth_;
    line("}}{}", tail);
}

void Writer::close_and_open(std::string_view head) {
    --depth_;
    open("}} {}", head);
}

void Writer::list(std::string_view head, const std::vector<std::string> &items, std::string_view tail) {
    constexpr std::size_t comfortable_width = 108;
    std::string words(head);
    for (const std::string &item : items) {
        const bool is_first = &item == items.data();
        if (!is_first) words += ',';
        if (!is_first && words.size() + item.size() > comfortable_width) {
            add(words);
            words = "        ";
        } else if (!is_first) {
            words += ' ';
        }
        words += item;
    }
    line("{}{}", words, tail);
}

void Writer::open_list(std::string_view head, const std::vector<std::string> &items, std::string_view tail) {
    list(head, items, std::string(tail) + " {");
    ++depth_;
}

void Writer::blank_line() {
    if (!text_.ends_with("\n\n")) text_ += '\n';
}

void Writer::add(std::string_view words) {
    if (marks_lines_ && location_.file && location_.line > 0)
        text_ += fmt::format("#line {} {}\n", location_.line, ir::quoted(*location_.file));
    constexpr int deepest_shown = 32; // or the text would grow with the square of the nesting
    text_ += fmt::format("{:{}}{}\n", "", 4 * std::min(depth_, deepest_shown), words);
}

} // namespace sprat::codegen
