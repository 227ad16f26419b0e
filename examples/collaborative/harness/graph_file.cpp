#include "graph_file.h"

#include "../../common/command_line.h"
#include "../../common/market_file.h"
#include "memory.h"

#include <climits>
#include <stdexcept>

namespace {

constexpr long most_count = INT_MAX - 1;
constexpr long spare_vertices = 1 << 24, vertices_per_edge = 16;
constexpr double heaviest = 1e290; // no path's sum overflows
constexpr long vertex_bytes = 48, edge_bytes = 56;

/// Collects edges in the order of the file. Until that has all been read, memory grows only with its length.
class EdgeList {
public:
    /// `file` is at the line that declares the sizes.
    EdgeList(const TextFile &file, long vertices, long lines, bool two_way, bool weighted)
        : file_(file), vertices_(vertices), two_way_(two_way), weighted_(weighted) {
        const long edges = two_way ? 2 * lines : lines;
        const auto refuse = [&](const std::string &reason) {
            file.fail("a graph of " + std::to_string(vertices) + " vertices and " + std::to_string(edges) +
                      " one-way edges is too large: " + reason);
        };
        if (edges > most_count) refuse("the limit is " + std::to_string(most_count) + " of each");
        if (vertices > spare_vertices + vertices_per_edge * edges)
            refuse("the limit is " + std::to_string(spare_vertices) + " vertices, and " +
                   std::to_string(vertices_per_edge) + " more for each edge");
        if (!fits_in_memory(vertices * vertex_bytes + edges * edge_bytes)) refuse("this machine lacks the memory");
    }

    void add(long from, long to, double weight) {
        if (weighted_ && weight < 0) file_.fail("the weight is negative, and sssp needs weights of 0 or more");
        if (weighted_ && weight > heaviest) file_.fail("the weight is too large: the limit is 1e290");
        edges_.push_back({static_cast<int>(from), static_cast<int>(to), weight});
        if (two_way_ && from != to) edges_.push_back({static_cast<int>(to), static_cast<int>(from), weight});
    }

    /// A counting sort by the vertex that each edge leaves.
    [[nodiscard]] Graph graph() const {
        const long count = static_cast<long>(edges_.size());
        const Graph graph{vertices_, count, static_cast<int *>(allocate(vertices_ + 1, sizeof(int))),
                          static_cast<int *>(allocate(count, sizeof(int))),
                          weighted_ ? static_cast<double *>(allocate(count, sizeof(double))) : nullptr};
        for (const Edge &edge : edges_) graph.first[edge.from]++;
        for (long v = 0; v < vertices_; v++) graph.first[v + 1] += graph.first[v];
        for (const Edge &edge : edges_) {
            const int place = --graph.first[edge.from];
            graph.targets[place] = edge.to;
            if (weighted_) graph.weights[place] = edge.weight;
        }
        return graph;
    }

private:
    struct Edge {
        int from, to;
        double weight;
    };

    const TextFile &file_;
    long vertices_;
    bool two_way_, weighted_;
    std::vector<Edge> edges_;
};

Graph read_market(TextFile &file, bool weighted) {
    using Symmetry = MarketFile::Symmetry;
    MarketFile market(file, most_count);
    if (market.is_array()) file.fail("a graph needs the coordinate format: an array can't say which edges are absent");
    if (weighted && market.symmetry() == Symmetry::Skew)
        file.fail("a skew-symmetric matrix has negative weights, and sssp needs weights of 0 or more");
    EdgeList edges(file, market.order(), market.promised(), market.symmetry() != Symmetry::General, weighted);
    while (market.next_entry()) edges.add(market.entry().row, market.entry().column, market.entry().value);
    return edges.graph();
}

/// From the current line, moves to the first that is neither a comment nor a vertex's label.
bool skip_remarks(TextFile &file) {
    while (!file.words().empty() && (file.words()[0][0] == 'c' || file.words()[0] == "n")) file.next_line();
    return !file.words().empty();
}

void read_dimacs_edge(const TextFile &file, bool directed, long vertices, EdgeList &edges) {
    const TextFile::Words &words = file.words();
    if (words[0] != (directed ? "a" : "e"))
        file.fail(std::string("expected a line that starts with ") + (directed ? "'a'" : "'e'") + " or 'c', not " +
                  in_quotes(words[0]));
    const bool has_weight = directed || words.size() > 3;
    file.expect_words(words, has_weight ? 4 : 3, has_weight ? "two vertices and a weight" : "two vertices");
    const long from = file.whole(words[1], "the first vertex", 1, vertices);
    const long to = file.whole(words[2], "the second vertex", 1, vertices);
    edges.add(from - 1, to - 1, has_weight ? file.number(words[3]) : 1);
}

Graph read_dimacs(TextFile &file, bool weighted) {
    const TextFile::Words &words = file.words();
    if (!skip_remarks(file)) file.fail("the file is truncated: it ends before the 'p' line that gives the size");
    if (words[0] != "p")
        file.fail("a graph starts with '%%MatrixMarket matrix coordinate', 'p sp' or 'p edge', not " +
                  in_quotes(words[0]));
    file.expect_words(words, 4, "'p sp' or 'p edge', and the numbers of vertices and edges");
    const bool directed = words[1] == "sp";
    if (!directed && words[1] != "edge" && words[1] != "edges" && words[1] != "col")
        file.fail("the problem must be sp or edge, not " + in_quotes(words[1]));
    const long vertices = file.whole(words[2], "the number of vertices", 1, most_count);
    const long promised = file.whole(words[3], "the number of edges", 0, most_count);

    EdgeList edges(file, vertices, promised, !directed, weighted);
    long count = 0;
    for (; file.next_line() && skip_remarks(file); count++) {
        read_dimacs_edge(file, directed, vertices, edges);
        if (count == promised)
            file.fail("there are more edges than the " + std::to_string(promised) + " that the 'p' line calls for");
    }
    if (count < promised)
        file.fail("the file is truncated: it ends after " + std::to_string(count) + " of " + std::to_string(promised) +
                  " edges");
    return edges.graph();
}

} // namespace

Graph read_graph(const char *path, bool weighted) {
    try {
        TextFile file(path);
        return MarketFile::is_banner(file.words()[0]) ? read_market(file, weighted) : read_dimacs(file, weighted);
    } catch (const std::bad_alloc &) {
        std::fprintf(stderr, "%s: error: not enough memory for this graph\n", path);
    } catch (const std::runtime_error &error) {
        std::fprintf(stderr, "%s\n", error.what());
    }
    std::exit(EXIT_FAILURE);
}
