// Every check of one variant in one precision on one case: the bounds, the guards, and each claim.
#pragma once

#include "harness/verify/judgement.hpp"

namespace truestep {

// Results are handed over as they come, because a kernel may take the process with it.
struct Observer {
  // What is about to run. `other` names the variant if that is not the one being examined.
  std::function<void(const std::string& check, const std::string& other)> begins;
  std::function<void(const Result& result)> finds;
  std::function<void(const Measurement& measurement, const Judgement& judgement)> measures;
  // Whether running this variant would only wait for the timeout again.
  std::function<bool(const std::string& variant)> has_hung;
};

struct Examinee {
  const Device& device;
  const Device& other_device;  // the emulator that the same bits are expected on
  const Stage& stage;
  Variant variant;
  const StageData& data;
  Type precision;
  const truestep_fault* fault;
  Memo& memo;
  // Its hashes were the same on two devices when they were recorded, which saves running the other one again.
  const Measurement* baseline = nullptr;
};

// Throws KernelError, after which the device may be unusable.
void examine(const Examinee& examinee, const Observer& observer);

}  // namespace truestep
