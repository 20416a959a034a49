#include "harness/rollout/trace.hpp"

#include <cstring>

#include "harness/storage/hdf5.hpp"

namespace truestep {
namespace {

constexpr std::int64_t most_hashes = 1 << 21;

std::int64_t divided_up(std::int64_t value, std::int64_t divisor) { return (value + divisor - 1) / divisor; }

}  // namespace

std::uint64_t digest_of(std::span<const Watched> worlds) {
  std::uint64_t digest = 0;
  for (const Watched& world : worlds) digest = digest * 0x9E3779B97F4A7C15U + world.hash;
  return digest;
}

Trace::Trace(const Scenario& scenario, WorldRange worlds, std::int64_t planned_steps)
    : scenario_(scenario.hash()),
      worlds_(worlds),
      hashes_{divided_up(planned_steps, most_hashes / worlds.count)},
      digests_{divided_up(planned_steps, most_hashes)} {}

Trace::Trace(const fs::path& path) {
  Hdf5Content content = read_hdf5(path);
  auto& numbers = content.integers;
  if (content.texts["kind"] != "trace") throw InputError("{} is no trace; rollout --record writes one", path.string());
  if (numbers["format_version"] > trace_format_version) {
    throw NewerFormat("{} has format_version {}, and this release reads up to {}; use a newer truestep", path.string(),
                      numbers["format_version"], trace_format_version);
  }
  scenario_ = content.texts["scenario"];
  worlds_ = {numbers["first_world"], static_cast<int>(numbers["worlds"])};
  steps_ = numbers["steps"];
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
}

// Each step takes the place of the one before, until an interval is full.
void Trace::record(std::span<const Watched> watched) {
  hashes_.values.resize((steps_ / hashes_.interval + 1) * worlds_.count);
  std::ranges::transform(watched, hashes_.values.end() - worlds_.count, &Watched::hash);
  digests_.values.resize(steps_ / digests_.interval + 1);
  digests_.values.back() = digest_of(watched);
  ++steps_;
}

void Trace::save(const fs::path& path, std::map<std::string, std::string> provenance) const {
  provenance.insert({{"kind", "trace"}, {"scenario", scenario_}, {"written_by", "truestep " TRUESTEP_VERSION}});
  Hdf5Content content{.texts = std::move(provenance),
                      .integers = {{"format_version", trace_format_version},
                                   {"first_world", worlds_.first},
                                   {"worlds", worlds_.count},
                                   {"steps", steps_}}};
  const auto store = [&](const std::string& name, const Series& series, int width) {
    content.integers[name + "_interval"] = series.interval;
    const Array& words = content.arrays["/" + name] = Array(Type::int32, {std::ssize(series.values) / width, width, 2});
    std::memcpy(words.bytes().data(), series.values.data(), words.bytes().size());
  };
  store("hashes", hashes_, worlds_.count);
  store("digests", digests_, 1);
  write_hdf5(path, content);
}

void Trace::require_covers(const Scenario& scenario, WorldRange worlds, std::int64_t steps,
                           const std::string& name) const {
  if (scenario.hash() != scenario_) throw InputError("{} was recorded with another model, solver or --seed", name);
  if (worlds.first < worlds_.first || worlds.first + worlds.count > worlds_.first + worlds_.count)
    throw InputError("{} has only the worlds {} to {}", name, worlds_.first, worlds_.first + worlds_.count - 1);
  if (steps > steps_) throw InputError("{} has only {} steps", name, steps_);
  if (hashes_after(steps - 1, worlds) == nullptr && digest_after(steps - 1, worlds) == nullptr)
    throw InputError("{} keeps every {}th step and its last, so --steps should be a multiple of that, or {}", name,
                     hashes_.interval, steps_);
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
  const Pipeline pipeline(other, scenario, standard);
  engine_.emplace(scenario_.emplace(pipeline.adapt(scenario)), pipeline, worlds, false);
}

void BitTest::observe(std::int64_t step, std::span<const Watched> watched) {
  if (world_) return;
  std::vector<std::uint64_t> own;
  const std::uint64_t* hashes = nullptr;
  const std::uint64_t* digest = nullptr;
  if (engine_) {
    engine_->step();
    std::ranges::transform(engine_->watch(), std::back_inserter(own), &Watched::hash);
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
