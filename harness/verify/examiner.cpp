#include "harness/verify/examiner.hpp"

#include <chrono>
#include <nlohmann/json.hpp>

#include "harness/verify/examination.hpp"

namespace truestep {

namespace {

// Another build's emulator is compared with itself at the other width.
DeviceChoice other_device_for(const DeviceChoice& device) {
  DeviceChoice other = emulator(device.name == "emu32" ? 64 : 32);
  if (device.emulated()) other.module = device.module;
  return other;
}

}  // namespace

Equipment::Equipment(const Verification& plan)
    : plan(plan),
      other_choice(other_device_for(plan.device)),
      module(plan.device.load_module(!plan.fault.empty())),
      other_module(other_choice.load_module(!plan.fault.empty())),
      fault(plan.fault.empty() ? nullptr : &module.fault(plan.fault)) {}

std::shared_ptr<Memo> Equipment::memo_of(const StageData& data) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Memo> memo = memos_[&data].lock();
  if (!memo) memos_[&data] = memo = std::make_shared<Memo>();
  return memo;
}

bool Examiner::run(const Job& job, const std::set<std::string>& hung, const std::function<void(Json)>& tell) {
  const Verification& plan = equipment_.plan;
  const Observer observer{
      .begins =
          [&](const auto& check, const auto& other) {
            tell({{"begins", check}, {"other", other}});
          },
      .finds =
          [&](const Result& result) {
            tell({{"finds", result}});
          },
      .measures =
          [&](const Measurement& measurement, const Judgement& judgement) {
            tell({{"measures", measurement}, {"coverage", judgement.coverage}, {"unjudged", judgement.unjudged}});
          },
      .has_hung = [&](const std::string& variant) { return hung.contains(variant); }};
  try {
    if (!device_) device_.emplace(plan.device, equipment_.module);
    if (!other_device_) other_device_.emplace(equipment_.other_choice, equipment_.other_module);
    const auto started = std::chrono::steady_clock::now();
    StageData data = job.data();
    if (plan.sample) data = {gather(data.in, {&*plan.sample, 1}), gather(data.truth, {&*plan.sample, 1})};
    memo_ = equipment_.memo_of(job.data());
    examine({*device_, *other_device_, *job.stage, job.variant, data, real_type(job.outcome.precision),
             equipment_.fault, *memo_, job.baseline},
            observer);
    tell({{"took", std::chrono::duration<double>(std::chrono::steady_clock::now() - started).count()}});
    return true;
  } catch (const InputError& error) {
    tell({{"bad input", error.what()}});
  } catch (const DeviceError& error) {
    tell({{"device failed", error.what()}});
  } catch (const std::exception& error) {
    tell({{"kernel failed", error.what()}});
  }
  return false;
}

}  // namespace truestep
