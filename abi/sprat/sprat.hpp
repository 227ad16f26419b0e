// SPRAT for C++17 and later: streams that free themselves, and exceptions in place of statuses. See sprat.h.
#ifndef SPRAT_SPRAT_HPP
#define SPRAT_SPRAT_HPP

#include "sprat.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace sprat {

class Error : public std::runtime_error {
public:
    Error(SpratStatus status, const std::string &message) : std::runtime_error(message), status_(status) {}
    [[nodiscard]] SpratStatus status() const noexcept { return status_; }

private:
    SpratStatus status_;
};

/// Throws Error for a failure: `check(kernel(...))`, or `check()` after one of a library's functions.
inline void check(SpratStatus status = spratStatus()) {
    if (status != SPRAT_OK) throw Error(status, spratMessage());
}

/// One number for each dimension.
class Numbers {
public:
    Numbers(std::vector<long> values) : values_(std::move(values)) {}
    /// Any integer types may be mixed, as in `{rows, v.size() / rows}`.
    template <class... Integers,
              std::enable_if_t<(sizeof...(Integers) > 0 && (std::is_integral_v<Integers> && ...)), int> = 0>
    Numbers(Integers... values) : values_{static_cast<long>(values)...} {}

    [[nodiscard]] int count() const { return static_cast<int>(values_.size()); }
    [[nodiscard]] const long *data() const { return values_.data(); }

private:
    std::vector<long> values_;
};

namespace detail {

template <class T> constexpr SpratType type_of() {
    if constexpr (std::is_void_v<T>) {
        return SPRAT_VOID;
    } else if constexpr (std::is_enum_v<T>) {
        return type_of<std::underlying_type_t<T>>();
    } else if constexpr (std::is_same_v<T, bool>) {
        return SPRAT_BOOL;
    } else if constexpr (std::is_integral_v<T>) {
        return SPRAT_TYPE(std::is_signed_v<T> ? SPRAT_KIND_SIGNED : SPRAT_KIND_UNSIGNED, sizeof(T));
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return SPRAT_TYPE(SPRAT_KIND_FLOATING, sizeof(T));
    } else {
        static_assert(std::is_class_v<T> && std::is_trivially_copyable_v<T>,
                      "an element is a number, an enum or a plain struct");
        return SPRAT_STRUCT(T);
    }
}

/// Eigen's matrices, arrays, maps and blocks, known by their members so that Eigen need not be installed.
template <class M, class = void> inline constexpr bool is_matrix = false;
template <class M> inline constexpr bool is_matrix<M, std::void_t<decltype(std::declval<M &>().rowStride())>> = true;

/// Whether the object itself holds the elements, which would die with it if it were a temporary.
template <class C, class = void> inline constexpr bool has_allocator = false;
template <class C> inline constexpr bool has_allocator<C, std::void_t<typename C::allocator_type>> = true;
template <class C, class = void> inline constexpr bool is_plain_matrix = false;
template <class C> inline constexpr bool is_plain_matrix<C, std::void_t<typename C::PlainObject>> =
    std::is_base_of_v<typename C::PlainObject, C>;
template <class C, class = void> inline constexpr bool is_fixed_array = false;
template <class C> inline constexpr bool is_fixed_array<C, std::void_t<decltype(std::tuple_size<C>::value)>> = true;
template <class C> inline constexpr bool owns_elements = has_allocator<C> || is_plain_matrix<C> || is_fixed_array<C>;

template <class Container> using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<Container &>()))>;

/// The memory that a stream wraps. The runtime refuses overlaps too, but it never sees a matrix that is copied.
class Region {
public:
    struct Axis {
        long count, stride;
    };

    /// The region is taken while the result lives. Throws Error if part of it already is, and either may be written.
    template <class Element> static std::shared_ptr<const Region> take(Element *first, Axis a, Axis b) {
        auto region = std::make_shared<const Region>(Region(first, sizeof(Element), a, b, !std::is_const_v<Element>));
        Taken &all = taken();
        const std::lock_guard<std::mutex> lock(all.mutex);
        const auto has_ended = [](const auto &other) { return other.expired(); };
        all.regions.erase(std::remove_if(all.regions.begin(), all.regions.end(), has_ended), all.regions.end());
        for (const auto &entry : all.regions)
            if (const auto other = entry.lock(); other && region->conflicts_with(*other))
                throw Error(SPRAT_INVALID_CALL, "sprat::wrap: the memory overlaps that of another wrapped stream; "
                                                "close that first, or take views of one");
        all.regions.push_back(region);
        return region;
    }

private:
    using Run = std::pair<std::intptr_t, std::intptr_t>; ///< of bytes

