#include "harness/bisect/swaps.hpp"

namespace truestep {
namespace {

constexpr int repeats = 8;
// On a GPU a race may be lost in any world but the one at hand.
constexpr int most_watched_worlds = 32;

}  // namespace

Swaps::Swaps(const Lockstep& lockstep, int world, std::size_t segment)
    : lockstep_(lockstep), world_(world), segment_(segment), values_(lockstep.bad.snapshot(world)) {}

void Swaps::replay(const std::set<std::size_t>& of_bad) const {
  const KernelStepper& bad = lockstep_.bad;
  for (std::size_t number = 0; number < lockstep_.segments(); ++number) {
    const Segment& segment = bad.wiring().segments[number];
    if (of_bad.contains(number)) bad.rerun(segment);
    for (const std::string& buffer : segment.outputs) {
      if (!of_bad.contains(number) && lockstep_.good.wiring().buffers.contains(buffer))
        bad.write(buffer, world_, lockstep_.good.read(buffer, world_));
      if (number < segment_) bad.write(buffer, world_, values_.at(buffer));
    }
  }
}

std::set<std::size_t> Swaps::minimise(const std::function<bool()>& shows, std::vector<Experiment>& experiments) const {
  const auto name_of_segment = [&](std::size_t number) {
    return lockstep_.bad.wiring().link_of(number).variant.name();
  };
  const auto attempt = [&](const std::set<std::size_t>& of_bad, const std::string& what) {
    replay(of_bad);
    return experiments.emplace_back(Experiment{what, shows()}).still_shows;
  };
  if (attempt({segment_}, name_of_segment(segment_) + " alone among the good side's stages")) return {segment_};
  std::set<std::size_t> suspects;
  for (std::size_t number = 0; number < lockstep_.segments(); ++number) suspects.insert(number);
  if (!attempt(suspects, "all of the bad side again")) return {segment_};
  for (std::size_t number = 0; number < lockstep_.segments(); ++number) {
    suspects.erase(number);
    if (!attempt(suspects, "without " + name_of_segment(number))) suspects.insert(number);
  }
  return suspects.empty() ? std::set{segment_} : suspects;
}

bool differs_from_itself(const Lockstep& lockstep, int world, std::size_t segment) {
  const KernelStepper& bad = lockstep.bad;
  const Segment& own = bad.wiring().segments[segment];
  const auto look = [&] {
    std::vector<Arrays> worlds;
    for (int k = 0; k < std::min(bad.worlds().count, most_watched_worlds); ++k) {
      const Link& link = bad.wiring().link_of(segment);
      worlds.push_back(call_of(link, bad.snapshot((world + k) % bad.worlds().count, &link)).out);
    }
    return worlds;
  };
  Arrays outputs;
  for (const std::string& buffer : own.outputs) outputs[buffer] = bad.read_all(buffer);
  std::vector<Arrays> first;
  bool differs = false;
  for (int repeat = 0; repeat < repeats && !differs; ++repeat) {
    // The step's own order comes first, and the ascending one next.
    lockstep.shuffle(repeat == 0 ? lockstep.last_evaluation() : repeat - 2);
    bad.rerun(own);
    if (repeat == 0) first = look();
    differs = repeat > 0 && look() != first;
  }
  lockstep.shuffle(lockstep.last_evaluation());
  bad.rerun(own);
  for (const auto& [buffer, values] : outputs) bad.write_all(buffer, values);
  return differs;
}

std::optional<std::size_t> find_failing_segment(const Lockstep& lockstep) {
  const Device& device = lockstep.bad.device();
  if (device.runtime().synchronize(device.stream()) != nullptr) return std::nullopt;
  for (std::size_t number = 0; number < lockstep.segments(); ++number) {
    try {
      lockstep.bad.rerun(lockstep.bad.wiring().segments[number]);
      throw_if_failed(device.runtime().synchronize(device.stream()));
    } catch (const KernelError&) {
      return number;
    }
  }
  return std::nullopt;
}

}  // namespace truestep
