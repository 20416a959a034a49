// The `solve` stage.
#include "harness/stages/common/trees.hpp"
#include "harness/stages/solve/judge.hpp"
#include "harness/stages/solve/script.hpp"
#include "harness/stages/stage_data.hpp"
#include "reference/solve.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

using reference::Exact;

struct Option {
  const char* name;
  bool integer;
  double standard, least, most;
};

const std::array<Option, 8> options{{{"solver", true, solver::newton, solver::cg, solver::newton},
                                     {"cg_rule", true, cg_rule::hager_zhang, 0, 1},
                                     {"stop_rule", true, stop_rule::mujoco, 0, 1},
                                     {"islands", true, 0, 0, 1},
                                     {"iterations", true, 100, 0, limit::iterations},
                                     {"ls_iterations", true, 50, 0, limit::iterations},
                                     {"tolerance", false, 1e-6, 0, 1e30},
                                     {"ls_tolerance", false, 0.01, 0, 1e30}}};

// Each of M's diagonal blocks as one chain.
Array chains_of(const Array& M) {
  const int n = M.extent(1);
  std::vector<int> reach(n);
  for (std::size_t first = 0, row = 0; first < M.size(); first += n, row = (row + 1) % n) {
    for (int column = 0; column < n; ++column) {
      if (M.get(first + column) != 0) reach[column] = std::max(reach[column], static_cast<int>(row));
    }
  }
  Array parents(Type::int32, {M.extent(0), n});
  for (int dof = 0, end = -1; dof < n; end = std::max(end, reach[dof]), ++dof) {
    for (int sample = 0; sample < M.extent(0); ++sample) parents.set(sample * n + dof, dof > end ? -1 : dof - 1);
  }
  return parents;
}

void check_layout(const Arrays& sample) {
  const reference::Forest forest = forest_of(sample);
  for (Index i = 0; i < forest.dofs(); ++i) {
    for (Index j = i - 1, ancestor = forest.parent[i]; j >= 0; --j) {
      if (j == ancestor) {
        ancestor = forest.parent[j];
      } else if (const double entry = sample.at("M").get(i * forest.dofs() + j); entry != 0) {
        throw InputError("M[{},{}] is {}, but by dof_parentid and dof_simplenum the two dofs are not coupled", i, j,
                         entry);
      }
    }
  }
}

// The cone's cost joins the quadratic one only if D[k] = D[0]·(friction[k − 1] / μ)².
void check_cones(const Arrays& sample) {
  for (const auto& c : constraints_of<double>(sample)) {
    if (c.type != row_type::elliptic) continue;
    if (!sample.contains("contact_mu")) throw InputError("contact_mu is missing, though row {} is elliptic", c.first);
    for (Index k = 1; k < c.size; ++k) {
      const double D = sample.at("efc_D").get(c.first + k);
      const double expected = sample.at("efc_D").get(c.first) * std::pow(c.scales[k] / c.scales[0], 2);
      if (c.scales[0] > 0 && abs(D / expected - 1) < 1e-3) continue;
      throw InputError("efc_D[{}] is {}, but the cone's first row, its contact_mu of {} and its friction call for {}",
                       c.first + k, D, c.scales[0], expected);
    }
  }
}

// Where M is not positive definite, the certificate is −1 and the rest is 0.
template <class Real>
Arrays minimiser_in(const Arrays& sample) {
  const auto problem = constraint_problem<Real>(sample);
  reference::Vector<Real> qacc = reference::Vector<Real>::Zero(problem.qfrc_smooth.size());
  reference::Vector<Real> force = reference::Vector<Real>::Zero(problem.D.size());
  double certificate = -1;
  if (const auto of_M = reference::factor(problem.M.dense)) {
    // Doubles find the active set, which leaves few of the costly iterations.
    const auto rough = reference::minimise<double>(constraint_problem<double>(sample), qacc.template cast<double>());
    qacc = reference::minimise<Real>(problem, rough.allFinite() ? rough.template cast<Real>().eval() : qacc);
    force = problem.forces(problem.residuals(qacc));
    certificate = static_cast<double>(reference::certificate(problem, *of_M, qacc));
  }
  return {{"qacc", to_array(qacc, Type::float64)},
          {"efc_force", to_padded_array<Real>(force, Type::float64, sample.at("efc_D").shape())},
          {"qfrc_constraint", to_array(problem.J.transposed_times(force), Type::float64)},
          {"certificate", filled(Type::float64, {}, certificate)}};
}

class Solve final : public Stage {
 public:
  Solve()
      : Stage("solve", "the constrained acceleration, by Newton or CG", "qacc efc_force qfrc_constraint certificate") {}

  [[nodiscard]] std::map<std::string, std::string> unjudged_outputs(const Arrays& /*in*/,
                                                                    const Arrays& out) const override {
    std::map<std::string, std::string> reasons;
    for (const auto& [name, values] : pick(out, {"Mgrad", "search", "alpha"}))
      reasons[name] = "it is judged only against the iteration before, which `truestep verify` asks of a plugin";
    return reasons;
  }

