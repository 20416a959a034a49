// The worker's side of a verification. It tells the parent everything in JSON messages, whose first key is their kind.
#pragma once

#include <set>

#include "harness/verify/memo.hpp"
#include "harness/verify/verification.hpp"

namespace truestep {

// One variant in one precision on one case.
struct Job {
  const Subject* subject;
  const Stage* stage;
  Variant variant;
  Outcome outcome;
  const Measurement* baseline = nullptr;

  [[nodiscard]] const StageData& data() const { return subject->golden.stages.at(stage->name()); }
};

// What the parent loads before it forks.
struct Equipment {
  explicit Equipment(const Verification& plan);

  const Verification& plan;
  const DeviceChoice other_choice;
  const Module module, other_module;
  const truestep_fault* fault;

  // The same one for all threads, for as long as any of them holds it.
  std::shared_ptr<Memo> memo_of(const StageData& data) const;

 private:
  mutable std::mutex mutex_;
  mutable std::map<const StageData*, std::weak_ptr<Memo>> memos_;
};

// For one thread. It opens the devices when it first needs them.
class Examiner {
 public:
  explicit Examiner(const Equipment& equipment) : equipment_(equipment) {}

  // Returns false after a failure that may have left the device unusable.
  bool run(const Job& job, const std::set<std::string>& hung, const std::function<void(Json)>& tell);

 private:
  const Equipment& equipment_;
  std::optional<Device> device_, other_device_;
  std::shared_ptr<Memo> memo_;
};

}  // namespace truestep
