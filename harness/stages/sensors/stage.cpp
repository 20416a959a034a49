// The `sensors` stage.
#include "harness/core/text.hpp"
#include "harness/stages/common/constraints.hpp"
#include "harness/stages/common/model_stage.hpp"
#include "harness/stages/common/trees.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/step/sensors.hpp"
#include "reference/sensors/sensors.hpp"
#include "reference/solve.hpp"

namespace truestep {
namespace {

// Of one sensor: every way for eight ties.
constexpr int most_tries_of_a_sensor = 256;

const char* check_of_sensor(int type) {
  if (type == sensor::touch || type == sensor::contact) return "bound-touch";
  if (type == sensor::force || type == sensor::torque) return "bound-wrench";
  if (type <= sensor::magnetometer) return "bound-imu";
  if (type <= sensor::tendon_limit_force) return "bound-coordinate";
  return type >= sensor::subtree_com && type <= sensor::subtree_angmom ? "bound-subtree" : "bound-pose";
}

Finding compare_reading(const reference::StepModel& m, int id, const Array& output,
                        const std::vector<Bounded>& expected) {
  WideVector value(expected.size());
  WideVector truth(expected.size());
  WideVector bound(expected.size());
  for (Index k = 0; k < value.size(); ++k) {
    value[k] = output.get(m.sensor_adr[id] + k);
    truth[k] = expected[k].value();
    bound[k] = bound_of(expected[k], output);
  }
  const auto entry = [&](Index k) {
    return fmt::format("sensordata[{}] (value {} of sensor {}, {})", m.sensor_adr[id] + k, k, id,
                       name_of_sensor_type(m.sensor_type[id]));
  };
  return compare_entries(check_of_sensor(m.sensor_type[id]), entry, value, truth, bound);
}

// A tie excuses only the sensor that has it, and no value that is not finite.
void judge_sensor(const reference::StepModel& m, const reference::SensorReadings<Bounded>& readings, int id,
                  const Array& output, std::vector<Finding>& findings) {
  std::vector<Finding> tries;
  const auto fits = [&] {
    return tries.emplace_back(compare_reading(m, id, output, readings.read(id))).verdict != Verdict::fail;
  };
  const reference::TieSearch search = reference::search_ties(fits, most_tries_of_a_sensor);
  const auto is_as_first = [&](const Finding& one) { return one.reason == tries.front().reason; };
  if (search.outcome == reference::TieSearch::fits) {
    findings.push_back(tries.back());
  } else if (search.outcome == reference::TieSearch::misfit || !tries.front().ratio ||
             std::ranges::all_of(tries, is_as_first)) {
    findings.push_back(tries.front());
    return;
  }
  if (const auto tie = describe_tie(search, fmt::format("in sensor {}, ", id))) findings.push_back(*tie);
}

std::vector<Finding> name_uncovered_sensors(const reference::StepModel& m) {
  std::map<std::string, std::vector<int>> sensors;
  for (int id = 0; id < m.nsensor; ++id) {
    if (m.sensor_uncovered[id] != uncovered_sensor::no)
      sensors[feature_of_sensor(m.sensor_type[id], m.sensor_uncovered[id])].push_back(id);
  }
  std::vector<Finding> findings;
  findings.reserve(sensors.size());
  for (const auto& [feature, ids] : sensors) {
    findings.push_back({.check = feature,
                        .verdict = Verdict::skipped,
                        .reason = fmt::format("the step does not cover {}; the model has {}, from sensor {} on",
                                              feature, ids.size(), ids.front()),
                        .uncovered = true});
  }
  return findings;
}

// The solve of a golden is of MuJoCo's rows, and this stage needs the forces of the reference's own.
Arrays solve_own_rows(Arrays sample) {
  sample["M"] = to_array(dense_mass(forest_of(sample), to_vector<double>(sample.at("M"))), Type::float64);
  const auto problem = constraint_problem<double>(sample);
  const reference::Vector<double> qacc = minimise(problem, to_vector<double>(sample.at("qacc")));
  return {{"qacc", to_array(qacc, Type::float32)},
          {"efc_force", to_padded_array<double>(problem.forces(problem.residuals(qacc)), Type::float32,
                                                sample.at("efc_type").shape())}};
}

class Sensors final : public ModelStage {
 public:
  Sensors() : ModelStage("sensors", "what the sensors read, after the solve") {}

