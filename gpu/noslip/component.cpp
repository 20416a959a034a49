// A block for each connected component of a world. Every block works out the components for itself.
#include "gpu/common/forest.hpp"
#include "gpu/module/variant.hpp"
#include "gpu/noslip/sweeps.hpp"

namespace truestep::gpu::noslip {
namespace {

// In shared memory. Rows that move no tree share one that stands for the world.
struct Labels {
  std::int16_t *components, *parent, *number, *of_row, *last_of_row;

  static std::size_t bytes(int trees, int rows) {
    return BlockTeam::shared_bytes + sizeof(std::int16_t) * (1 + 2 * (trees + 1) + 2 * rows);
  }

  SIMT_DEVICE Labels(int trees, int rows)
      : components(simt::shared_memory<std::int16_t>() + BlockTeam::shared_bytes / sizeof(std::int16_t)),
        parent(components + 1),
        number(parent + trees + 1),
        of_row(number + trees + 1),
        last_of_row(of_row + rows) {}

  [[nodiscard]] SIMT_DEVICE int root(int tree) const {
    while (parent[tree] != tree) tree = parent[tree] = parent[parent[tree]];
    return tree;
  }

  SIMT_DEVICE void join(int a, int b) const { parent[root(b)] = static_cast<std::int16_t>(root(a)); }
};

struct Component {
  static constexpr int max_threads = BlockTeam::max_width;
  static constexpr int whole_world = -1;
  Problem problem;
  Forest forest;
  int most_contacts, most_components;
  Scalars<std::int32_t> fell_back;
  Vectors<const float> tree_inertia;

  SIMT_DEVICE void operator()(int world, int slot) const {
    World w = problem[world];
    const Labels labels(forest.trees, w.rows);
    find_trees(problem.J[world], w.rows, labels);
    simt::sync_block();
    if (simt::thread_index() == 0) {
      *labels.components =
          static_cast<std::int16_t>(may_split(w) ? label_rows(problem.J[world], w, labels) : whole_world);
      if (slot == 0) fell_back[world] = *labels.components == whole_world ? 1 : 0;
    }
    simt::sync_block();
    const bool whole = *labels.components == whole_world;
    if (slot >= (whole ? 1 : *labels.components)) return;
    if (!whole && (problem.rules & rule::trace_scale) != 0) {
      // Rows that move no tree have no trace, and a tolerance of −∞ times that would be NaN.
      const float trace = trace_of(slot, world, labels);
      const float tolerance = problem.tolerance[world];
      w.least_improvement = is_finite(tolerance) ? tolerance * trace : tolerance;
    }
    Sweeps<BlockTeam>(w, {whole ? nullptr : labels.of_row, slot}).run();
  }

  // Every thread does this, so it must not shorten the paths as Labels::root does.
  [[nodiscard]] SIMT_DEVICE float trace_of(int component, int world, const Labels& labels) const {
    float trace = 0;
    for (int tree = 0; tree < forest.trees; ++tree) {
      int root = tree;
      while (labels.parent[root] != root) root = labels.parent[root];
      if (labels.number[root] == component) trace += tree_inertia[world][tree];
    }
    return trace;
  }

  // The first and the last tree that each row moves.
  SIMT_DEVICE void find_trees(const Matrix<const float>& J, int rows, const Labels& labels) const {
    for (int tree = simt::thread_index(); tree <= forest.trees; tree += simt::block_width()) {
      labels.parent[tree] = static_cast<std::int16_t>(tree);
      labels.number[tree] = -1;
    }
    for (int row = simt::thread_index(); row < rows; row += simt::block_width()) {
      int first = 0;
      int last = forest.dofs - 1;
      while (first <= last && J(row, first) == 0) ++first;
      while (first < last && J(row, last) == 0) --last;
      labels.of_row[row] = static_cast<std::int16_t>(first <= last ? forest.tree_of[first] : forest.trees);
      labels.last_of_row[row] = static_cast<std::int16_t>(first <= last ? forest.tree_of[last] : forest.trees);
    }
  }

  [[nodiscard]] SIMT_DEVICE static bool continues_contact(const World& w, int row) {
    return row > 0 && w.type[row] >= row_type::pyramidal && w.type[row - 1] == w.type[row] &&
           w.id[row - 1] == w.id[row];
  }

  [[nodiscard]] SIMT_DEVICE bool may_split(const World& w) const {
    int contacts = 0;
    for (int row = 0; row < w.rows; ++row) {
      if (w.type[row] < row_type::joint_limit) return false;
      if (w.type[row] >= row_type::frictionless && !continues_contact(w, row)) ++contacts;
    }
    return contacts <= most_contacts;
  }

  // A contact joins the trees of all its rows: the first edge alone may be zero on a tree that the others move.
  [[nodiscard]] SIMT_DEVICE int label_rows(const Matrix<const float>& J, const World& w, const Labels& labels) const {
    for (int row = 0; row < w.rows; ++row) {
      const int first = labels.of_row[row];
      if (continues_contact(w, row)) labels.join(labels.of_row[row - 1], first);
      labels.join(first, labels.last_of_row[row]);
      if (labels.last_of_row[row] <= first + 1) continue;
      // A tendon or a flex moves more than two.
      for (int dof = forest.tree_start[first + 1]; dof < forest.tree_start[labels.last_of_row[row]]; ++dof) {
        if (J(row, dof) != 0) labels.join(first, forest.tree_of[dof]);
      }
    }
    std::int16_t count = 0;
    for (int row = 0; row < w.rows; ++row) {
      std::int16_t& number = labels.number[labels.root(labels.of_row[row])];
      if (number < 0) number = count++;
      labels.of_row[row] = number;
    }
    return count <= most_components || planted(Fault::no_fallback) ? count : whole_world;
  }
};

void enqueue(Call& call) {
  const Problem problem(call);
  const Forest forest = call.prepared<ForestTables>().device;
  const Component kernel{problem,
                         forest,
                         call.tunable("contacts"),
                         call.tunable("components"),
                         call.scalars<std::int32_t>("whole_world"),
                         call.vectors<const float>("tree_inertia", (problem.rules & rule::trace_scale) == 0)};
  launch_block_per_item(call, problem.worlds, smaller(kernel.most_components, forest.trees + 1), kernel,
                        call.tunable("width"),
                        Labels::bytes(call.planted(Fault::uncounted_trees) ? -1 : forest.trees, problem.A.rows));
}

const Registration registration{{
    .name = "noslip/component",
    .summary = "a block for each connected component, which stops on its own improvement",
    .claims = deterministic,
    .operands = {option("islands", {1}), {"efc_force"}, {"efc_sweeps"}, {"whole_world"}},
    .tunables = {{"width", 128, 32, BlockTeam::max_width, 32},
                 {"contacts", 512, 1, limit::contacts},
                 {"components", 32, 1, 256}},
    .twins = {{.variant = "noslip/block", .where = "whole_world"},
              {.variant = "noslip/block", .where = "noslip_tolerance=-inf"}},
    .float32 = enqueue,
}};

}  // namespace
}  // namespace truestep::gpu::noslip