    struct Taken {
        std::mutex mutex;
        std::vector<std::weak_ptr<const Region>> regions;
    };
    static Taken &taken() {
        static auto *const all = new Taken; // it outlives every destructor
        return *all;
    }

    Region(const void *first, long size, Axis a, Axis b, bool is_writable)
        : begin_(reinterpret_cast<std::intptr_t>(first)), run_(size), axes_{a, b}, is_writable_(is_writable) {
        for (Axis &axis : axes_) {
            axis.stride *= size;
            if (axis.stride < 0) begin_ += (axis.count - 1) * axis.stride, axis.stride = -axis.stride;
        }
        if (axes_[0].stride > axes_[1].stride) std::swap(axes_[0], axes_[1]);
        for (Axis &axis : axes_)
            if (axis.stride == run_ || axis.count == 0) run_ *= std::exchange(axis.count, 1);
    }

    [[nodiscard]] std::intptr_t end() const {
        return begin_ + (axes_[0].count - 1) * axes_[0].stride + (axes_[1].count - 1) * axes_[1].stride + run_;
    }
    [[nodiscard]] std::vector<Run> runs() const {
        std::vector<Run> all;
        for (long outer = 0; outer < axes_[1].count; ++outer)
            for (long inner = 0; inner < axes_[0].count; ++inner) {
                const std::intptr_t start = begin_ + outer * axes_[1].stride + inner * axes_[0].stride;
                all.emplace_back(start, start + run_);
            }
        std::sort(all.begin(), all.end());
        return all;
    }
    /// Blocks of one matrix may interleave and still be apart.
    [[nodiscard]] bool conflicts_with(const Region &other) const {
        if (!(is_writable_ || other.is_writable_) || run_ == 0 || other.run_ == 0) return false;
        if (end() <= other.begin_ || other.end() <= begin_) return false;
        const std::vector<Run> mine = runs(), theirs = other.runs();
        for (auto a = mine.begin(), b = theirs.begin(); a != mine.end() && b != theirs.end();) {
            if (a->first < b->second && b->first < a->second) return true;
            ++(a->second <= b->first ? a : b);
        }
        return false;
    }

    std::intptr_t begin_;
    long run_;     ///< the bytes that lie together
    Axis axes_[2]; ///< of runs, with strides in bytes
    bool is_writable_;
};

} // namespace detail

