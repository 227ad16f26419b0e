// Scatter parameters. A Team is the threads that can share private memory: one thread of a CPU, or a block of a GPU.
#pragma once

namespace sprat {
namespace {

/// The operand of a scatter parameter. It is a SpratScatter, with the window's members as its own.
template <class T> struct alignas(SPRAT_LAUNCH_ALIGNMENT) Targets : SpratWindow {
    long span;
    SpratOwner *owners;
};
static_assert(sizeof(Targets<int>) == sizeof(SpratScatter));

/// An element of a scatter, unless it lies outside.
struct Spot {
    long index;
    bool is_inside;
};

/// Each function takes a spot, and how many bytes into that element the part to change begins.
template <class T> class Scatter {
public:
    SPRAT_FUNCTION Scatter(const Targets<T> &stream, const Team &team) : stream_(stream), is_alone_(team.is_alone()) {}

    /// Takes a position for each dimension.
    template <class... Positions> SPRAT_FUNCTION Spot find(Positions... positions) const {
        Spot spot{0, true};
        int axis = SPRAT_AXES - int(sizeof...(positions));
        const auto descend = [&](long position) {
            spot.index = add(spot.index, axis == last_axis ? position : multiply(position, stream_.stride[axis]));
            spot.is_inside = spot.is_inside && !is_outside(position, stream_.high[axis]);
            ++axis;
        };
        (descend(positions), ...);
        return spot;
    }

    template <class V> SPRAT_FUNCTION void assign(Spot spot, long offset, const V &value) const {
        if (spot.is_inside) *place<V>(spot, offset) = value;
    }

    template <class Op, class V> SPRAT_FUNCTION V update(Spot spot, long offset, V value) const {
        if (!spot.is_inside) return 0;
        V *target = place<V>(spot, offset);
        if (!is_alone_) return atomically<Op>(target, value);
        const V before = *target;
        *target = Op::of(before, value);
        return before;
    }

    template <class V> SPRAT_FUNCTION V exchange_if(Spot spot, long offset, V expected, V value) const {
        if (!spot.is_inside) return 0;
        const auto wanted = bit_cast<BitsOf<V>>(expected), after = bit_cast<BitsOf<V>>(value);
        if (!is_alone_) return bit_cast<V>(compare_and_swap(place<BitsOf<V>>(spot, offset), wanted, after));
        V *target = place<V>(spot, offset);
        const V before = *target;
        if (bit_cast<BitsOf<V>>(before) == wanted) *target = value;
        return before;
    }

    template <class V> SPRAT_FUNCTION V load(Spot spot, long offset) const {
        return spot.is_inside ? bit_cast<V>(load_atomically(place<BitsOf<V>>(spot, offset))) : 0;
    }

    // For --check.

    template <class... Positions>
    SPRAT_FUNCTION void check_inside(const SpratDomain &domain, const Position<long> &at, int check,
                                     Positions... positions) const {
        int axis = SPRAT_AXES - int(sizeof...(positions));
        (checked_subscript(domain, at, check, positions, stream_.high[axis++]), ...);
    }

    /// An element has `places` at which an assignment may start.
    template <long places, class V>
    SPRAT_FUNCTION void assign_unless_rival(const SpratDomain &domain, const Position<long> &at, int check, Spot spot,
                                            long offset, const V &value) const {
        if (!spot.is_inside) return;
        SpratOwner &owner = stream_.owners[spot.index * places + offset / long(sizeof(T) / places)];
        const auto *bytes = reinterpret_cast<const unsigned char *>(&value);
        volatile auto *target = place<unsigned char>(spot, offset);
        const long own = row_major(domain, at);
        bool differs = false;

        acquire_lock(&owner.lock);
        volatile long &latest = owner.element;
        const long rival = latest - 1;
        for (unsigned long i = 0; i < sizeof value; ++i)
            differs = differs || target[i] != bytes[i], target[i] = bytes[i];
        latest = own + 1;
        release_lock(&owner.lock);

        if (differs && rival >= 0 && rival != own)
            record_finding(domain.finding, greatest(own, rival), check, least(own, rival), 0);
    }

protected:
    template <class V> SPRAT_FUNCTION V *place(Spot spot, long offset) const {
        T *element = static_cast<T *>(const_cast<void *>(stream_.origin)) + spot.index;
        return reinterpret_cast<V *>(reinterpret_cast<char *>(element) + offset);
    }

    const Targets<T> &stream_;
    bool is_alone_;
};

/// A scatter that is changed only by `Op` on values of type V. If it is small, the team works on a copy of its own, and
/// merges that at the end. The kernel has `count` such scatters.
template <class T, class Op, class V, int count> class Bins : public Scatter<T> {
    static constexpr long per_element = sizeof(T) / sizeof(V);
    static constexpr long capacity = sizeof(T) <= 256 ? Team::room_bytes / count / sizeof(V) : 0;

public:
    using Room = V[capacity > 0 ? capacity + per_element : 1];

    SPRAT_FUNCTION Bins(const Targets<T> &stream, const Team &team, Room &room)
        : Scatter<T>(stream, team), bins_(room) {
        const long words = stream.span * per_element;
        if (team.is_alone())
            bins_ = shared(), is_private_ = true;
        else if (words <= capacity && words <= 4 * team.length())
            copied_ = int(words), is_private_ = true;
        team.share(copied_, [&](int word) { bins_[word] = bit_cast<V>(neutral_bits<Op, V>()); });
        team.meet();
    }

    SPRAT_FUNCTION bool is_private() const { return is_private_; }

    /// Changes nothing if that is so, but tells the optimiser.
    SPRAT_FUNCTION void assume_private() { is_private_ = true, is_small_ = !Team::is_one_thread; }

    /// In a block's own copy, 32 bits are enough, and what is dropped goes to a spare element rather than take a
    /// branch.
    template <class... Positions> SPRAT_FUNCTION Spot find(Positions... positions) const {
        const Spot spot = Scatter<T>::find(positions...);
        if (!is_small_) return spot;
        const auto spare = unsigned(this->stream_.span);
        if constexpr (sizeof...(positions) == 1)
            return {spot.index >> 32 ? spare : lesser(unsigned(spot.index), spare), true};
        return {spot.is_inside ? unsigned(spot.index) : spare, true};
    }

    template <class, class> SPRAT_FUNCTION void update(Spot spot, long offset, V value) const {
        const long word = spot.index * per_element + offset / long(sizeof(V));
        if (__builtin_expect(!spot.is_inside, false)) return;
        if (is_private_)
            Team::template update<Op>(bins_ + word, value);
        else
            atomically<Op>(shared() + word, value);
    }

    SPRAT_FUNCTION void finish(const Team &team) const {
        team.meet();
        team.share(copied_, [&](int word) {
            if (bit_cast<BitsOf<V>>(bins_[word]) != neutral_bits<Op, V>()) atomically<Op>(shared() + word, bins_[word]);
        });
    }

private:
    SPRAT_FUNCTION V *shared() const { return this->template place<V>({}, 0); }

    V *bins_;
    int copied_ = 0;
    bool is_private_ = false, is_small_ = false;
};

} // namespace
} // namespace sprat
