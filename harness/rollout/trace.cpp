#include "harness/rollout/trace.hpp"

#include <cstring>

#include "harness/core/text.hpp"
#include "harness/step/dialects.hpp"
#include "harness/step/model.hpp"
#include "harness/storage/hdf5.hpp"

namespace truestep {
namespace {

constexpr std::int64_t most_hashes = 1 << 20;
constexpr std::uint64_t digest_factor = 0x9E3779B97F4A7C15U;

std::int64_t divided_up(std::int64_t value, std::int64_t divisor) {
  return value / divisor + (value % divisor > 0 ? 1 : 0);
}

}  // namespace

std::uint64_t digest_of(std::span<const Watched> worlds) {
  std::uint64_t digest = 0;
  for (const Watched& world : worlds) digest = digest * digest_factor + world.hash;
  return digest;
}

Trace::Trace(const StepperChoice& choice, WorldRange worlds, std::int64_t planned_steps)
    : provenance{{"case", choice.scenario.name},
                 {"pipeline", choice.name},
                 {"device", choice.device.description()},
                 {"profile", choice.device.profile},
                 {"dialect", dialect_name(rules_of(choice.scenario.model))},
                 {"seed", std::to_string(choice.scenario.seed)}},
      scenario_(choice.scenario.hash()),
      worlds_(worlds),
      planned_steps_(planned_steps) {
  if (!choice.kernels) provenance["stepper"] = "host";
}

// An engine shows its stages only once it has stepped.
void Trace::plan_series(const Stepper& stepper) {
  std::vector<std::string> variants;
  for (const ShownStage& shown : stepper.stages()) variants.push_back(shown.variant);
  provenance["variants"] = join(variants, " ");
  const auto interval = [&](std::int64_t width) {
    return divided_up(planned_steps_, std::max<std::int64_t>(most_hashes / width, 1));
  };
  hashes_ = {interval(worlds_.count)};
  digests_ = {interval(1)};
  stage_hashes_ = {interval(worlds_.count * std::ssize(variants))};
  stage_digests_ = {interval(std::ssize(variants))};
}

std::string Trace::variant_of(const std::string& stage) const {
  for (const std::string& variant : split(provenance.at("variants"), ' ')) {
    if (stage_of(variant) == stage) return variant;
  }
  return stage;
}

std::vector<std::string> Trace::stages() const {
  std::vector<std::string> names = split(provenance.at("variants"), ' ');
  std::ranges::transform(names, names.begin(), stage_of);
  return names;
}

Trace::Trace(const fs::path& path) {
  Hdf5Content content = read_hdf5(path);
  auto& numbers = content.integers;
  if (content.texts["kind"] != "trace") throw InputError("{} is no trace; rollout --record writes one", path.string());
  if (numbers["format_version"] > trace_format_version) {
    throw NewerFormat("{} has format_version {}, and this release reads up to {}; use a newer truestep", path.string(),
                      numbers["format_version"], trace_format_version);
  }
  const auto require_between = [&](const char* key, std::int64_t least, std::int64_t most) {
    if (numbers[key] >= least && numbers[key] <= most) return;
    throw InputError("{}: the attribute {} is {}, and should be from {} to {}", path.string(), key, numbers[key], least,
                     most);
  };
  constexpr std::int64_t largest_count = std::int64_t{1} << 60;
  require_between("first_world", 0, largest_count);
  require_between("worlds", 1, limit::worlds);
  require_between("planned_steps", 0, largest_count);
  require_between("steps", 0, numbers["planned_steps"]);
  scenario_ = content.texts["scenario"];
  worlds_ = {numbers["first_world"], static_cast<int>(numbers["worlds"])};
  steps_ = numbers["steps"];
  planned_steps_ = numbers["planned_steps"];
  provenance = content.texts;
  for (const char* key : {"pipeline", "variants", "profile", "seed"}) {
    if (provenance[key].empty()) throw InputError("{}: the attribute {} is missing", path.string(), key);
  }
  const auto load = [&](const std::string& name, int width) {
    Series series{numbers[name + "_interval"]};
    const Array& words = content.arrays["/" + name];
    if (series.interval < 1 || words.type() != Type::int32 ||
        words.shape() != Shape{divided_up(steps_, series.interval), width, 2})
      throw InputError("{}: /{} is missing, or does not fit the attributes steps, worlds and {}_interval",
                       path.string(), name, name);
    series.values.resize(words.size() / 2);
    std::memcpy(series.values.data(), words.bytes().data(), words.bytes().size());
    return series;
  };
  hashes_ = load("hashes", worlds_.count);
  digests_ = load("digests", 1);
  const auto count = static_cast<int>(stages().size());
  stage_hashes_ = load("stage_hashes", worlds_.count * count);
  stage_digests_ = load("stage_digests", count);
}

// Each step takes the place of the one before, until an interval is full.
void Trace::record(Stepper& stepper) {
  if (steps_ == 0) plan_series(stepper);
  const auto next = [&](Series& series, std::size_t width) {
    series.values.resize((steps_ / series.interval + 1) * width);
    return std::span(series.values).last(width);
  };
  const std::span<const Watched> watched = stepper.watch();
  std::ranges::transform(watched, next(hashes_, watched.size()).begin(), &Watched::hash);
  next(digests_, 1)[0] = digest_of(watched);

  const std::vector<std::uint64_t> hashes = stepper.stage_hashes();
  std::ranges::copy(hashes, next(stage_hashes_, hashes.size()).begin());
  const auto digests = next(stage_digests_, hashes.size() / watched.size());
  std::ranges::fill(digests, 0);
  for (std::size_t first = 0; first < hashes.size(); first += digests.size()) {
    for (std::size_t i = 0; i < digests.size(); ++i) digests[i] = digests[i] * digest_factor + hashes[first + i];
  }
  ++steps_;
}

std::optional<Trace::Parting> Trace::first_difference(const Trace& other) const {
  if (steps_ == 0 || other.steps_ == 0) return std::nullopt;
  const std::vector<std::string> names = stages();
  if (names != other.stages())
    throw InputError("one trace has the stages {}, and the other {}", join(names, " "), join(other.stages(), " "));
  const auto count = static_cast<int>(names.size());
  std::optional<Parting> parting;
  std::ptrdiff_t stage = 0;
  for (std::int64_t step = 0; step < std::min(steps_, other.steps_); ++step) {
    const std::uint64_t* own = find(stage_digests_, count, step);
    const std::uint64_t* theirs = other.find(other.stage_digests_, count, step);
    if (!parting && own != nullptr && theirs != nullptr) {
      stage = std::mismatch(own, own + count, theirs).first - own;
      if (stage < count) parting = {step, worlds_.first, names[stage], false};
    }
    own = find(stage_hashes_, worlds_.count * count, step);
    theirs = other.find(other.stage_hashes_, worlds_.count * count, step);
    if (!parting || own == nullptr || theirs == nullptr) continue;
    std::vector<int> worlds;
    for (int world = 0; world < worlds_.count; ++world) {
      if (own[world * count + stage] != theirs[world * count + stage]) worlds.push_back(world);
    }
    if (worlds.empty()) continue;
    parting->world += worlds.front();
    parting->exact = stage_digests_.interval == 1 && (step == parting->step || worlds.size() == 1);
    break;
  }
  return parting;
}

void Trace::save(const fs::path& path) const {
  std::map<std::string, std::string> texts = provenance;
  texts.insert({{"kind", "trace"}, {"scenario", scenario_}, {"written_by", "truestep " TRUESTEP_VERSION}});
  Hdf5Content content{.texts = std::move(texts),
                      .integers = {{"format_version", trace_format_version},
                                   {"first_world", worlds_.first},
                                   {"worlds", worlds_.count},
                                   {"steps", steps_},
                                   {"planned_steps", planned_steps_}}};
  const auto store = [&](const std::string& name, const Series& series, int width) {
    content.integers[name + "_interval"] = series.interval;
    const Array& words = content.arrays["/" + name] = Array(Type::int32, {std::ssize(series.values) / width, width, 2});
    std::memcpy(words.bytes().data(), series.values.data(), words.bytes().size());
  };
  store("hashes", hashes_, worlds_.count);
  store("digests", digests_, 1);
  const auto count = static_cast<int>(stages().size());
  store("stage_hashes", stage_hashes_, worlds_.count * count);
  store("stage_digests", stage_digests_, count);
  write_hdf5(path, content);
}

void Trace::require_covers(const Scenario& scenario, WorldRange worlds, std::int64_t steps,
                           const std::string& name) const {
  if (scenario.hash() != scenario_)
    throw InputError("{} was recorded with another model, dialect, solver or --seed, or another --control-scale", name);
  if (worlds.first < worlds_.first || worlds.first + worlds.count > worlds_.first + worlds_.count)
    throw InputError("{} has only the worlds {} to {}", name, worlds_.first, worlds_.first + worlds_.count - 1);
  if (steps > steps_) throw InputError("{} has only {} steps", name, steps_);
  if (hashes_after(steps - 1, worlds) == nullptr && digest_after(steps - 1, worlds) == nullptr)
    throw InputError("{} keeps every {}th step and its last, so --steps should be a multiple of that, or {}", name,
                     hashes_.interval, steps_);
}

void Trace::require_same_run(const Trace& other, std::int64_t steps, const std::string& name) const {
  if (scenario_ != other.scenario_ || worlds_.first != other.worlds_.first || worlds_.count != other.worlds_.count)
    throw InputError("{} was recorded with another model, start or seed than the other trace, or with other worlds",
                     name);
  if (steps > steps_) throw InputError("{} has only {} steps", name, steps_);
}

const std::uint64_t* Trace::find(const Series& series, int width, std::int64_t step) const {
  const bool kept = step + 1 == steps_ || (step < steps_ && (step + 1) % series.interval == 0);
  return kept ? &series.values[step / series.interval * width] : nullptr;
}

const std::uint64_t* Trace::hashes_after(std::int64_t step, WorldRange worlds) const {
  const std::uint64_t* all = find(hashes_, worlds_.count, step);
  return all != nullptr ? all + (worlds.first - worlds_.first) : nullptr;
}

const std::uint64_t* Trace::digest_after(std::int64_t step, WorldRange worlds) const {
  return worlds.count == worlds_.count ? find(digests_, 1, step) : nullptr;
}

BitTest::BitTest(const std::string& other, const Scenario& scenario, const DeviceChoice& standard, WorldRange worlds,
                 std::int64_t steps)
    : name_(other), worlds_(worlds) {
  if (const std::string prefix = "trace:"; other.starts_with(prefix)) {
    trace_.emplace(other.substr(prefix.size())).require_covers(scenario, worlds, steps, other.substr(prefix.size()));
    return;
  }
  choice_.emplace(other, scenario, standard).require_steps(steps);
  stepper_ = choice_->start(worlds, Probes{});
}

void BitTest::observe(std::int64_t step, std::span<const Watched> watched) {
  if (world_) return;
  std::vector<std::uint64_t> own;
  const std::uint64_t* hashes = nullptr;
  const std::uint64_t* digest = nullptr;
  if (stepper_) {
    stepper_->step();
    std::ranges::transform(stepper_->watch(), std::back_inserter(own), &Watched::hash);
    hashes = own.data();
  } else {
    hashes = trace_->hashes_after(step, worlds_);
    digest = trace_->digest_after(step, worlds_);
  }
  for (int world = 0; world < worlds_.count && hashes != nullptr; ++world) {
    if (hashes[world] != watched[world].hash && differing_++ == 0) world_ = worlds_.first + world;
  }
  if (world_) seen_at_ = step;
  if (step_) return;
  if (world_ || (digest != nullptr && *digest != digest_of(watched))) {
    step_ = step;
  } else if (hashes != nullptr || digest != nullptr) {
    last_same_ = step;
  }
}

Result BitTest::result() const {
  if (!step_ && last_same_ < 0)
    return {.check = "against", .verdict = Verdict::skipped, .reason = "no step was compared"};
  if (!step_)
    return {.check = "against",
            .reason = fmt::format("{} worlds have the bits of {} for {} steps", worlds_.count, name_, last_same_ + 1)};
  std::string reason =
      *step_ == last_same_ + 1
          ? fmt::format("the bits first leave those of {} in step {}", name_, *step_)
          : fmt::format("the bits leave those of {} in one of the steps {} to {}", name_, last_same_ + 1, *step_);
  if (world_) reason += fmt::format("; after step {}, {} of {} worlds differ", *seen_at_, differing_, worlds_.count);
  return {.check = "against", .verdict = Verdict::fail, .reason = reason, .step = step_, .world = world_};
}

}  // namespace truestep