/// A handle on a stream of T, or on part of one. It owns nothing, and goes wherever a SpratStream does.
template <class T> class View {
public:
    View() = default;
    /// Throws unless the stream holds T.
    explicit View(SpratStream stream) : handle_(stream) {
        const SpratType held = describe().type, wanted = detail::type_of<T>();
        if (held.sprat_kind != wanted.sprat_kind || held.sprat_size != wanted.sprat_size)
            throw Error(SPRAT_INVALID_CALL, "sprat::View: the stream holds elements of another type");
    }

    operator SpratStream() const noexcept { return handle_; }
    /// For a SpratOperand.
    [[nodiscard]] const SpratStream *handle() const noexcept { return &handle_; }

    [[nodiscard]] std::vector<long> shape() const {
        const SpratShape described = describe();
        return {described.extent, described.extent + described.rank};
    }
    [[nodiscard]] int rank() const { return describe().rank; }
    [[nodiscard]] long extent(int dimension) const { return shape().at(static_cast<std::size_t>(dimension)); }
    [[nodiscard]] long length() const { return describe().length; }

    [[nodiscard]] View view(const Numbers &starts, const Numbers &counts) const {
        if (starts.count() != counts.count())
            throw Error(SPRAT_INVALID_CALL, "sprat::View: a view needs a count for each start");
        View part;
        check(spratView(&part.handle_, handle_, starts.count(), starts.data(), counts.data()));
        return part;
    }
    [[nodiscard]] View slice(long index) const {
        View part;
        check(spratSlice(&part.handle_, handle_, index));
        return part;
    }
    [[nodiscard]] View reshape(const Numbers &extents) const {
        View reshaped;
        check(spratReshape(&reshaped.handle_, handle_, extents.count(), extents.data()));
        return reshaped;
    }

    template <class E = T> [[nodiscard]] E get(const Numbers &indices) const {
        static_assert(std::is_same_v<E, T>);
        E value{};
        check(spratGet(handle_, indices.count(), indices.data(), &value));
        return value;
    }
    template <class E = T> void set(const Numbers &indices,
                                    const std::enable_if_t<std::is_same_v<E, T>, E> &value) const {
        check(spratSet(handle_, indices.count(), indices.data(), &value));
    }
    template <class E = T> void fill(const std::enable_if_t<std::is_same_v<E, T>, E> &value) const {
        check(spratFill(handle_, &value));
    }
    void copy_from(const View &source) const { check(spratCopy(handle_, source)); }

    /// Copy into the stream from an array, vector, span or matrix, and out of it. A matrix must have its shape.
    template <class Container> void read(const Container &source) const {
        if constexpr (detail::is_matrix<Container>) {
            const auto dense = std::make_unique<T[]>(static_cast<std::size_t>(source.size()));
            each_element(source,
                         [&](long place, const T &element) { dense[static_cast<std::size_t>(place)] = element; });
            check(spratRead(handle_, dense.get(), bytes_of(source)));
        } else {
            check(spratRead(handle_, static_cast<const T *>(std::data(source)), bytes_of(source)));
        }
    }
    template <class Container> void write(Container &&target) const {
        if constexpr (detail::is_matrix<Container>) {
            const auto dense = std::make_unique<T[]>(static_cast<std::size_t>(length()));
            check(spratWrite(handle_, dense.get(), length() * static_cast<long>(sizeof(T))));
            each_element(target, [&](long place, T &element) { element = dense[static_cast<std::size_t>(place)]; });
        } else {
            check(spratWrite(handle_, static_cast<T *>(std::data(target)), bytes_of(target)));
        }
    }
    template <class E = T> [[nodiscard]] std::vector<E> to_vector() const {
        // A vector<bool> is packed, and has no array to write to.
        std::vector<std::conditional_t<std::is_same_v<E, bool>, unsigned char, T>> elements(
            static_cast<std::size_t>(length()));
        check(spratWrite(handle_, elements.data(), bytes_of(elements)));
        if constexpr (std::is_same_v<E, bool>)
            return std::vector<bool>(elements.begin(), elements.end());
        else
            return elements;
    }

protected:
    SpratStream handle_{};

private:
    [[nodiscard]] SpratShape describe() const {
        SpratShape described{};
        check(spratShape(handle_, &described));
        return described;
    }
    template <class Container> static long bytes_of(const Container &elements) {
        return static_cast<long>(std::size(elements)) * static_cast<long>(sizeof(T));
    }
    /// Calls `visit(place in row-major order, element)`.
    template <class Matrix, class Visit> void each_element(Matrix &matrix, const Visit &visit) const {
        const long rows = matrix.rows(), columns = matrix.cols(), down = matrix.rowStride(),
                   across = matrix.colStride();
        const bool is_line = rows == 1 || columns == 1;
        if (shape() != std::vector<long>{rows, columns} && !(is_line && shape() == std::vector<long>{rows * columns}))
            throw Error(SPRAT_INVALID_CALL, "sprat::View: the matrix has " + std::to_string(rows) + " rows and " +
                                                std::to_string(columns) + " columns, which is not the stream's shape");
        // In bands of rows, so that a column-major matrix is walked by whole cache lines.
        constexpr long band = 16;
        for (long first = 0; first < rows; first += band)
            for (long column = 0; column < columns; ++column)
                for (long row = first; row < rows && row < first + band; ++row)
                    visit(row * columns + column,
                          *static_cast<std::conditional_t<std::is_const_v<detail::ElementOf<Matrix>>, const T, T> *>(
                              matrix.data() + row * down + column * across));
    }
};

