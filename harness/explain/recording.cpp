#include "harness/explain/recording.hpp"

#include "harness/check/judging.hpp"
#include "harness/core/validation.hpp"
#include "harness/explain/failures.hpp"
#include "harness/explain/inquiry.hpp"
#include "harness/rollout/whole_step.hpp"
#include "harness/step/model.hpp"
#include "harness/step/shapes.hpp"

namespace truestep {
namespace {

constexpr int most_recorded_steps = 1 << 16;

// Each value that is not finite becomes 1, so that the usual checks can look at all else.
Arrays made_finite(Arrays arrays) {
  for (auto& [name, values] : arrays) {
    if (values.type() == Type::int32 || values.first_non_finite(values.size()) == values.size()) continue;
    values = values.clone();
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (!std::isfinite(values.get(i))) values.set(i, 1);
    }
  }
  return arrays;
}

void check_model_shapes(const Arrays& model) {
  std::map<std::string, std::int64_t> extents;
  for (const Field& field : model_fields()) {
    if (!model.contains(field.name)) continue;
    const Array& values = model.at(field.name);
    Shape shape;
    for (const std::string& axis : field.axes) {
      const std::int64_t own = values.shape().empty() ? 0 : values.extent(0);
      shape.push_back(step::find_axis(axis) != nullptr ? extents.try_emplace(axis, own).first->second
                                                       : std::stoi(axis));
    }
    if (values.shape() != shape || values.type() != field.type())
      throw InputError("{} should be {} of the shape {}", field.name, name_of(field.type()), describe(shape));
  }
  for (const char* name : {"qpos0", "body_parentid", "jnt_type", "dof_jntid", "tree_dofnum", "geom_type"}) {
    if (!model.contains(name) || model.at(name).size() == 0) throw InputError("{} is missing", name);
  }
}

template <class Value>
Value attribute(const std::map<std::string, Value>& attributes, const std::string& name) {
  if (!attributes.contains(name)) throw InputError("the attribute {} is missing", name);
  return attributes.at(name);
}

void read_steps(const Arrays& all, Recording& recording) {
  const Arrays usual = recording.scenario.initial_state(0);
  const int count = all.contains("qpos") && !all.at("qpos").shape().empty() ? all.at("qpos").extent(0) : 0;
  if (count < 1 || count > most_recorded_steps)
    throw InputError("/steps/qpos should have from 1 to {} steps", most_recorded_steps);
  Arrays like = usual;
  like.insert({{"qpos_next", usual.at("qpos")},
               {"qvel_next", usual.at("qvel")},
               {"qacc", usual.at("qvel")},
               {"qfrc_smooth", usual.at("qvel")},
               {"qfrc_applied", usual.at("qvel")},
               {"xfrc_applied", Array(Type::float32, {recording.scenario.extents().at("nbody"), 6})},
               {"was_set", Array(Type::int32, {})}});
  if (usual.contains("act")) like["act_next"] = usual.at("act");
  recording.steps.assign(count, {usual, {}});
  for (const auto& [name, one] : like) {
    const bool is_needed = name == "qvel" || name == "was_set" || (recording.has_inputs && name == "qvel_next");
    if (!all.contains(name) && !is_needed) continue;
    Shape shape = one.shape();
    shape.insert(shape.begin(), count);
    if (!all.contains(name) || all.at(name).shape() != shape)
      throw InputError("/steps/{} should have the shape {}", name, describe(shape));
    const Array typed = all.at(name).converted(one.type());
    const bool is_state = std::ranges::count(state_names(), name) > 0;
    for (int i = 0; i < count; ++i) (is_state ? recording.steps[i].state : recording.steps[i].left)[name] = typed[i];
  }
  for (RecordedStep& step : recording.steps) {
    step.was_set = step.left.extract("was_set").mapped().get(0) != 0;
    require_indices(step.state, "tree_asleep", fully_awake, usual.at("tree_asleep").extent(0));
  }
}

// The stages are those of a repeat, so they clear only a step that it has taken in the same way.
void judge_shown_step(const Hdf5Content& content, std::int64_t number, Recording& recording) {
  ShadowedStep step{number, recording.world, false, true};
  std::set<std::string> assumed;
  for (const Stage* stage : all_stages()) {
    const std::string group = fmt::format("/step-{}-{}/", number, stage->name());
    StageCall call{stage, under(content.arrays, group + "in"), under(content.arrays, group + "out")};
    if (call.in.empty() || recording.scenario.uncovered.contains(stage->name())) continue;
    if (stage->takes("body_parentid")) call.in.insert(recording.scenario.model.begin(), recording.scenario.model.end());
    step.calls.push_back(call);
    if (takes_non_finite(call) || is_whole_step(call)) continue;
    try {
      const Samples one = read_one_call(*stage, call.in, call.out, {}, assumed);
      step.findings[stage->name()] = judge_samples(*stage, one, Type::float32, false, 0, assumed).front();
    } catch (const InputError& error) {
      // A step that blows up may hand a stage anything.
      step.skip(*stage, error.what());
    }
  }
  const StageCall* last = find_call(step.calls, *find_stage("integrate"));
  if (last == nullptr) return;
  note_failures(step, recording.scenario, recording.failures);
  recording.shown[number] = step.calls;
  const Arrays& left = recording.steps[number - recording.first_step].left;
  const auto is_repeated = [&](const char* name) {
    return left.contains(name) && last->out.contains(name) && left.at(name).size() == last->out.at(name).size();
  };
  if (is_repeated("qvel_next") && is_repeated("qpos_next") && !ends_far_off(recording, left, last->out))
    recording.verdicts[number] = verdict_on_stages(step);
}

}  // namespace

