// Hashes the outputs of a stage, compares them with another variant's, or nudges one. A warp takes each world.
//
// The outputs are the contiguous arrays own/0/NAME, own/1/NAME and so on. other/0/NAME is compared with the first.
#include "gpu/common/teams.hpp"
#include "gpu/module/variant.hpp"
#include "truestep/step.hpp"

namespace truestep::gpu::instruments {
namespace {

using simt::Warp;

struct Output {
  std::uint32_t* words;
  const std::uint32_t* others;
  const std::int32_t* used;  // how many rows or contacts are no padding; null if it has none
  int length, width;         // of the first axis, and of the rest
  bool real, square;

  // Calls visit(its place in the batch, its place among those visited) for this lane's share of the entries.
  template <class Visit>
  SIMT_DEVICE void for_each(int world, const Visit& visit) const {
    const int rows = used != nullptr ? smaller(used[world], length) : length;
    const std::int64_t first = std::int64_t{world} * length * width;
    for (int i = Warp::lane(); i < rows * (square ? rows : width); i += 32)
      visit(first + (square ? i / rows * width + i % rows : i), i);
  }

  // All NaNs are alike.
  [[nodiscard]] SIMT_DEVICE std::uint32_t canonical(std::uint32_t word) const {
    return real && (word & 0x7FFFFFFF) > 0x7F800000 ? 0x7FC00000 : word;
  }

  [[nodiscard]] SIMT_DEVICE float value(std::uint32_t word) const {
    auto number = static_cast<float>(static_cast<std::int32_t>(word));
    if (real) __builtin_memcpy(&number, &word, sizeof word);
    return number;
  }
};

struct Outputs {
  static constexpr int most = 48;
  int count = 0;
  Output each[most]{};

  explicit Outputs(const Call& call) {
    for (const truestep_array* array : call.arrays()) {
      const std::string_view path = array->name;
      if (!path.starts_with("own/")) continue;
      const std::string_view name = path.substr(path.rfind('/') + 1);
      const int number = std::stoi(std::string(path.substr(4)));
      if (number >= most) throw std::runtime_error("a stage has too many outputs for this instrument");
      const truestep_array* other = call.find("other" + std::string(path.substr(3)));
      const std::string_view axes = step::find_array(name).axes;
      const std::string_view first_axis = axes.substr(0, axes.find(' '));
      const char* counter = step::count_of(first_axis);
      const truestep_array* used = counter != nullptr ? call.find(counter) : nullptr;
      each[number] = {static_cast<std::uint32_t*>(array->data),
                      other != nullptr ? static_cast<const std::uint32_t*>(other->data) : nullptr,
                      used != nullptr ? static_cast<const std::int32_t*>(used->data) : nullptr,
                      array->rank > 1 ? static_cast<int>(array->shape[1]) : 1,
                      array->rank > 2 ? static_cast<int>(array->shape[2]) : 1,
                      array->type == TRUESTEP_FLOAT32,
                      used != nullptr && axes.substr(axes.find(' ') + 1) == first_axis && array->rank > 2};
      ++count;
    }
  }
};

// A bijection.
SIMT_DEVICE std::uint64_t mixed(std::uint64_t word) {
  word = (word ^ word >> 32) * 0x9E3779B97F4A7C15U + 1;
  return (word ^ word >> 29) * 0xBF58476D1CE4E5B9U;
}

// The hash covers every step so far.
struct Hash {
  static constexpr int key_spacing = 24;  // stored traces depend on it
  static constexpr int max_threads = 32;
  Outputs outputs;
  Vectors<std::int32_t> hashes;
  int slot;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    std::uint64_t sum = 0;
    for (int number = 0; number < outputs.count; ++number) {
      const Output& output = outputs.each[number];
      output.for_each(world, [&](std::int64_t place, int i) {
        const std::uint64_t key = static_cast<std::uint64_t>(i) * key_spacing + number;
        sum += mixed(key << 32 | output.canonical(output.words[place]));
      });
    }
    sum = Warp::butterfly_sum(sum);
    if (Warp::lane() != 0) return;
    std::uint64_t hash = 0;
    __builtin_memcpy(&hash, &hashes[world][2 * slot], sizeof hash);
    hash = mixed(hash + sum);
    __builtin_memcpy(&hashes[world][2 * slot], &hash, sizeof hash);
  }
};

// An output's score is 0 for the same bits, and else its largest difference, each over the size of the other's entry
// plus their mean size.
struct Compare {
  static constexpr int max_threads = 32;
  Outputs outputs;
  Vectors<float> scores;
  int slot;