/// A stream that ends with this object.
template <class T> class Stream : public View<T> {
public:
    Stream() = default;
    /// Zero-filled: `Stream<float> grid(512, 512)`.
    explicit Stream(const Numbers &extents) {
        check(spratAlloc(&this->handle_, detail::type_of<T>(), extents.count(), extents.data()));
        is_live_ = true;
    }
    template <class... Integers,
              std::enable_if_t<(sizeof...(Integers) > 0 && (std::is_integral_v<Integers> && ...)), int> = 0>
    explicit Stream(Integers... extents) : Stream(Numbers(extents...)) {}
    explicit Stream(std::initializer_list<long> extents) : Stream(Numbers(std::vector<long>(extents))) {}

    /// Takes over a stream that a library's function allocated.
    static Stream adopt(SpratStream allocated) {
        Stream stream;
        stream.handle_ = View<T>(allocated);
        stream.is_live_ = true;
        return stream;
    }

    /// Borrows dense, row-major memory, which is only read if it is const. See `wrap`.
    template <class Element> static Stream borrow(Element *memory, const Numbers &extents) {
        static_assert(std::is_same_v<std::remove_const_t<Element>, T>);
        Stream stream;
        if constexpr (std::is_const_v<Element>)
            check(spratWrapConst(&stream.handle_, detail::type_of<T>(), memory, extents.count(), extents.data()));
        else
            check(spratWrap(&stream.handle_, detail::type_of<T>(), memory, extents.count(), extents.data()));
        stream.is_live_ = true;
        stream.region_ = detail::Region::take(memory, {stream.length(), 1}, {1, 0});
        stream.owes_results_ = !std::is_const_v<Element>;
        return stream;
    }

    /// A copy of an Eigen matrix, which counts as wrapping it.
    template <class Matrix> static Stream stand_in_for(Matrix &matrix, const Numbers &extents) {
        Stream stream(extents);
        stream.region_ = detail::Region::take(matrix.data(), {matrix.rows(), matrix.rowStride()},
                                              {matrix.cols(), matrix.colStride()});
        stream.read(matrix);
        return stream;
    }

    /// For memory of another layout: `deliver` is given the stream just before it ends.
    void on_close(std::function<void(const View<T> &)> deliver) {
        deliver_ = std::move(deliver);
        owes_results_ = true;
    }

    Stream(Stream &&other) noexcept
        : View<T>(other), is_live_(std::exchange(other.is_live_, false)), owes_results_(other.owes_results_),
          deliver_(std::move(other.deliver_)), region_(std::move(other.region_)) {
        other.handle_ = {};
    }
    Stream &operator=(Stream &&other) noexcept {
        Stream former(std::move(other));
        std::swap(this->handle_, former.handle_);
        std::swap(is_live_, former.is_live_);
        std::swap(owes_results_, former.owes_results_);
        std::swap(deliver_, former.deliver_);
        std::swap(region_, former.region_);
        return *this;
    }

    ~Stream() {
        try {
            close();
        } catch (const std::exception &error) { // only `close` can throw
            if (owes_results_)
                std::fprintf(stderr, "sprat: error: wrapped memory lacks its results: %s\n", error.what());
        }
    }

    /// Ends the stream now, and puts the results in any memory that it wraps.
    void close() {
        if (!std::exchange(is_live_, false)) return;
        const auto until_the_results_are_there = std::move(region_);
        try {
            if (deliver_) deliver_(*this);
        } catch (const std::exception &) {
            spratFree(this->handle_);
            throw;
        }
        check(spratFree(this->handle_));
    }

private:
    bool is_live_ = false, owes_results_ = false;
    std::function<void(const View<T> &)> deliver_;
    std::shared_ptr<const detail::Region> region_;
};

/// A stream over an array, vector or span, in a shape with as many elements. Leave those alone until the stream ends,
/// which puts the results there.
template <class Container> [[nodiscard]] auto wrap(Container &&elements, const Numbers &extents) {
    static_assert(std::is_reference_v<Container> || !detail::owns_elements<std::remove_cv_t<Container>>,
                  "a temporary would not outlast the stream");
    static_assert(!detail::is_matrix<Container>, "a matrix has a shape of its own: use wrap(matrix).reshape(...)");
    auto stream = Stream<std::remove_const_t<detail::ElementOf<Container>>>::borrow(std::data(elements), extents);
    if (stream.length() != static_cast<long>(std::size(elements)))
        throw Error(SPRAT_INVALID_CALL, "sprat::wrap: the shape has " + std::to_string(stream.length()) +
                                            " elements, but the memory holds " + std::to_string(std::size(elements)));
    return stream;
}

/// The same, with rank 1; or over an Eigen matrix, with element (i, j) at row i and column j. One that is not dense and
/// row-major is copied in now, and back when the stream ends.
template <class Container> [[nodiscard]] auto wrap(Container &&elements) {
    using Plain = std::remove_cv_t<std::remove_reference_t<Container>>;
    static_assert(std::is_reference_v<Container> || !detail::owns_elements<Plain>,
                  "a temporary would not outlast the stream");
    if constexpr (!detail::is_matrix<Container>) {
        return wrap(elements, std::size(elements));
    } else {
        using Element = detail::ElementOf<Container>;
        using Result = Stream<std::remove_const_t<Element>>;
        const long rows = elements.rows(), columns = elements.cols();
        const Numbers extents = Plain::IsVectorAtCompileTime ? Numbers(rows * columns) : Numbers(rows, columns);
        if ((columns <= 1 || elements.colStride() == 1) && (rows <= 1 || elements.rowStride() == columns))
            return Result::borrow(elements.data(), extents);
        Result stream = Result::stand_in_for(elements, extents);
        if constexpr (!std::is_const_v<Element>) {
            if constexpr (detail::owns_elements<Plain>)
                stream.on_close([&elements](const auto &results) { results.write(elements); });
            else
                stream.on_close([block = elements](const auto &results) mutable { results.write(block); });
        }
        return stream;
    }
}

inline void sync() { check(spratSync()); }
inline void set_policy(const std::string &policy) { check(spratSetPolicy(policy.c_str())); }
inline void set_objective(const std::string &objective) { check(spratSetObjective(objective.c_str())); }

inline std::string report(SpratReportForm form = SPRAT_REPORT_JSON) {
    const char *text = nullptr;
    check(spratReport(form, &text));
    return text;
}

} // namespace sprat
#endif
