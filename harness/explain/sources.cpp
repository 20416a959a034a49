#include "harness/explain/sources.hpp"

#include "harness/explain/true_run.hpp"
#include "harness/stages/common/matrices.hpp"
#include "harness/step/model.hpp"
#include "reference/cholesky.hpp"

namespace truestep {
namespace {

using DofForces = reference::Vector<double>;

// A rise is followed until it has grown so much, and has left ordinary speeds behind. Later all forces are large.
constexpr double followed_growth = 30, followed_speed = 0.1;
constexpr int steps_of_a_slow_rise = 200;
constexpr std::size_t most_suspects = 3;

// The force of each source on the dofs, in one evaluation.
class ForceSplit {
 public:
  ForceSplit(const reference::StepModel& model, reference::StepData<double>& data) : m(model), data_(data) {
    add_actuators();
    DofForces passive = to_vector(data_.reals["qfrc_passive"]);
    for (int tendon = 0; tendon < m.ntendon; ++tendon) passive -= add_tendon(tendon);
    for (int dof = 0; dof < m.nv; ++dof) {
      of({Source::joint, m.dof_jntid[dof]})[dof] = passive[dof];
      of({Source::bias, m.dof_jntid[dof]})[dof] = -data_.reals["qfrc_bias"][dof];
    }
    for (int row = 0; row < data_.integers["nefc"][0]; ++row) {
      const Eigen::Map<const DofForces> J(&data_.reals["efc_J"][static_cast<std::size_t>(row) * m.nv], m.nv);
      of(source_of_row(data_.integers["efc_type"][row], data_.integers["efc_id"][row])) +=
          J * data_.reals["efc_force"][row];
    }
  }

  std::map<Source, DofForces> forces;

 private:
  DofForces& of(const Source& source) { return forces.try_emplace(source, DofForces::Zero(m.nv)).first->second; }

  void add_actuators() {
    for (int id = 0; id < m.nu; ++id) {
      const double force = data_.reals["actuator_force"][id];
      DofForces& own = of({Source::actuator, id});
      for (int k = 0; m.ntrn > 0 && k < m.actuator_J_rownnz[id]; ++k) {
        const int slot = m.actuator_J_rowadr[id] + k;
        own[m.actuator_J_colind[slot]] = force * data_.reals["actuator_J"][slot];
      }
      const int joint = m.actuator_trnid[2 * id];
      for (int k = 0; m.ntrn == 0 && k < joint_type::dofs[m.jnt_type[joint]]; ++k)
        own[m.jnt_dofadr[joint] + k] = force * m.actuator_gear[6 * id + k];
    }
  }

  const DofForces& add_tendon(int id) {
    const double length = data_.reals["ten_length"][id];
    const double* rest = m.tendon_lengthspring + 2 * id;
    const double force = m.tendon_stiffness[id] * (std::max(rest[0], std::min(length, rest[1])) - length) -
                         m.tendon_damping[id] * data_.reals["ten_velocity"][id];
    DofForces& own = of({Source::tendon, id});
    for (int slot = m.ten_J_rowadr[id]; slot < m.ten_J_rowadr[id] + m.ten_J_rownnz[id]; ++slot)
      own[m.ten_J_colind[slot]] = force * data_.reals["ten_J"][slot];
    return own;
  }

  Source source_of_row(int type, int id) {
    if (type == row_type::equality) return {Source::equality, id};
    if (type == row_type::dof_friction) return {Source::joint, m.dof_jntid[id]};
    if (type == row_type::tendon_friction) return {Source::tendon, id};
    if (type == row_type::joint_limit) return {Source::joint_limit, id};
    if (type == row_type::tendon_limit) return {Source::tendon_limit, id};
    return {Source::contact, data_.integers["contact_geom"][2 * id], data_.integers["contact_geom"][2 * id + 1]};
  }