double Recording::limit_of(int dof) const {
  const auto at = [&](const char* name, int index) { return scenario.model.at(name).values<std::int32_t>()[index]; };
  const int joint = at("dof_jntid", dof);
  const int type = at("jnt_type", joint);
  const bool slides = type == joint_type::slide || (type == joint_type::free && dof < at("jnt_dofadr", joint) + 3);
  return slides ? limit_of_slides() : speed_limit;
}

double Recording::speed(std::span<const double> qvel) const {
  double fastest = 0;
  for (int dof = 0; dof < std::ssize(qvel); ++dof)
    fastest = std::max(fastest, std::isfinite(qvel[dof]) ? std::abs(qvel[dof]) / limit_of(dof) : HUGE_VAL);
  return fastest;
}

double Recording::speed(const Array& qvel) const { return speed(qvel.converted(Type::float64).values<double>()); }

double Recording::speed_at(int step) const {
  const bool is_end = step == std::ssize(steps);
  const Arrays& arrays = is_end ? steps.back().left : steps[step].state;
  // A dump without the end of its last step was written for a NaN.
  if (is_end && !arrays.contains("qvel_next")) return HUGE_VAL;
  for (const auto& [name, values] : pick(arrays, {"qpos", "qpos_next", "qacc"})) {
    if (values.first_non_finite(values.size()) < values.size()) return HUGE_VAL;
  }
  return speed(arrays.at(is_end ? "qvel_next" : "qvel"));
}

bool is_recording(const fs::path& path) { return is_hdf5(path) && open_hdf5(path).texts["kind"] == "recording"; }

Scenario scenario_in(const Golden& golden, const std::string& name) {
  const Arrays model = golden.model();
  Golden finite = golden;
  finite.sampled = stack({made_finite(model)});
  finite.start = made_finite(golden.start);
  try {
    check_model_shapes(model);
    if (!golden.uncovered.contains("dynamics")) check_model(finite.model());
    if (!golden.uncovered.contains("collision")) check_shapes(*ModelView(finite.model()));
  } catch (const InputError& error) {
    throw InputError("in its model, {}", error.what());
  }
  Scenario scenario(name, finite, Scenario::Stages::any);
  scenario.model = model;
  scenario.start = golden.start;
  return scenario;
}

Recording recording_in(const Hdf5Content& content, const std::string& name) {
  if (const auto version = attribute(content.integers, "format_version"); version > recording_format_version)
    throw InputError("it has format_version {}, and this release reads up to {}; use a newer truestep", version,
                     recording_format_version);
  Recording recording{.scenario = scenario_in(model_in(content), name),
                      .engine = attribute(content.texts, "engine"),
                      .description = attribute(content.texts, "description"),
                      .world = attribute(content.integers, "world"),
                      .first_step = attribute(content.integers, "first_step"),
                      .has_inputs = attribute(content.integers, "has_inputs") != 0};
  if (const Array limit = content.arrays.contains("/speed_limit") ? content.arrays.at("/speed_limit") : Array();
      limit.size() != 1 || !((recording.speed_limit = limit.get(0)) > 0))
    throw InputError("/speed_limit should be one positive number");
  if (recording.first_step < 0 || recording.first_step > std::int64_t{1} << 60)
    throw InputError("the attribute first_step is {}, which is no step", recording.first_step);
  recording.scenario.whole_steps = true;
  read_steps(under(content.arrays, "/steps"), recording);
  if (content.texts.contains("buffer"))
    recording.overflow = {content.texts.at("buffer"), attribute(content.integers, "capacity"),
                          attribute(content.integers, "wanted")};
  for (const auto& [key, text] : content.texts) {
    if (key.starts_with("unknown_")) recording.unknown.push_back({key.substr(key.find('_') + 1), text, false});
  }
  for (int step = 0; step < std::ssize(recording.steps); ++step)
    judge_shown_step(content, recording.first_step + step, recording);
  return recording;
}

Recording read_recording(const fs::path& path) {
  const Hdf5Content content = read_hdf5(path);
  try {
    return recording_in(content, path.stem());
  } catch (const InputError& error) {
    throw InputError("{}: {}", path.string(), error.what());
  }
}

}  // namespace truestep
