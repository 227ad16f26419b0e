#include "runtime/ranks/shares.h"

namespace sprat::runtime {
namespace {

Layout dense_like(const Axes &extent, int rank) {
    return {.extent = extent, .stride = dense_strides(extent), .frame_extent = extent, .rank = rank};
}

View part_of(const Holding &holding, const Box &box) { return {holding.view.stream, holding.view.layout.part(box)}; }

} // namespace

View whole_of(Stream &stream) { return {&stream, dense_like(stream.extent, stream.rank)}; }

Holding holding_in(Stream &stream, const Layout &like, Range range, long start) {
    Layout layout = dense_like(like.extent, like.rank);
    layout.offset = layout.base_offset = start - range.first;
    return {{&stream, layout}, range};
}

LocalStream Shares::make(const Stream &like, const Layout &layout, std::byte *borrowed) {
    const Handle handle = streams_.make(layout, [&](Stream &stream) {
        stream.begin(borrowed ? like.origin : Origin::Allocated, like.site, like.element_type(), layout, borrowed,
                     machine_.size());
    });
    return {streams_.find(handle), [this](Stream *stream) {
                if (stream->generation % 2 == 1) StreamTable::kill(*stream);
                engine_.release(*stream);
            }};
}

LocalStream Shares::temporary(const Stream &like, const Axes &extent, int rank) {
    return make(like, dense_like(extent, rank), nullptr);
}

Share &Shares::of(const Stream &stream) {
    const auto [place, is_new] = shares_.try_emplace(&stream);
    Share &share = place->second;
    if (!is_new) return share;
    const Layout whole = dense_like(stream.extent, stream.rank);
    share.serial = ++made_;
    share.ownership = {whole, peers_.size()};
    share.first = share.ownership.before(whole, peers_.rank());
    Axes extent = stream.extent;
    extent[whole.axis_of(0)] = share.ownership.rows_of(peers_.rank()).count();
    share.own = make(stream, dense_like(extent, stream.rank),
                     stream.borrowed ? stream.borrowed + share.first * stream.element_size : nullptr);
    return share;
}

Holding Shares::own(const View &view) {
    const Share &share = of(*view.stream);
    Layout layout = view.layout;
    layout.offset -= share.first;
    layout.base_offset -= share.first;
    layout.derived = true;
    return {{share.own.get(), layout}, share.ownership.held(view.layout, peers_.rank())};
}

void Shares::pack(const Holding &from, Range range, std::byte *bytes) {
    for_each_box(from.view.layout.extent, common(from.range, range), [&](const Box &box, long first) {
        engine_.write(part_of(from, box), bytes + (first - range.first) * from.view.stream->element_size);
    });
}

void Shares::unpack(const Holding &to, Range range, const std::byte *bytes) {
    for_each_box(to.view.layout.extent, common(to.range, range), [&](const Box &box, long first) {
        engine_.read(part_of(to, box), bytes + (first - range.first) * to.view.stream->element_size);
    });
}

void Shares::run(Operation::Kind kind, const char *name, std::initializer_list<View> views) {
    operation_.kind = kind;
    operation_.name = name;
    operation_.site = views.begin()->stream->site;
    operation_.arguments.clear();
    for (const View &view : views) operation_.arguments.push_back({view});
    engine_.execute(Queued(operation_));
}

void Shares::copy(const Holding &to, const Holding &from) {
    for_each_box(to.view.layout.extent, common(to.range, from.range), [&](const Box &box, long) {
        run(Operation::Kind::Copy, "streamCopy", {part_of(to, box), part_of(from, box)});
    });
}

void Shares::fill(const Holding &to, const void *element) {
    const long size = to.view.stream->element_size;
    operation_.launch.resize(size);
    std::copy_n(static_cast<const std::byte *>(element), size, operation_.launch.data());
    for_each_box(to.view.layout.extent, to.range,
                 [&](const Box &box, long) { run(Operation::Kind::Fill, "streamFill", {part_of(to, box)}); });
}

} // namespace sprat::runtime