  const reference::StepModel& m;
  reference::StepData<double>& data_;
};

void add_suspects(const std::map<Source, double>& work, std::vector<Source>& suspects) {
  std::vector<std::pair<Source, double>> ranked(work.begin(), work.end());
  std::ranges::stable_sort(ranked, std::greater(), &std::pair<Source, double>::second);
  ranked.resize(std::min(ranked.size(), most_suspects));
  for (const auto& [source, done] : ranked) {
    if (suspects.empty() || (done > 0 && std::ranges::count(suspects, source) == 0)) suspects.push_back(source);
  }
}

}  // namespace

std::string name_of_source(const ModelNames& names, const Source& source) {
  switch (source.kind) {
    case Source::actuator: {
      const std::string actuator = names.named("actuator", source.id);
      return actuator + names.of_target(source.id);
    }
    case Source::joint:
    case Source::bias:
      return names.of_joint(source.id);
    case Source::tendon:
      return names.named("tendon", source.id);
    case Source::equality:
      return names.named("equality", source.id);
    case Source::joint_limit:
      return "the limit of " + names.of_joint(source.id);
    case Source::tendon_limit:
      return "the limit of " + names.named("tendon", source.id);
    default:
      const std::string first = names.of_geom(source.id);
      return fmt::format("the contact of {} and {}", first, names.of_geom(source.second));
  }
}

Rise measure_rise(const Recording& recording, int from) {
  const std::vector<double> speeds =
      true_speeds(recording, from, steps_of_a_slow_rise, std::max(1.0, followed_growth * recording.speed_at(from)));
  // The last place at which it was well under its end is in the rise, even if that swings.
  int last = static_cast<int>(speeds.size()) - 1;
  const int onset = onset_of(speeds, 1.002);
  for (int i = last; i > onset; --i) {
    if (speeds[i] >= std::max(followed_speed, followed_growth * speeds[onset])) last = i;
  }
  int first = last - 1;
  // A fast rise shows in its last step, where other motion hides least of it.
  const double followed =
      speeds[last] > 2 * speeds[first] && speeds[first] > 2 * speeds[std::max(first - 1, 0)] ? 2 : followed_growth;
  while (first > onset && speeds[first] > speeds[last] / followed) --first;

  const ModelView m(recording.scenario.model);
  Rise rise{.factor = std::pow(speeds[last] / std::max(speeds[first], 1e-9), 1.0 / (last - first)), .sources = {}};
  std::map<Source, double> work;
  std::map<Source, double> earlier_work;
  TrueRun run(recording, from);
  for (int i = 0; i < last; ++i) {
    const DofForces before = to_vector(run.data().reals["qvel"]);
    std::map<Source, DofForces> forces;
    reference::Matrix<double> M;
    run.step([&](int evaluation) {
      if (evaluation > 0) return;
      forces = ForceSplit(*m, run.data()).forces;
      M = run.reference().problem().M.dense;
    });
    // An explicit step changes the kinetic energy by its forces times the mean of the two velocities. The first
    // evaluation of RK4 says only how large each force is.
    const DofForces after = to_vector(run.data().reals["qvel"]);
    for (const auto& [source, force] : forces) {
      const double done = force.dot(before + after);
      (i < first ? earlier_work : work)[source] += std::isnan(done)              ? 0
                                                   : recording.scenario.is_rk4() ? std::abs(done)
                                                                                 : done;
    }
    if (i + 1 < last) continue;
    const auto factored = reference::factor(M);
    const DofForces inertias = factored ? DofForces(inverse(*factored).diagonal().cwiseInverse()) : M.diagonal();
    ((after - before).cwiseAbs2().cwiseProduct(inertias)).maxCoeff(&rise.dof);
    rise.inertia = inertias[rise.dof];
  }
  // The forces of a fast motion may end what a slower rise has begun.
  add_suspects(work, rise.sources);
  add_suspects(earlier_work, rise.sources);
  return rise;
}

}  // namespace truestep
