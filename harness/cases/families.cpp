#include "harness/cases/families.hpp"

#include <algorithm>
#include <charconv>
#include <functional>
#include <sstream>

#include "harness/capture/path.hpp"
#include "harness/capture/solver_stages.hpp"
#include "harness/cases/hard_poses.hpp"
#include "harness/core/text.hpp"
#include "truestep/contract.hpp"

namespace truestep {
namespace {

struct Range {
  double least, most;
};

const std::map<std::string, Range> tree_settings{
    {"coupling", {0, 4}},     {"scale", {1, 1e9}},  {"negative-pivot", {0, 1}},
    {"equalities", {0, 512}}, {"losses", {0, 512}}, {"limits", {0, 512}},
    {"pyramids", {0, 512}},   {"cones", {0, 512}},  {"stiff", {1e-3, 1e9}}};

const std::map<std::string, std::map<std::string, Range>> known_settings{
    {"matrices",
     {{"condition", {1, 1e30}},
      {"scale", {1, 1e9}},
      {"factor", {1e-9, 1e9}},
      {"negative-pivot", {0, 1}},
      {"zero-row", {0, 1}}}},
    {"rows", {{"rows", {0, 4096}}, {"cones", {0, 1024}}, {"stiff", {1, 1e20}}}},
    {"poses", {{"distance", {0, 1e4}}}},
    {"chain", tree_settings},
    {"bush", tree_settings},
    {"forest", tree_settings}};

constexpr std::size_t most_samples = 256;

struct Recipe {
  std::string generator;
  int n = 0;
  std::int64_t seed = 0;
  std::vector<std::string> labels;
  std::vector<SampleSettings> samples;
};

SampleSettings parse_settings(const std::string& text, const std::map<std::string, Range>& known) {
  SampleSettings settings;
  std::istringstream words(text);
  for (std::string word; words >> word;) {
    const std::vector<std::string> parts = split(word, '=');
    if (!known.contains(parts[0])) {
      std::vector<std::string> names;
      names.reserve(known.size());
      for (const auto& [name, range] : known) names.push_back(name);
      throw InputError("the sample '{}' has the setting '{}', which is none of {}", text, parts[0], join(names, ", "));
    }
    const auto [least, most] = known.at(parts[0]);
    const std::string& number = parts.back();
    double& value = settings[parts[0]];
    const auto [end, error] = std::from_chars(number.data(), number.data() + number.size(), value);
    if (error != std::errc{} || end != number.data() + number.size() || !(value >= least && value <= most)) {
      throw InputError("in the sample '{}', {} should be a number from {} to {}", text, parts[0], least, most);
    }
  }
  return settings;
}

// "GENERATOR N SEED;SAMPLE;SAMPLE;..."
Recipe parse_recipe(const std::string& text) {
  Recipe recipe{.labels = split(text, ';')};
  std::istringstream(recipe.labels.front()) >> recipe.generator >> recipe.n >> recipe.seed;
  recipe.labels.erase(recipe.labels.begin());
  if (!known_settings.contains(recipe.generator)) {
    throw InputError("the generator is '{}', and should be 'matrices', 'rows', 'poses', 'chain', 'bush' or 'forest'",
                     recipe.generator);
  }
  if (recipe.n < 1 || recipe.n > limit::dofs) {
    throw InputError("the size is {}, and should be from 1 to the limit of {} dofs", recipe.n, limit::dofs);
  }
  if (recipe.labels.empty() || recipe.labels.size() > most_samples) {
    throw InputError("there are {} samples, and should be from 1 to {}", recipe.labels.size(), most_samples);
  }
  for (const std::string& label : recipe.labels) {
    recipe.samples.push_back(parse_settings(label, known_settings.at(recipe.generator)));
  }
  return recipe;
}

}  // namespace

std::string make_recipe(const std::string& generator, int n, std::int64_t seed,
                        const std::vector<std::string>& samples) {
  std::string recipe = fmt::format("{} {} {}", generator, n, seed);
  for (const std::string& sample : samples) recipe += ";" + sample;
  parse_recipe(recipe);
  return recipe;
}

Golden generate(const std::string& recipe) {
  const Recipe parsed = parse_recipe(recipe);
  const auto make_samples = [&](const std::function<Arrays(const SampleSettings&, Random&)>& make) {
    std::vector<Arrays> samples;
    for (const SampleSettings& settings : parsed.samples) {
      Random random((static_cast<std::uint64_t>(parsed.seed) * (limit::dofs + 1) + parsed.n) * most_samples +
                    samples.size());
      samples.push_back(make(settings, random));
    }
    return samples;
  };
  Golden golden{.provenance = {{"recipe", recipe}}, .sample_labels = parsed.labels};
  if (parsed.generator == "rows") {
    add_newton_systems(golden, make_samples(std::bind_front(generate_rows, parsed.n)));
  } else if (parsed.generator == "poses") {
    golden.sampled = generate_poses(parsed.n, parsed.seed, parsed.samples);
    golden.stages["collision"];
  } else if (parsed.generator == "matrices") {
    golden.stages["cholesky"].in = stack(make_samples(std::bind_front(generate_matrix, parsed.n)));
  } else {
    const bool with_rows = std::ranges::any_of(parsed.samples, asks_for_rows);
    add_solver_stages(golden, make_samples(std::bind_front(generate_trees, parsed.generator, parsed.n, with_rows)));
  }
  return golden;
}

}  // namespace truestep
