#include "harness/device/session.hpp"

#include <cstring>

#include "harness/stages/stage_data.hpp"

namespace truestep {
namespace {

const std::string mask_name = "the mask of active worlds";
const std::string workspace_name = "the workspace";

}  // namespace

Session::Session(const Device& device, const Stage& stage, const Variant& variant, const Arrays& inputs,
                 SessionOptions options)
    : device_(device), stage_(stage), variant_(variant), options_(std::move(options)), worlds_(sample_count(inputs)) {
  Arrays constants;
  for (const Field& field : stage.inputs()) {
    if (field.constant && inputs.contains(field.name)) constants[field.name] = inputs.at(field.name)[0];
  }
  for (const auto& [name, array] : inputs) {
    if (constants.contains(name)) continue;
    add_slot(name, array.type() == Type::int32 ? Type::int32 : options_.precision, array.shape(), options_.gaps);
  }
  input_count_ = slots_.size();
  const Extents extents = extents_of(stage, inputs);
  for (const Field& field : stage.outputs()) {
    if (is_absent(field, extents)) continue;
    const truestep_operand* operand = variant.operand(field.name);
    if (operand == nullptr || (!options_.optional_outputs && (operand->flags & TRUESTEP_OPTIONAL) != 0)) continue;
    add_slot(field.name, field.integer ? Type::int32 : options_.precision, shape_of(field, extents), options_.gaps);
  }
  array_count_ = slots_.size();
  if (!options_.active.empty()) add_slot(mask_name, Type::int32, {worlds_}, false);
  create_instance(constants);
}

void Session::add_slot(const std::string& name, Type type, const Shape& shape, bool gaps) {
  const truestep_operand* operand = variant_.operand(name);
  slots_.emplace_back(name, type, shape, operand != nullptr ? operand->format : TRUESTEP_FULL, gaps,
                      slots_.empty() ? 0 : slots_.back().end());
}

std::vector<truestep_array> Session::describe_arrays() const {
  std::vector<truestep_array> arrays(array_count_);
  for (std::size_t i = 0; i < array_count_; ++i) arrays[i] = slots_[i].describe(buffer_.get());
  return arrays;
}

void Session::create_instance(const Arrays& constants) {
  instance_.emplace(device_, variant_, InstancePlan{worlds_, options_.precision, options_.fault, constants},
                    describe_arrays());
  add_slot(workspace_name, Type::int32, {1, static_cast<std::int64_t>((instance_->workspace_bytes() + 3) / 4)}, false);
  buffer_ = device_.allocate(slots_.back().end());

  expected_.resize(slots_.back().end());
  poison(expected_, Poison::guard);
  for (std::size_t i = input_count_; i < slots_.size(); ++i) slots_[i].poison_values(expected_.data());
  const std::int32_t* active = nullptr;
  if (!options_.active.empty()) {
    std::memcpy(slot(mask_name).describe(expected_.data()).data, options_.active.data(),
                worlds_ * sizeof(std::int32_t));
    active = static_cast<std::int32_t*>(slot(mask_name).describe(buffer_.get()).data);
  }
  instance_->create(describe_arrays(), slots_.back().describe(buffer_.get()).data, active);
}

const Slot& Session::slot(const std::string& name) const {
  return *std::find_if(slots_.rbegin(), slots_.rend(), [&](const Slot& one) { return one.name() == name; });
}

std::vector<std::string> Session::outputs() const {
  std::vector<std::string> names;
  for (std::size_t i = input_count_; i < array_count_; ++i) names.push_back(slots_[i].name());
  return names;
}

void Session::load(const Arrays& inputs) {
  Arrays poisoned = inputs;
  stage_.poison_padding(poisoned);
  for (std::size_t i = 0; i < input_count_; ++i) slots_[i].write(expected_.data(), poisoned.at(slots_[i].name()));
  for (const std::string& name : outputs()) {
    const truestep_operand& operand = *variant_.operand(name);
    if (operand.starts_as != nullptr) {
      slot(name).write(expected_.data(), poisoned.at(operand.starts_as));
    } else if ((operand.flags & TRUESTEP_KEPT) == 0) {
      slot(name).poison_values(expected_.data());
    }
  }
  device_.copy(buffer_.get(), expected_.data(), expected_.size());
}

void Session::reload(const std::string& output) {
  const Slot& place = slot(output);
  device_.copy(buffer_.get() + place.begin(), &expected_[place.begin()], place.end() - place.begin());
}

void Session::replay() {
  if (!graph_) graph_.emplace(device_, [&] { enqueue(); });
  graph_->replay();
}

Arrays Session::collect() {
  found_.resize(expected_.size());
  device_.copy(found_.data(), buffer_.get(), found_.size());
  Arrays results;
  for (const std::string& name : outputs()) {
    const Slot& place = slot(name);
    results[name] = place.read(found_.data());
    for (int world = 0; world < worlds_; ++world) {
      if (!options_.active.empty() && options_.active[world] == 0) continue;
      place.copy_world(expected_.data(), found_.data(), world);
      // A real value that was never written is NaN and fails its bound, but a flag would pass for set.
      if (trespass_.empty() && results[name].type() == Type::int32 && results[name].shape().size() == 1 &&
          holds_poison(results[name][world], 0, Poison::output)) {
        trespass_ = fmt::format("it never wrote {}[{}]", name, world);
      }
    }
  }
  slots_.back().copy_world(expected_.data(), found_.data(), 0);
  find_trespass();
  return results;
}

void Session::find_trespass() {
  if (!trespass_.empty() || std::memcmp(expected_.data(), found_.data(), found_.size()) == 0) return;
  const std::size_t offset = std::mismatch(found_.begin(), found_.end(), expected_.begin()).first - found_.begin();
  const auto place = std::find_if(slots_.begin(), slots_.end(), [&](const Slot& one) { return offset < one.end(); });
  trespass_ = "it wrote where it must not: " + place->locate(offset / 4 * 4);
}

Array Session::peek(const std::string& output) {
  const Slot& place = slot(output);
  found_.resize(expected_.size());
  device_.copy(&found_[place.begin()], buffer_.get() + place.begin(), place.end() - place.begin());
  return place.read(found_.data());
}

void Session::save_and_restore() {
  const std::vector<std::byte> state = instance_->save_state();
  slots_.back().poison_values(expected_.data());
  reload(workspace_name);
  instance_->restore_state(state);
}

}  // namespace truestep
