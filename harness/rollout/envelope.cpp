#include "harness/rollout/envelope.hpp"

#include <nlohmann/json.hpp>

#include "harness/core/parallel.hpp"
#include "harness/core/random.hpp"
#include "harness/steppers/reference_run.hpp"
#include "reference/step/collision.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

using Disturbed = ReferenceRun::Disturbed;

// Every step at first, and then further and further apart.
Array checkpoints_within(std::int64_t steps) {
  std::vector<std::int32_t> all;
  for (int k = 1, step = 1; step <= std::min<std::int64_t>(steps, Envelope::most_steps); step += (++k + 1) / 2)
    all.push_back(step);
  Array array(Type::int32, {std::ssize(all)});
  std::ranges::copy(all, array.values<std::int32_t>().begin());
  return array;
}

// NaN is infinitely far.
template <class Values>
double distance(std::span<const double> a, const Values& b) {
  double most = 0;
  for (std::size_t i = 0; i < a.size(); ++i)
    most = std::max(most, std::isnan(a[i] - b[i]) ? HUGE_VAL : std::abs(a[i] - b[i]));
  return most;
}

void follow_world(const Scenario& scenario, std::int64_t world, Disturbed reach,
                  std::span<const std::int32_t> checkpoints, const Array& qpos, Array widths,
                  const std::function<bool()>& stop) {
  Random random(scenario.seed ^ world << 20);
  ReferenceRun exact(scenario, world, scenario.initial_state(world), true);
  std::vector<ReferenceRun> nearby;
  nearby.reserve(thresholds::envelope::nearby_trajectories);
  while (std::ssize(nearby) < thresholds::envelope::nearby_trajectories) {
    nearby.emplace_back(scenario, world, scenario.initial_state(world), false).disturb(reach, [&] {
      return thresholds::envelope::disturbance * random.uniform();
    });
  }
  const std::vector<double>& reference = exact.data.reals["qpos"];
  const ModelView model(scenario.model_of(world));
  double width = 0;
  for (int step = 0, next = 0; next < std::ssize(checkpoints) && !(stop && stop()); ++step) {
    const std::vector<double> controls = scenario.controls(world, step);
    exact.step(controls);
    // Other contact points than the reference's are as right for such shapes, and lead to another trajectory.
    if (!reference::have_closed_forms(*model, exact.data.integers["contact_geom"])) return;
    for (ReferenceRun& run : nearby) {
      run.step(controls);
      width = std::max(width, distance(reference, run.data.reals["qpos"]));
    }
    if (width >= thresholds::envelope::widest || exact.is_beyond_float32()) return;
    if (step + 1 < checkpoints[next]) continue;
    std::ranges::copy(reference, qpos[next].values<double>().begin());
    widths.set(next++, width);
  }
}

Envelope follow_worlds(const Scenario& scenario, std::int64_t first_world, int count, std::int64_t steps,
                       Disturbed reach, const std::function<bool()>& stop) {
  const Array checkpoints = checkpoints_within(steps);
  const Array qpos(Type::float64, {count, checkpoints.extent(0), scenario.start.at("qpos").extent(0)});
  const Array width = filled(Type::float64, {count, checkpoints.extent(0)}, -1);
  parallel_for(count, [&](int world) {
    follow_world(scenario, first_world + world, reach, checkpoints.values<std::int32_t>(), qpos[world], width[world],
                 stop);
  });
  return {{{"checkpoints", checkpoints}, {"qpos", qpos}, {"width", width}}};
}

}  // namespace

Envelope Envelope::compute(const Scenario& scenario, std::int64_t first_world, int count, std::int64_t steps,
                           const std::function<bool()>& stop) {
  return follow_worlds(scenario, first_world, count, steps, Disturbed::state, stop);
}

Golden Envelope::to_golden(const Scenario& scenario) const {
  return {.stages = {{"rollout", {.truth = arrays}}},
          .provenance = {{"case", scenario.name},
                         {"scenario", scenario.hash()},
                         {"reference", "float64"},
                         {"written_by", "truestep " TRUESTEP_VERSION}}};
}

std::optional<Envelope> Envelope::load(const fs::path& path, const Scenario& scenario) {
  Golden golden = read_golden_file(path);
  if (golden.content_hash() != golden.recorded_content_hash) {
    throw InputError(
        "{} is damaged or was edited: its arrays do not have its content_hash\n  restore it, or run: truestep regen {}",
        path.string(), scenario.name);
  }
  if (golden.provenance["scenario"] != scenario.hash()) return std::nullopt;
  return Envelope{golden.stages["rollout"].truth};
}

