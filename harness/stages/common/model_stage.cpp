#include "harness/stages/common/model_stage.hpp"

#include "harness/core/text.hpp"
#include "harness/stages/common/dual_samples.hpp"
#include "harness/stages/common/sleeping.hpp"
#include "harness/stages/stage_data.hpp"
#include "harness/step/force_checks.hpp"

namespace truestep {
namespace {

// Ties are rare outside collision, so this many ways are all that there are.
constexpr int most_tries = 256;

void check_state(const Arrays& sample, const Stage& stage) {
  const ModelView m(sample);
  const int mocaps = 1 + *std::max_element(m->body_mocapid, m->body_mocapid + m->nbody);
  for (const Field& field : stage.inputs()) {
    if (field.constant || !field.optional || field.axes.empty()) continue;
    const int needed = field.axes[0] == "nmocap" ? mocaps : m->nu * (field.axes[0] == "nu" ? 1 : 0);
    if ((sample.contains(field.name) ? sample.at(field.name).extent(0) : 0) < needed)
      throw InputError("{} is missing or too short: the model has {} of them", field.name, needed);
  }
  require_indices(sample, "tree_asleep", fully_awake, m->ntree);
  require_indices(sample, "tree_island", -1, m->ntree);
  check_conditional_inputs(stage.name(), sample, *m);
}

// Keeps only those of the conditional inputs that the model needs. Under RK4 a sample is at the start of its step.
void fit_to_model(const std::string& stage, Arrays& in) {
  const ModelView m(sample_of(in, 0));
  const Arrays first = stack(std::vector<Arrays>(sample_count(in), first_state_of_rk4(*m)));
  for (const auto& [name, cause] : conditional_inputs(stage, *m)) {
    if (cause.empty()) {
      in.erase(name);
    } else if (first.contains(name)) {
      in[name] = first.at(name);
    }
  }
}

// The first output that is wrong is the cause.
Finding first_failure_or_worst(const std::vector<Finding>& findings) {
  const Finding* wrong = first_failure(findings);
  return wrong != nullptr ? *wrong : worst_of(findings);
}

std::optional<Finding> compare_integers(const std::string& check, const StepData<Bounded>& data, const Arrays& out) {
  for (const auto& [name, values] : out) {
    if (values.type() != Type::int32 || !data.integers.contains(name)) continue;
    const std::vector<std::int32_t>& expected = data.integers.at(name);
    for (std::size_t i = 0; i < std::min(expected.size(), values.size()); ++i) {
      if (values.get(i) == expected[i]) continue;
      return Finding{
          .check = check,
          .verdict = Verdict::fail,
          .reason = fmt::format("{}{} is {}, and should be {}", name, values.position(i), values.get(i), expected[i])};
    }
  }
  return std::nullopt;
}

Finding compare_reals(const std::string& check, const std::string& name, const Array& output,
                      const std::vector<Bounded>& expected) {
  const auto count = static_cast<Index>(std::min(expected.size(), output.size()));
  WideVector truth(count);
  WideVector bound(count);
  for (Index i = 0; i < count; ++i) {
    truth[i] = expected[i].value();
    bound[i] = bound_of(expected[i], output);
  }
  const WideVector value = to_vector(output, count);
  Finding finding = compare_entries(
      check, [&](Index i) { return name + output.position(i); }, value, truth, bound);
  if (finding.verdict != Verdict::fail) return finding;
  return with_map(std::move(finding), name, output.shape().size() == 2 ? output.extent(1) : 1, value - truth, bound);
}

void leave_out_sleepers(const AwakeTrees& awake, const std::string& name, std::vector<Bounded>& expected) {
  if (awake.are_all()) return;
  const std::vector<int> trees = awake.trees_along(name);
  for (std::size_t i = 0; i < expected.size() && !trees.empty(); ++i) {
    if (!awake.has_tree(trees[i * trees.size() / expected.size()]))
      expected[i] = {expected[i].value(), std::numeric_limits<float>::max()};
  }
}

bool is_failure(const Finding& finding) { return finding.verdict == Verdict::fail; }

// A kernel need not make an output from the intermediate results that it shows: it may work in other frames, or in a
// wider type. An output that is as close to the truth as the bound allows is right by any route. Empty if it is not.
std::optional<Finding> compare_with_truth(const std::string& check, const std::string& name, const Array& output,
                                          const StepData<Bounded>& data, StepData<double>& truth) {
  std::vector<Bounded> expected = data.expected.at(name);
  const std::vector<double>& values = truth.reals[name];
  const auto is_same = [&](const auto& entry) {
    const auto own = data.integers.find(entry.first);
    return own != data.integers.end() && own->second == entry.second;
  };
  if (values.size() != expected.size() || !std::ranges::all_of(truth.integers, is_same)) return std::nullopt;
  for (std::size_t i = 0; i < values.size(); ++i) expected[i] = {values[i], expected[i].error()};
  Finding finding = compare_reals(check, name, output, expected);
  if (is_failure(finding)) return std::nullopt;
  return finding;
}

// No way of taking a tie gives such a value.
std::vector<Finding> non_finite_outputs(const Arrays& in, const Arrays& out,
                                        const std::vector<std::pair<std::string, std::string>>& checks) {
  std::vector<Finding> findings;
  for (const auto& [check, names] : checks) {
    for (const std::string& name : split(names, ' ')) {
      if (!out.contains(name)) continue;
      Array used = out.at(name).clone();
      for (std::size_t i = used_values(name, used, in); i < used.size(); ++i) used.set(i, 0);
      if (const auto finding = find_non_finite(check, name, used)) {
        findings.push_back(*finding);
        break;
      }
    }
  }
  return findings;
}

// A tie excuses only what it can change. These are the bounds that fail alike in every try that has the kernel's
// integers. If none has, more ties may have gone the other way than could be tried.
std::vector<Finding> failures_of_every_try(std::vector<std::vector<Finding>> tries, const std::string& exact) {
  std::erase_if(tries, [&](const auto& one) { return one.front().check == exact && is_failure(one.front()); });
  if (tries.empty()) return {};
  std::vector<Finding> lasting;
  for (const Finding& finding : tries.front()) {
    const auto has_it = [&](const std::vector<Finding>& others) {
      return std::ranges::find(others, finding.reason, &Finding::reason) != others.end();
    };
    if (is_failure(finding) && std::ranges::all_of(tries, has_it)) lasting.push_back(finding);
  }
  return lasting;
}

}  // namespace

std::optional<Finding> describe_tie(const reference::TieSearch& search, const std::string& where) {
  if (search.subject.empty()) return std::nullopt;
  if (search.outcome == reference::TieSearch::fits)
    return Finding{.check = "tie",
                   .reason = fmt::format("{}{} is a tie, which the kernel took the other way", where, search.subject)};
  return Finding{
      .check = "tie",
      .verdict = Verdict::beyond_float32,
      .reason = fmt::format("{}there are too many ties to try each way; the first is {}", where, search.subject)};
}

void ModelStage::link_inputs(const Golden& golden, Arrays& in) const {
  if (golden.sampled.empty()) return;
  in = pick(golden.sampled, names_of(inputs()));
  for (const Stage* earlier : stages_of_step(false, true)) {
    if (earlier == this) break;
    if (!golden.stages.contains(earlier->name())) continue;
    const Arrays& truth = golden.stages.at(earlier->name()).truth;
    in.merge(in_float32(pick(truth, names_of(inputs()))));
  }
  if (!in.contains("actuator_trnid")) {
    for (const char* name : {"ctrl", "actuator_force"}) in.erase(name);
  }
  if (in.contains("body_parentid")) fit_to_model(name(), in);
  for (const step::Axis& axis : step::axes) {
    if (axis.capacity == nullptr || !takes(axis.capacity)) continue;
    in[axis.capacity] = filled(Type::int32, {sample_count(in)}, static_cast<double>(axis.limit));
    validate_inputs(*this, in);
    in[axis.capacity] = filled(Type::int32, {sample_count(in)}, std::min<double>(room_for(in), axis.limit));
  }
}

void ModelStage::check_constants(const Arrays& sample) const {
  for (const auto& [name, values] : model_of(sample)) require_finite(name, values, values.size());
  if (sample.contains("body_parentid")) check_model(sample);
}

void ModelStage::check_values(const Arrays& sample) const {
  require_range(sample, "ncon", 0, INT32_MAX);
  for (const auto& [name, values] : sample) {
    if (values.type() != Type::int32 && find_model_field(name) == nullptr)
      require_finite(name, values, used_values(name, values, sample));
  }
  if (sample.contains("body_parentid")) check_state(sample, *this);
  if (!sample.contains("ncon")) return;
  if (!sample.contains("contact_geom")) throw InputError("contact_geom is missing, though ncon is there");
  const std::size_t contacts = used_values("contact_geom", sample.at("contact_geom"), sample) / 2;
  const int geoms = sample.contains("geom_bodyid") ? sample.at("geom_bodyid").extent(0) : 0;
  require_indices(sample, "geom_bodyid", 0, limit::bodies);
  require_indices(sample, "contact_geom", 0, geoms, 2 * contacts);
  require_indices(sample, "contact_dim", 1, max_contact_dim + 1, contacts);
  require_indices(sample, "contact_order", 0, static_cast<int>(contacts), contacts);
}

std::vector<Finding> ModelStage::judge_outputs(const Arrays& in, const Arrays& out, const std::string& exact,
                                               const Checks& checks, bool sharp, bool foreign) const {
  const ModelView model(in);
  StepData<Bounded> data = step_data_of<Bounded>(in);
  data.observed = step_data_of<double>(out).reals;
  data.sharp = sharp;
  data.foreign = foreign;
  std::optional<StepData<double>> truth;
  const AwakeTrees awake(in, *model);
  const auto compare_output = [&](const std::string& check, const std::string& name) {
    leave_out_sleepers(awake, name, data.expected.at(name));
    Finding finding = compare_reals(check, name, out.at(name), data.expected.at(name));
    if (sharp || !is_failure(finding)) return finding;
    if (!truth) run(*model, truth.emplace(step_data_of<double>(in)));
    return compare_with_truth(check, name, out.at(name), data, *truth).value_or(finding);
  };

  std::vector<std::vector<Finding>> tries;
  const auto fits = [&] {
    run(*model, data);
    std::vector<Finding>& findings = tries.emplace_back();
    if (!exact.empty()) findings.push_back(compare_integers(exact, data, out).value_or(Finding{.check = exact}));
    if (std::ranges::any_of(findings, is_failure)) return false;
    for (const auto& [check, names] : checks) {
      std::vector<Finding> of_check;
      for (const std::string& name : split(names, ' ')) {
        if (out.contains(name) && data.expected.contains(name)) of_check.push_back(compare_output(check, name));
      }
      if (!of_check.empty()) findings.push_back(first_failure_or_worst(of_check));
    }
    return std::ranges::none_of(findings, is_failure);
  };
  const reference::TieSearch search = reference::search_ties(fits, most_tries);
  if (search.outcome == reference::TieSearch::misfit) return tries.front();
  std::vector<Finding> findings = tries.back();
  if (search.outcome == reference::TieSearch::undecided) {
    findings = non_finite_outputs(in, out, checks);
    if (findings.empty()) findings = failures_of_every_try(tries, exact);
    if (!findings.empty()) return findings;
  }
  if (const auto tie = describe_tie(search, "")) findings.push_back(*tie);
  return findings;
}

std::optional<double> ModelStage::distance(const Arrays& sample, const std::string& name, const Array& before,
                                           const Array& after) const {
  if (!sample.contains("body_parentid")) return std::nullopt;
  const ModelView model(sample);
  StepData<double> rough = step_data_of<double>(sample);
  run(*model, rough);
  StepData<Bounded> data = step_data_of<Bounded>(sample);
  data.observed = rough.reals;
  data.sharp = true;
  run(*model, data);
  if (!data.expected.contains(name)) return std::nullopt;
  std::vector<Bounded> expected = data.expected.at(name);
  for (std::size_t i = 0; i < std::min(expected.size(), before.size()); ++i)
    expected[i] = {before.get(i), expected[i].error()};
  return compare_reals("", name, after, expected).ratio;
}

}  // namespace truestep