  void check_values(const Arrays& sample) const override {
    require_symmetric("M", sample.at("M"));
    check_constraints(sample);
    check_cones(sample);
    require_finite("efc_aref", sample.at("efc_aref"), integer(sample, "nefc"));
    for (const auto& [name, values] : pick(sample, {"qfrc_smooth", "qacc_smooth", "qacc_warmstart"}))
      require_finite(name, values, values.size());
    for (const Option& option : options) require_range(sample, option.name, option.least, option.most);
    require_range(sample, "meaninertia", 0, 1e30);
    require_range(sample, "start_rule", start_rule::cheaper, start_rule::warm);
    if (sample.contains("dof_parentid")) check_layout(sample);
    for (const char* name : {"dof_parentid", "qLD", "qLDiagInv"}) {
      if (!sample.contains(name) && (sample.contains("qLD") || sample.contains("qLDiagInv")))
        throw InputError("{} is missing, though the rest of the factor is there", name);
    }
    if (sample.contains("qLD")) check_factor(sample);
  }

  void add_defaults(Arrays& in) const override {
    add_options_and(in, {"qLD", "qacc_smooth", "meaninertia"}, from_mass);
  }
  // The judge needs no factor, and no more digits than it has itself.
  void add_defaults_for_judge(Arrays& in) const override {
    add_options_and(in, {"qacc_smooth", "meaninertia"}, smooth_part<Wide>);
  }

  [[nodiscard]] Script script(const StageData& data, const Abilities& abilities) const override {
    return solve_script(data, abilities);
  }
  [[nodiscard]] bool needs_further_calls() const override { return true; }
  [[nodiscard]] Script shadow_script(const StageData& data, const Abilities& abilities) const override {
    return solve_gates(data, abilities);
  }
  [[nodiscard]] Arrays single_call(const Arrays& in, const Abilities& abilities) const override {
    return solve_as_shipped(in, abilities);
  }

  [[nodiscard]] Arrays truth(const Arrays& sample) const override { return minimiser_in<Exact>(sample); }
  [[nodiscard]] Arrays truth_for_judge(const Arrays& sample) const override { return minimiser_in<Wide>(sample); }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override { return judge_solve(trial); }

  [[nodiscard]] std::vector<Field> further_inputs() const override { return fields_named("qacc_one_step_start=qacc?"); }
  [[nodiscard]] std::vector<Field> further_outputs() const override {
    return fields_named("qacc_polished=qacc qacc_one_step=qacc");
  }
  [[nodiscard]] Arrays inputs_for_further_calls(const Arrays& sample, const Arrays& truth) const override {
    return {{"qacc_one_step_start", start_within_one_step(sample, truth.at("qacc"))}};
  }
  [[nodiscard]] StageData further_results(const StageData& data, const StageRunner& run) const override {
    return data.out.contains("qacc") ? results_of_gates(data, run) : StageData{};
  }

  [[nodiscard]] std::vector<std::string> notes_on_dump(const Arrays& out) const override {
    std::vector<std::string> notes;
    if (!out.contains("qacc_polished"))
      notes.emplace_back("gate-polished could not run: there is no /solve/out/qacc_polished");
    if (!out.contains("qacc_one_step"))
      notes.emplace_back("gate-one-step could not run: there is no /solve/out/qacc_one_step");
    return notes;
  }

  std::vector<Finding> complete_foreign_trial(Trial& trial) const override {
    add_calls_of_gates(trial);
    return {};
  }

  // In the bound of a polished Newton solve, about `before`.
  [[nodiscard]] std::optional<double> distance(const Arrays& sample, const std::string& name, const Array& before,
                                               const Array& after) const override {
    if (name != "qacc") return std::nullopt;
    const reference::SolveMetric metric(constraint_problem<Wide>(sample), to_vector(before),
                                        rounding_of(Type::float32));
    return static_cast<double>(metric.error(to_vector(after)) /
                               (thresholds::solve::newton_factor * metric.floor(metric.minimiser.cwiseAbs())));
  }

 private:
  // `derive` makes the arrays that `derived` names.
  static void add_options_and(Arrays& in, const std::vector<std::string>& derived, Arrays (*derive)(const Arrays&)) {
    for (const Option& option : options) {
      if (!in.contains(option.name))
        in[option.name] = filled(option.integer ? Type::int32 : Type::float32, {sample_count(in)}, option.standard);
    }
    if (!in.contains("dof_parentid")) {
      in.erase("dof_simplenum");
      in["dof_parentid"] = chains_of(in.at("M"));
    }
    if (pick(in, derived).size() < derived.size())
      in.merge(for_each_sample(pick(in, {"M", "qfrc_smooth", "dof_parentid", "dof_simplenum"}), derive));
    in.try_emplace("qacc_warmstart", in.at("qacc_smooth"));
  }

  template <class Real>
  static Arrays smooth_part(const Arrays& sample) {
    const auto M = to_matrix<Real>(sample.at("M"));
    const auto force = to_vector<Real>(sample.at("qfrc_smooth"));
    const auto factored = reference::factor(M);
    return {{"qacc_smooth", to_array(factored ? reference::solve(*factored, force) : force, Type::float32)},
            {"meaninertia", filled(Type::float32, {}, abs(static_cast<double>(M.trace() / M.rows())))}};
  }

  static Arrays from_mass(const Arrays& sample) {
    const reference::Forest forest = forest_of(sample);
    Arrays made = smooth_part<Exact>(sample);
    made.merge(
        pick(rounded_factors(forest, reference::to_sparse(forest, to_matrix<Exact>(sample.at("M")))), factor_names));
    return made;
  }
};

}  // namespace

const Stage& solve_stage() {
  static const Solve stage;
  return stage;
}

}  // namespace truestep
