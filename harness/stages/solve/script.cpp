#include "harness/stages/solve/script.hpp"

#include "harness/stages/solve/judge.hpp"
#include "harness/stages/stage_data.hpp"
#include "reference/float64_solver.hpp"
#include "truestep/thresholds.hpp"

namespace truestep {
namespace {

constexpr int newton_polish = 4, cg_polish = 100;
constexpr int rough_search = 2;

std::span<std::int32_t> integers(const Arrays& call, const char* name) { return call.at(name).values<std::int32_t>(); }

// Each world's value is made from its value of another array.
Arrays with_each(Arrays call, const char* name, const Array& from, const std::function<int(int)>& make) {
  const Array values = call[name] = from.clone();
  for (std::int32_t& value : values.values<std::int32_t>()) value = make(value);
  return call;
}

// So that one case meets both solvers, both rules of CG and both stop rules.
Arrays with_other_methods(Arrays call) {
  call = with_each(call, "solver", call.at("solver"), [](int own) { return solver::cg + solver::newton - own; });
  for (const char* rule : {"cg_rule", "stop_rule"})
    call = with_each(call, rule, call.at(rule), [](int own) { return 1 - own; });
  return call;
}

Arrays adapted(Arrays call, const Abilities& abilities) {
  abilities.adapt(call, "solver", solver::newton);
  for (const char* option : {"cg_rule", "stop_rule", "islands"}) abilities.adapt(call, option, 0);
  return call;
}

// What a variant needs to know on the host, about all the calls of an instance.
Arrays with_constants(Arrays call, int solvers, int least_cap) {
  const auto caps = integers(call, "iterations");
  const int most = std::max(least_cap, *std::max_element(caps.begin(), caps.end()));
  call["solvers"] = filled(Type::int32, {std::ssize(caps)}, solvers);
  call["most_iterations"] = filled(Type::int32, {std::ssize(caps)}, most);
  return call;
}

Arrays to_the_end(const Arrays& call, int cap) { return with(with(call, "tolerance", 0), "iterations", cap); }

void add_polish(Script& script, const Arrays& call, std::size_t shipped) {
  script.calls.push_back({solve_call::polished, [call, shipped](const std::vector<Arrays>& outputs) {
                            return polishing_call(call, outputs[shipped].at("qacc").converted(Type::float32));
                          }});
}

void add_one_step(Script& script, const Arrays& call, const StageData& data) {
  Arrays both = data.in;
  both["minimiser"] = data.truth.at("qacc");
  const Arrays starts = for_each_sample(both, [](const Arrays& sample) -> Arrays {
    return {{"start", start_within_one_step(sample, sample.at("minimiser"))}};
  });
  script.add(solve_call::one_step, one_step_call(call, starts.at("start")));
}

// From a cold start, where the gradient is large. Two calls make one probe, so they need the same bits on a repeat.
void add_probes(Script& script, Arrays call, const Abilities& abilities) {
  for (const char* output : {"grad", "Mgrad", "search", "alpha"}) {
    if (abilities.operand(output) == nullptr) return;
  }
  call["qacc_warmstart"] = call.at("qacc_smooth");
  call = adapted(
      with(with(with(call, "solver", solver::cg), "stop_rule", stop_rule::mujoco), "cg_rule", cg_rule::hager_zhang),
      abilities);
  script.add(solve_call::start, to_the_end(call, 0));
  call = to_the_end(call, 1);
  script.add(solve_call::first_iteration, with(call, "ls_iterations", thresholds::solve::thorough_search));
  // After an exact search the two rules of CG agree.
  for (const int rule : {cg_rule::hager_zhang, cg_rule::polak_ribiere}) {
    if (abilities.takes("cg_rule", rule, 0))
      script.add(solve_call::rough_iteration, with(with(call, "ls_iterations", rough_search), "cg_rule", rule));
  }
}

}  // namespace

Array start_within_one_step(const Arrays& sample, const Array& minimiser) {
  const auto problem = constraint_problem<double>(sample);
  return to_array(reference::within_one_step(problem, to_vector<double>(minimiser), solve_start(problem, sample)),
                  Type::float32);
}

Arrays polishing_call(const Arrays& shipped, const Array& answer) {
  Arrays call = with_each(with(shipped, "tolerance", 0), "iterations", shipped.at("solver"),
                          [](int used) { return used == solver::cg ? cg_polish : newton_polish; });
  call["qacc_warmstart"] = answer;
  return call;
}

Arrays one_step_call(const Arrays& shipped, const Array& start) {
  Arrays call = to_the_end(with(shipped, "solver", solver::newton), 1);
  call["qacc_warmstart"] = start;
  return call;
}

StageData results_of_gates(const StageData& data, const StageRunner& run) {
  // A world whose answer is not finite has failed already, and must not spoil the others' calls.
  Array answer = data.out.at("qacc").clone();
  for (std::size_t i = 0; i < answer.size(); ++i) {
    if (!std::isfinite(answer.get(i))) answer.set(i, 0);
  }
  Arrays shipped = data.in;
  const Array start = shipped.extract("qacc_one_step_start").mapped();
  StageData further{.out = {{"qacc_polished", run(polishing_call(shipped, answer)).at("qacc")}}};
  if (std::ranges::count(integers(shipped, "solver"), solver::cg) > 0) return further;
  further.in["qacc_one_step_start"] = start;
  further.out["qacc_one_step"] = run(one_step_call(shipped, start)).at("qacc");
  return further;
}

void add_calls_of_gates(Trial& trial) {
  // With room for all three, the first call stays where it is.
  trial.inputs.reserve(3);
  trial.outputs.reserve(3);
  const Arrays& in = trial.inputs.front();
  const Arrays& out = trial.outputs.front();
  trial.names = {solve_call::shipped};
  const auto add = [&](const std::string& name, Arrays call, const char* output) {
    trial.names.push_back(name);
    trial.inputs.push_back(std::move(call));
    trial.outputs.push_back({{"qacc", out.at(output)}});
  };
  if (out.contains("qacc_polished") && !find_non_finite("", "", out.at("qacc")))
    add(solve_call::polished, polishing_call(in, out.at("qacc")), "qacc_polished");
  if (!out.contains("qacc_one_step")) return;
  if (!in.contains("qacc_one_step_start"))
    throw InputError("/solve/in/qacc_one_step_start is missing, though /solve/out/qacc_one_step is there");
  add(solve_call::one_step, one_step_call(in, in.at("qacc_one_step_start")), "qacc_one_step");
}

Arrays solve_as_shipped(const Arrays& in, const Abilities& abilities) {
  Arrays call = adapted(in, abilities);
  int solvers = 0;
  for (const int own : integers(call, "solver")) solvers |= 1 << own;
  return with_constants(call, solvers, 0);
}

Script solve_gates(const StageData& data, const Abilities& abilities) {
  const bool newton = integers(data.in, "solver")[0] == solver::newton;
  const Arrays call = with(solve_as_shipped(data.in, abilities), "most_iterations", newton ? newton_polish : cg_polish);
  Script script;
  script.add(solve_call::shipped, data.in);
  add_polish(script, call, 0);
  if (newton) add_one_step(script, call, data);
  return script;
}

Script solve_script(const StageData& data, const Abilities& abilities) {
  const auto takes = [&](int wanted) { return abilities.takes("solver", wanted, solver::newton); };
  const int solvers = (takes(solver::cg) ? 1 << solver::cg : 0) | (takes(solver::newton) ? 1 << solver::newton : 0);
  const Arrays own = with_constants(data.in, solvers, takes(solver::cg) ? cg_polish : newton_polish);
  std::vector<Arrays> shipped;
  for (const Arrays& call : {own, with_other_methods(own)}) {
    if (takes(integers(call, "solver")[0])) shipped.push_back(adapted(call, abilities));
  }
  if (shipped.empty()) shipped.push_back(adapted(own, abilities));

  Script script{.repeated = static_cast<int>(shipped.size())};
  for (const Arrays& call : shipped) script.add(solve_call::shipped, call);
  for (std::size_t i = 0; i < shipped.size(); ++i) {
    Arrays call = adapted(own, abilities);
    call["solver"] = shipped[i].at("solver");
    add_polish(script, call, i);
  }
  if (takes(solver::newton)) add_one_step(script, adapted(own, abilities), data);
  if (!abilities.claims(TRUESTEP_REPEATABLE) || abilities.operand("solver_niter") == nullptr) return script;

  script.calls.push_back({solve_call::tight_cap, [call = shipped.front()](const std::vector<Arrays>& outputs) {
                            auto cap = integers(call, "iterations").begin();
                            return with_each(call, "iterations", outputs[0].at("solver_niter"),
                                             [&](int count) { return std::clamp(count, 0, *cap++); });
                          }});
  add_probes(script, own, abilities);
  return script;
}

}  // namespace truestep
