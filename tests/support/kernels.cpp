#include "tests/support/kernels.hpp"

#include "harness/cases/families.hpp"
#include "harness/cases/goldens.hpp"
#include "harness/verify/judgement.hpp"

namespace truestep::testing {

const Device& open_device() {
  static const DeviceChoice choice = choose_device(device());
  static const auto* const opened = new Device(choice, choice.load_module(false));
  return *opened;
}

StageData generated(const std::string& stage, const std::string& generator, int n,
                    const std::vector<std::string>& samples) {
  Golden golden = generate(make_recipe(generator, n, 7, samples));
  compute_golden(golden, "a test");
  return golden.stages.at(stage);
}

StageData from_library(const std::string& stage, const std::string& name) {
  return load_golden(Library({}).select({name}).front()).stages.at(stage);
}

Arrays call_for(const std::string& variant, const Arrays& in) {
  return find_stage(stage_of(variant))->single_call(in, open_device().module().select(variant).front().abilities());
}

Run run(const std::string& variant, const std::vector<Arrays>& calls, const SessionOptions& options,
        const RunOptions& how) {
  const Device& device = open_device();
  Session session(device, *find_stage(stage_of(variant)), device.module().select(variant).front(), calls.back(),
                  options);
  Run result = run_calls(device, session, calls, how, [] {});
  CHECK(session.trespass() == "");
  return result;
}

std::map<std::string, Verdict> verdicts_of(const std::string& stage, const Arrays& in, const Arrays& out,
                                           const Arrays& truth) {
  Memo memo;
  std::map<std::string, Verdict> verdicts;
  for (const Result& result :
       judge_run(*find_stage(stage), {{in}}, {out}, truth, Type::float32, true, memo, [] {}).results)
    verdicts[result.check] = result.verdict;
  return verdicts;
}

std::set<std::string> failures_of(const std::string& stage, const Arrays& in, const Arrays& out, const Arrays& truth) {
  std::set<std::string> failed;
  for (const auto& [check, verdict] : verdicts_of(stage, in, out, truth)) {
    if (verdict == Verdict::fail) failed.insert(check);
  }
  return failed;
}

}  // namespace truestep::testing
