#include "harness/bisect/reproducer.hpp"

#include "harness/cases/goldens.hpp"
#include "harness/core/text.hpp"
#include "harness/storage/hdf5.hpp"
#include "harness/verify/verification.hpp"

namespace truestep {
namespace {

// Outputs that are larger, as A is, are left out: the replay makes them again.
constexpr std::size_t most_output_bytes = 400'000;

struct Candidate {
  const char* holds;
  std::vector<Arrays> samples;
  std::vector<std::string> labels;
};

std::vector<Candidate> candidates_for(const Divergence& found) {
  const std::string own = fmt::format("step {}, world {}", found.step, found.world);
  std::vector<Candidate> candidates{{"one world and one step", {found.inputs}, {own}}};
  if (!found.earlier_inputs.empty())
    candidates.push_back({"one world and two steps", {found.earlier_inputs, found.inputs}, {"the step before", own}});
  if (!found.neighbour_inputs.empty())
    candidates.push_back(
        {"two worlds and one step", {found.neighbour_inputs, found.inputs}, {"the world before", own}});
  return candidates;
}

bool fails_verify(const Verification& plan, const std::string& stage, const Candidate& candidate) {
  Subject subject{.name = "reproducer", .golden = {.stages = {{stage, {.in = stack(candidate.samples)}}}}};
  try {
    compute_golden(subject.golden, subject.name);
    return std::ranges::any_of(verify(plan, {subject}),
                               [](const Outcome& one) { return one.verdict() == Verdict::fail; });
  } catch (const InputError&) {
    // The emulator's module may lack the variant or the fault.
    return false;
  }
}

}  // namespace

Reproducer write_reproducer(const fs::path& path, const Divergence& found, const std::string& case_name,
                            const DeviceChoice& bad_device, const std::string& fault) {
  Verification plan{.device = bad_device.emulated() ? bad_device : emulator(32),
                    .variants = {found.bad_variant},
                    .fault = Nudge::parse(fault) ? "" : fault,
                    .precision = 32};
  plan.device.profile = bad_device.profile;
  if (found.good_variant != found.bad_variant &&
      (!found.violation || found.culprits == std::vector{found.good_variant}))
    plan.variants.push_back(found.good_variant);

  const std::vector<Candidate> candidates = candidates_for(found);
  const auto failing =
      !found.violation ? candidates.end() : std::ranges::find_if(candidates, [&](const Candidate& one) {
        return fails_verify(plan, found.stage, one);
      });
  const Candidate& chosen = failing != candidates.end() ? *failing : candidates.front();

  Hdf5Content content{.texts = {{"kind", "reproducer"},
                                {"case", case_name},
                                {"variants", join(plan.variants, " ")},
                                {"samples", join(chosen.labels, "\n")},
                                {"device", bad_device.description()},
                                {"written_by", "truestep " TRUESTEP_VERSION}},
                      .integers = {{"format_version", golden_format_version}}};
  for (const auto& [name, values] : stack(chosen.samples))
    content.arrays[fmt::format("/{}/in/{}", found.stage, name)] = values;
  if (chosen.samples.size() == 1 && byte_count(found.outputs) + byte_count(found.inputs) <= most_output_bytes) {
    for (const auto& [name, values] : stack({found.outputs}))
      content.arrays[fmt::format("/{}/out/{}", found.stage, name)] = values;
  }
  write_hdf5(path, content);

  std::string command = fmt::format("truestep verify {} --device {}", shell_word(path), plan.device.option());
  if (plan.device.profile != "strict" && plan.device.module.empty()) command += " --profile " + plan.device.profile;
  if (!plan.fault.empty() && failing != candidates.end()) command += " --fault " + plan.fault;
  return {path, chosen.holds, command, failing != candidates.end()};
}

}  // namespace truestep