EnvelopeTest::EnvelopeTest(Envelope envelope, std::int64_t first_world, int count)
    : envelope_(std::move(envelope)), first_world_(first_world), distances_(count), released_(count) {}

bool EnvelopeTest::is_following(int world) const {
  return !released_[world] && next_ < envelope_.arrays.at("checkpoints").extent(0) &&
         envelope_.arrays.at("width")[world].get(next_) >= 0;
}

void EnvelopeTest::observe(std::int64_t step, const std::function<Array(int)>& read_qpos) {
  const Array& checkpoints = envelope_.arrays.at("checkpoints");
  if (next_ == checkpoints.extent(0) || checkpoints.values<std::int32_t>()[next_] != step + 1) return;
  for (int world = 0; world < std::ssize(distances_); ++world) {
    if (!is_following(world)) continue;
    distances_[world].push_back(distance(envelope_.arrays.at("qpos")[world][next_].values<double>(),
                                         read_qpos(world).converted(Type::float32).values<float>()));
  }
  ++next_;
}

void EnvelopeTest::confirm(const Scenario& scenario, const std::function<bool()>& stop) {
  if (result().verdict != Verdict::fail) return;
  const auto checkpoints = envelope_.arrays.at("checkpoints").values<std::int32_t>();
  const std::size_t observed = std::ranges::max(distances_, {}, &std::vector<double>::size).size();
  const auto count = static_cast<int>(distances_.size());
  const Envelope full =
      follow_worlds(scenario, first_world_, count, checkpoints[observed - 1], Disturbed::everything, stop);
  widened_ = true;
  Array& widths = envelope_.arrays.at("width");
  widths = widths.clone();
  for (int world = 0; world < count; ++world) {
    for (std::size_t k = 0; k < distances_[world].size(); ++k) {
      const double width = full.arrays.at("width")[world].get(k);
      widths[world].set(k, std::max(widths[world].get(k), width));
      if (width < 0) distances_[world].resize(k);
    }
  }
}

Result EnvelopeTest::result() const {
  using thresholds::envelope::tolerated_widths;
  using thresholds::envelope::worlds_out_to_fail;
  const auto checkpoints = envelope_.arrays.at("checkpoints").values<std::int32_t>();
  std::vector<Result> worlds;
  std::vector<int> horizons;
  for (int world = 0; world < std::ssize(distances_); ++world) {
    if (distances_[world].empty()) continue;
    horizons.push_back(checkpoints[distances_[world].size() - 1]);
    Result& worst = worlds.emplace_back(Result{.check = "envelope", .ratio = 0, .world = first_world_ + world});
    // Once a world is out, its first step outside is the one to look at.
    for (std::size_t k = 0; k < distances_[world].size(); ++k) {
      const double ratio =
          distances_[world][k] / (tolerated_widths * envelope_.arrays.at("width")[world].get(k) + 1e-300);
      if (ratio >= worst.ratio && worst.ratio <= 1) worst.step = checkpoints[k] - 1;
      worst.ratio = std::max(*worst.ratio, ratio);
    }
  }
  if (std::ssize(worlds) < worlds_out_to_fail)
    return {.check = "envelope",
            .verdict = Verdict::skipped,
            .reason = fmt::format("it takes {} worlds with a horizon", worlds_out_to_fail)};
  std::ranges::sort(worlds, std::greater(), &Result::ratio);
  std::ranges::sort(horizons);
  Result deciding = worlds[worlds_out_to_fail - 1];
  deciding.verdict = deciding.ratio > 1 ? Verdict::fail : Verdict::pass;
  deciding.reason =
      fmt::format("{} of {} worlds are out, and {} would fail; it says nothing past their horizons of {} to {} steps",
                  std::ranges::count_if(worlds, [](const Result& one) { return one.ratio > 1; }), worlds.size(),
                  worlds_out_to_fail, horizons.front(), horizons.back());
  if (widened_) deciding.reason += "; the envelope was widened for the rounding of every value";
  return deciding;
}

Json EnvelopeTest::details() const {
  const auto checkpoints = envelope_.arrays.at("checkpoints").values<std::int32_t>();
  Json worlds = Json::array();
  for (int world = 0; world < std::ssize(distances_); ++world) {
    const std::size_t count = distances_[world].size();
    const auto widths = envelope_.arrays.at("width")[world].values<double>();
    worlds.push_back({{"world", first_world_ + world},
                      {"horizon", count > 0 ? checkpoints[count - 1] : 0},
                      {"steps", std::vector(checkpoints.begin(), checkpoints.begin() + count)},
                      {"distance", distances_[world]},
                      {"width", std::vector(widths.begin(), widths.begin() + count)}});
  }
  return worlds;
}

}  // namespace truestep
