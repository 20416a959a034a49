// Inertia matrices on trees of a chosen shape, and constraint rows of every type between them.
#include <array>

#include "harness/capture/solver_stages.hpp"
#include "harness/cases/generators.hpp"
#include "harness/stages/common/trees.hpp"

namespace truestep {
namespace {

using reference::Forest;
using Values = reference::Vector<double>;

constexpr std::array row_settings{"equalities", "losses", "limits", "pyramids", "cones"};

// Depth first: a root, and its `size` − 1 descendants dealt evenly to its children.
void add_tree(std::vector<std::int32_t>& parents, int parent, int size, int children) {
  const auto root = static_cast<int>(parents.size());
  parents.push_back(parent);
  for (int child = 0; child < children; ++child) {
    if (const int share = (size - 1 + child) / children; share > 0) add_tree(parents, root, share, children);
  }
}

Arrays lay_out_trees(const std::string& shape, int n) {
  struct Kind {
    int size, children;
    bool simple = false;
  };
  // Sizes on both sides of where the dense kernels change their method, and then many small trees.
  const std::vector<Kind> kinds{{6, 1, true}, {6, 1},  {1, 1},       {7, 2}, {5, 2}, {41, 3},
                                {65, 2},      {40, 1}, {3, 1, true}, {2, 1}, {4, 3}};
  std::vector<std::int32_t> parents;
  Array simple(Type::int32, {n});
  for (std::size_t tree = 0; std::ssize(parents) < n; ++tree) {
    const Kind kind = shape == "forest" ? kinds[tree < kinds.size() ? tree : kinds.size() - 1 - tree % 3]
                                        : Kind{n, shape == "chain" ? 1 : 3};
    const auto first = static_cast<int>(parents.size());
    const int size = std::min(kind.size, n - first);
    add_tree(parents, -1, size, kind.children);
    for (int i = 0; i < size && kind.simple; ++i) simple.set(first + i, size - i);
  }
  const Array parentid(Type::int32, {n});
  std::ranges::copy(parents, parentid.values<std::int32_t>().begin());
  return {{"dof_parentid", parentid}, {"dof_simplenum", simple}};
}

// LᵀDL of a random factor, with each dof in the unit that `units` gives.
Values random_inertia(const Forest& forest, const SampleSettings& settings, const Values& units, Random& random) {
  const Index spoilt = settings.contains("negative-pivot")
                           ? static_cast<Index>(settings.at("negative-pivot") * (forest.dofs() - 1))
                           : -1;
  Values M = Values::Zero(forest.entries());
  Values row(forest.dofs());
  for (Index k = 0; k < forest.dofs(); ++k) {
    const double pivot = random.uniform(0.5, 2) * (k == spoilt ? -1 : 1);
    const double reach = setting(settings, "coupling", 1) / std::sqrt(static_cast<double>(forest.depth(k) + 1));
    for (Index i = k; i >= 0; i = forest.parent[i]) row[i] = units[i] * (i == k ? 1 : reach * random.uniform());
    for (Index i = k; i >= 0; i = forest.parent[i]) {
      for (Index j = i; j >= 0; j = forest.parent[j]) M[forest.slot(i, j)] += pivot * row[i] * row[j];
    }
  }
  return M;
}

class RowMaker {
 public:
  RowMaker(const Forest& forest, const Values& units, double stiffness, Random& random)
      : forest_(forest), units_(units), stiffness_(stiffness), random_(random) {}

  void add_single(std::int32_t type) {
    const bool between_bodies = type == row_type::equality;
    const Index dof = random_.below(static_cast<int>(forest_.dofs()));
    const Values J = between_bodies ? direction(two_bodies()) : Values(Values::Unit(forest_.dofs(), dof) * units_[dof]);
    const double D = weight();
    add(type, J, D, 5 * random_.uniform());
    if (type == row_type::dof_friction) rows_.back()["efc_frictionloss"].set(0, random_.uniform(0.1, 3));
  }

  void add_contact(bool elliptic, int dim) {
    const std::array bodies = two_bodies();
    const Values normal = direction(bodies);
    const double D = weight();
    const double aref = random_.uniform(-2, 5);
    const Array friction(Type::float32, {max_contact_dim - 1});
    for (int k = 0; k < max_contact_dim - 1; ++k)
      friction.values<float>()[k] = static_cast<float>(random_.uniform(0.3, 1) * (k < 2 ? 1 : 0.2));
    const double mu = static_cast<float>(friction.get(0) / std::sqrt(random_.uniform(1, 4)));
    if (dim == 1 || elliptic) add(dim == 1 ? row_type::frictionless : row_type::elliptic, normal, D, aref);
    for (int k = 1; k < dim; ++k) {
      const double coefficient = friction.get(k - 1);
      const Values tangent = direction(bodies);
      const double slip = 3 * random_.uniform();
      if (elliptic) add(row_type::elliptic, tangent, D * coefficient * coefficient / (mu * mu), slip);
      for (int side = 1; side >= -1 && !elliptic; side -= 2)
        add(row_type::pyramidal, normal + side * coefficient * tangent, D, aref + side * coefficient * slip);
    }
    contacts_.push_back({{"contact_dim", filled(Type::int32, {}, dim)},
                         {"contact_mu", filled(Type::float32, {}, mu)},
                         {"contact_friction", friction}});
  }