  void link_inputs(const Golden& golden, Arrays& in) const override {
    if (!golden.sampled.contains("sensor_type")) return;
    ModelStage::link_inputs(golden, in);
    Arrays problem = pick(in, {"qacc", "contact_dim", "contact_friction", "dof_parentid", "dof_simplenum"});
    problem.merge(pick(golden.stages.at("dynamics").truth, {"M", "qfrc_smooth"}));
    problem.insert(golden.stages.at("rows").truth.begin(), golden.stages.at("rows").truth.end());
    for (const auto& [name, values] : for_each_sample(problem, solve_own_rows)) in[name] = values;
  }

  void check_constants(const Arrays& sample) const override {
    if (!sample.contains("sensor_type")) throw InputError("sensor_type is missing, so there is no sensor to read");
    ModelStage::check_constants(sample);
  }

  void check_values(const Arrays& sample) const override {
    ModelStage::check_values(sample);
    const ModelView m(sample);
    require_range(sample, "nefc", 0, sample.at("efc_type").extent(0));
    require_indices(sample, "efc_type", 0, row_type::elliptic + 1, integer(sample, "nefc"));
    const int contacts = std::min(integer(sample, "ncon"), sample.at("contact_dim").extent(0));
    const std::array counts{m->neq, m->nv, m->ntendon, m->njnt, m->ntendon, contacts, contacts, contacts};
    for (int row = 0; row < integer(sample, "nefc"); ++row) {
      const double id = sample.at("efc_id").get(row);
      require_that(id >= 0 && id < counts.at(static_cast<std::size_t>(sample.at("efc_type").get(row))), "efc_id", row,
                   "a constraint of the row's type");
    }
  }

  // It is 0 for a sensor that is not covered.
  [[nodiscard]] Arrays truth(const Arrays& sample) const override {
    const ModelView m(sample);
    auto data = step_data_of<reference::Exact>(sample);
    const reference::SensorReadings readings(*m, data);
    Array values(Type::float64, {m->nsensordata});
    for (int id = 0; id < m->nsensor; ++id) {
      if (m->sensor_uncovered[id] != uncovered_sensor::no) continue;
      int entry = m->sensor_adr[id];
      for (const reference::Exact& value : readings.read(id)) values.set(entry++, static_cast<double>(value));
    }
    return {{"sensordata", values}};
  }

  [[nodiscard]] std::vector<Finding> judge(const Trial& trial) const override {
    const Array& output = trial.outputs.front().at("sensordata");
    std::vector<Finding> findings;
    std::vector<Finding> uncovered;
    with_readings(trial.inputs.front(), output, trial.sharp, [&](const auto& m, const auto& readings, int id) {
      if (findings.empty()) uncovered = name_uncovered_sensors(m);
      judge_sensor(m, readings, id, output, findings);
    });
    findings = worst_of_each_check(findings);
    findings.insert(findings.end(), uncovered.begin(), uncovered.end());
    return findings;
  }

  [[nodiscard]] std::optional<double> distance(const Arrays& sample, const std::string& /*name*/, const Array& before,
                                               const Array& after) const override {
    double worst = 0;
    with_readings(sample, before, true, [&](const auto& m, const auto& readings, int id) {
      std::vector<Bounded> expected = readings.read(id);
      for (int k = 0; k < m.sensor_dim[id]; ++k) expected[k] = {before.get(m.sensor_adr[id] + k), expected[k].error()};
      worst = std::max(worst, compare_reading(m, id, after, expected).ratio.value_or(HUGE_VAL));
    });
    return worst;
  }

 private:
  // Calls visit(model, readings, id) for each sensor that is covered.
  static void with_readings(const Arrays& in, const Array& output, bool sharp, const auto& visit) {
    const ModelView m(in);
    StepData<Bounded> data = step_data_of<Bounded>(in);
    data.observed = step_data_of<double>({{"sensordata", output}}).reals;
    data.sharp = sharp;
    const reference::SensorReadings readings(*m, data);
    for (int id = 0; id < m->nsensor; ++id) {
      if (m->sensor_uncovered[id] == uncovered_sensor::no) visit(*m, readings, id);
    }
  }
};

}  // namespace

const Stage& sensors_stage() {
  static const Sensors stage;
  return stage;
}

}  // namespace truestep
