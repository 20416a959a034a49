#include "harness/regen/difference.hpp"

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class Map>
std::set<std::string> keys_of(const Map& a, const Map& b) {
  std::set<std::string> keys;
  for (const Map* map : {&a, &b}) {
    for (const auto& entry : *map) keys.insert(entry.first);
  }
  return keys;
}

// The stage and the inputs that a bound can be worked out from, or else why not.
struct Metric {
  const Stage* stage;
  Arrays in;
  std::string obstacle;

  Metric(const std::string& name, const Arrays& stored) : stage(find_stage(name)), in(in_float32(stored)) {
    try {
      if (stage == nullptr) throw InputError("this release has no stage '{}'", name);
      spread_settings(*stage, in);
      validate(*stage, {.in = in}, "the new file");
    } catch (const InputError& error) {
      obstacle = error.what();
    }
  }

  void measure(const std::string& name, const Array& before, const Array& after, Change& change) const {
    if (!obstacle.empty()) {
      change.description += "; there is no bound, because " + obstacle;
      return;
    }
    if (!fits(name, after)) return;
    for (int sample = 0; sample < after.extent(0); ++sample) {
      if (before[sample] == after[sample]) continue;
      std::optional<double> ratio = stage->distance(sample_of(in, sample), name, before[sample], after[sample]);
      if (ratio && std::isnan(*ratio)) ratio = infinity;
      if (ratio > change.ratio) std::tie(change.ratio, change.sample) = std::pair(ratio, sample);
    }
  }

  [[nodiscard]] bool fits(const std::string& name, const Array& values) const {
    const Extents extents = extents_of(*stage, in);
    for (const std::vector<Field>& fields : {stage->outputs(), stage->truth_fields()}) {
      for (const Field& field : fields) {
        if (field.name == name) return values.shape() == shape_of(field, extents);
      }
    }
    return false;
  }
};

// Empty if they are the same.
std::string describe_values(const std::string& name, const Array& before, const Array& after, Change& change) {
  std::size_t count = 0;
  std::size_t worst = 0;
  double largest = -1;
  for (std::size_t i = 0; i < after.size(); ++i) {
    const double a = before.get(i);
    const double b = after.get(i);
    if ((a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b))) continue;
    ++count;
    const double move = std::isnan(b - a) ? infinity : std::abs(b - a);
    if (move > largest) std::tie(largest, worst) = std::pair(move, i);
  }
  if (count == 0)
    return before.type() == after.type() ? ""
                                         : fmt::format("was {}, is {}", name_of(before.type()), name_of(after.type()));
  if (!after.shape().empty()) change.sample = static_cast<int>(worst / after[0].size());
  return fmt::format("{} of {} entries moved, most {}{} from {} to {}", count, after.size(), name,
                     after.position(worst), before.get(worst), after.get(worst));
}

void compare_group(const std::string& stage, const std::string& group, const Arrays& before, const Arrays& after,
                   const Metric& metric, std::vector<Change>& changes) {
  for (const std::string& name : keys_of(before, after)) {
    Change change{.stage = stage, .array = fmt::format("{}/{}", group, name)};
    if (!before.contains(name) || !after.contains(name)) {
      change.description = before.contains(name) ? "removed" : "added";
    } else if (before.at(name).shape() != after.at(name).shape()) {
      change.description = fmt::format("the shape was {}, and is {}", describe(before.at(name).shape()),
                                       describe(after.at(name).shape()));
    } else {
      change.description = describe_values(name, before.at(name), after.at(name), change);
      if (!change.description.empty() && group != "in") metric.measure(name, before.at(name), after.at(name), change);
    }
    if (!change.description.empty()) changes.push_back(change);
  }
}

}  // namespace

std::string Change::line() const {
  const std::string size =
      ratio ? fmt::format("{:.3g} times the bound in sample {}; ", *ratio, sample.value_or(0)) : "";
  return fmt::format("{}/{}: {}{}", stage, array, size, description);
}

std::vector<Change> find_changes(const Golden& before, const Golden& after) {
  std::vector<Change> changes;
  compare_group("start", "in", before.start, after.start, {"start", {}}, changes);
  for (const std::string& stage : keys_of(before.stages, after.stages)) {
    if (!before.stages.contains(stage) || !after.stages.contains(stage)) {
      changes.push_back({stage, "*", before.stages.contains(stage) ? "the stage was removed" : "the stage was added"});
      continue;
    }
    const StageData& old = before.stages.at(stage);
    const StageData& now = after.stages.at(stage);
    const Metric metric(stage, now.in);
    // A dump beside a golden is compared with its truth.
    const bool dump_and_golden = old.out.empty() != now.out.empty() && old.truth.empty() != now.truth.empty();
    compare_group(stage, "in", old.in, now.in, metric, changes);
    if (dump_and_golden) {
      Arrays first = old.out.empty() ? old.truth : old.out;
      Arrays second = now.out.empty() ? now.truth : now.out;
      std::erase_if(first, [&](const auto& entry) { return !second.contains(entry.first); });
      std::erase_if(second, [&](const auto& entry) { return !first.contains(entry.first); });
      compare_group(stage, "out", first, second, metric, changes);
      if (!first.empty()) continue;
    }
    compare_group(stage, "truth", old.truth, now.truth, metric, changes);
    compare_group(stage, "out", old.out, now.out, metric, changes);
  }
  return changes;
}

void to_json(Json& json, const Change& change) {
  json = {{"stage", change.stage}, {"array", change.array}, {"description", change.description}};
  if (change.ratio) json["ratio"] = std::min(*change.ratio, std::numeric_limits<double>::max());
  if (change.sample) json["sample"] = *change.sample;
}

}  // namespace truestep