  // With one row of padding, so that a sample without rows still has the arrays.
  Arrays finish() {
    const auto nefc = static_cast<double>(rows_.size());
    add(row_type::equality, Values::Zero(forest_.dofs()), 0, 0);
    Arrays arrays = stack(rows_);
    arrays.merge(stack(contacts_));
    arrays["nefc"] = filled(Type::int32, {}, nefc);
    return arrays;
  }

 private:
  double weight() { return stiffness_ * interpolate_ratio(16, random_.uniform(0, 1)); }

  // Each by its last dof. The second is often the world.
  std::array<Index, 2> two_bodies() {
    const auto dofs = static_cast<int>(forest_.dofs());
    const Index first = random_.below(dofs);
    return {first, random_.chance(0.6) ? -1 : random_.below(dofs)};
  }

  Values direction(const std::array<Index, 2>& bodies) {
    Values row = Values::Zero(forest_.dofs());
    for (const Index last : bodies) {
      for (Index dof = last; dof >= 0; dof = forest_.parent[dof]) row[dof] += units_[dof] * random_.uniform();
    }
    return row;
  }

  void add(std::int32_t type, const Values& J, double D, double aref) {
    rows_.push_back({{"efc_J", to_array(J, Type::float32)},
                     {"efc_D", filled(Type::float32, {}, D)},
                     {"efc_aref", filled(Type::float32, {}, aref)},
                     {"efc_frictionloss", filled(Type::float32, {}, 0)},
                     {"efc_type", filled(Type::int32, {}, type)},
                     {"efc_id", filled(Type::int32, {}, static_cast<double>(contacts_.size()))}});
  }

  const Forest& forest_;
  const Values& units_;
  double stiffness_;
  Random& random_;
  std::vector<Arrays> rows_, contacts_;
};

Arrays random_rows(const Forest& forest, const SampleSettings& settings, const Values& units, Random& random) {
  constexpr std::array singles{row_type::equality, row_type::dof_friction, row_type::joint_limit};
  constexpr std::array dims{3, 4, 6, 1};
  RowMaker maker(forest, units, setting(settings, "stiff", 1), random);
  for (std::size_t kind = 0; kind < row_settings.size(); ++kind) {
    for (int i = 0; i < setting(settings, row_settings[kind], 0); ++i) {
      kind < singles.size() ? maker.add_single(singles[kind])
                            : maker.add_contact(kind + 1 == row_settings.size(), dims[i % dims.size()]);
    }
  }
  return maker.finish();
}

}  // namespace

bool asks_for_rows(const SampleSettings& settings) {
  return std::ranges::any_of(row_settings, [&](const char* name) { return settings.contains(name); });
}

Arrays generate_trees(const std::string& shape, int n, bool with_rows, const SampleSettings& settings, Random& random) {
  Arrays sample = lay_out_trees(shape, n);
  const Forest forest = forest_of(sample);
  const double spread = setting(settings, "scale", 1);
  Values units(n);
  for (double& unit : units) unit = interpolate_ratio(spread * spread, random.uniform(0, 1)) / spread;
  const Values M = random_inertia(forest, settings, units, random);
  sample["qfrc_smooth"] =
      to_array((5 * to_vector<double>(random_values({n}, random))).cwiseProduct(units).eval(), Type::float32);
  sample["M"] = with_rows ? to_array(reference::to_dense(forest, {.first = 0, .size = n}, M), Type::float32)
                          : to_array(M, Type::float32);
  if (!with_rows) return sample;

  sample["qacc_warmstart"] =
      to_array(to_vector<double>(random_values({n}, random)).cwiseQuotient(units).eval(), Type::float32);
  sample["noslip_iterations"] = filled(Type::int32, {}, standard_sweeps);
  sample["noslip_tolerance"] = filled(Type::float32, {}, interpolate_ratio(1e6, random.uniform(0, 1)) * 1e-6);
  sample["islands"] = filled(Type::int32, {}, 0);
  sample.merge(random_rows(forest, settings, units, random));
  return sample;
}

}  // namespace truestep