  SIMT_DEVICE void operator()(int world, int /*item*/) const {
    for (int number = 0; number < outputs.count; ++number) {
      const Output& output = outputs.each[number];
      bool differs = false;
      output.for_each(world, [&](std::int64_t place, int /*i*/) {
        differs = differs || output.canonical(output.words[place]) != output.canonical(output.others[place]);
      });
      const float score = Warp::ballot(differs) != 0 ? score_of(output, world) : 0;
      if (Warp::lane() == 0) scores[world][slot + number] = score;
    }
  }

  SIMT_DEVICE static float score_of(const Output& output, int world) {
    constexpr float least = 1e-30F;
    constexpr float most = 1e30F;
    float sizes = 0;
    float count = 0;
    output.for_each(world, [&](std::int64_t place, int /*i*/) {
      sizes += magnitude(output.value(output.others[place]));
      count += 1;
    });
    const float mean = Warp::butterfly_sum(sizes) / Warp::butterfly_sum(count) + least;
    float score = least;
    output.for_each(world, [&](std::int64_t place, int /*i*/) {
      const float other = output.value(output.others[place]);
      const float share = magnitude(output.value(output.words[place]) - other) / (magnitude(other) + mean);
      score = share < most ? at_least(score, share) : most;
    });
    for (int distance = 16; distance > 0; distance /= 2)
      score = at_least(score, Warp::shuffle(score, Warp::lane() ^ distance));
    return score;
  }
};

// A generated fault. From its onset on it adds to a real entry, or swaps an integer with the next.
struct Nudge {
  Output output;
  Scalars<std::int32_t> calls;
  int world, entry, onset;
  float amount;

  SIMT_DEVICE void operator()(int own_world, int /*item*/) const {
    if (own_world != world || calls[world]++ < onset) return;
    std::uint32_t* word = output.words + std::int64_t{world} * output.length * output.width + entry;
    const std::uint32_t was = *word;
    if (output.real) {
      const float nudged = output.value(was) + amount;
      __builtin_memcpy(word, &nudged, sizeof nudged);
    } else {
      word[0] = word[1];
      word[1] = was;
    }
  }
};

void hash(Call& call) {
  const Hash body{Outputs(call), call.vectors<std::int32_t>("stage_hashes"), call.constant("slot")[0]};
  launch_block_per_item(call, call.worlds(), 1, body, 32);
}

void compare(Call& call) {
  const Compare body{Outputs(call), call.vectors<float>("scores"), call.constant("slot")[0]};
  launch_block_per_item(call, call.worlds(), 1, body, 32);
}

void nudge(Call& call) {
  Nudge body{Outputs(call).each[0],     call.workspace<std::int32_t>(), call.constant("world")[0],
             call.constant("entry")[0], call.constant("onset")[0],      0};
  std::memcpy(&body.amount, call.constant("amount").data(), sizeof body.amount);
  launch_per_item(call, call.worlds(), 1, body);
}

const Registration registrations[]{
    instrument("instrument/hash", "a running hash of a stage's outputs", hash),
    instrument("instrument/compare", "how far a stage's outputs are from another variant's", compare),
    instrument("instrument/nudge", "a generated fault in one output", nudge),
};

}  // namespace
}  // namespace truestep::gpu::instruments
