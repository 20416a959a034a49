#include "harness/steppers/kernel_stepper.hpp"

#include <cstdlib>
#include <numeric>
#include <utility>

#include "harness/steppers/dependencies.hpp"
#include "harness/steppers/packed_rows.hpp"
#include "harness/verify/runs.hpp"
#include "truestep/watch.hpp"

namespace truestep {
namespace {

static_assert(sizeof(Watched) == watch::words * sizeof(std::int32_t));

std::size_t bytes_of(Type type, const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), size_of(type), std::multiplies());
}

Shape with_worlds(Shape shape, int worlds) {
  shape.insert(shape.begin(), worlds);
  return shape;
}

// The buffer without "leader/".
std::string bare_name(const std::string& buffer) { return buffer.substr(buffer.find('/') + 1); }

}  // namespace

KernelStepper::KernelStepper(const Scenario& scenario, const Pipeline& pipeline, WorldRange worlds, Probes probes,
                             const KernelStepper* leader)
    : Stepper(scenario, worlds),
      fault_(pipeline.fault),
      leader_(leader),
      device_(pipeline.device, pipeline.module),
      wiring_(scenario, pipeline, probes, worlds.first),
      choice_(pipeline.device) {
  if (leader != nullptr) {
    wiring_.follow(leader->wiring_, pipeline.module);
    const DeviceChoice& other = leader->choice_;
    if (other.kind != choice_.kind || (!other.emulated() && other.index != choice_.index))
      mirror_ = device_.allocate(leader->workspaces_.front());
  }
  const auto take = [&](std::size_t bytes) { return std::exchange(bytes_, bytes_ + (bytes + 255) / 256 * 256); };
  for (const auto& [name, plan] : wiring_.buffers)
    offsets_[name] = take(bytes_of(plan.type, plan.shape) * worlds.count);
  for (const Link& link : wiring_.links) {
    try {
      const InstancePlan plan{worlds.count, Type::float32, link.stage != nullptr ? pipeline.fault : nullptr,
                              link.constants};
      workspaces_.push_back(
          take(instances_.emplace_back(device_, link.variant, plan, describe(link)).workspace_bytes()));
    } catch (const Declined& reason) {
      throw InputError("the pipeline '{}' cannot run {}: {} {}", pipeline.name, scenario.name, link.variant.name(),
                       reason.what());
    }
  }
  memory_ = device_.allocate(bytes_);
  fill_buffers(bytes_);
  for (std::size_t i = 0; i < instances_.size(); ++i) {
    instances_[i].create(describe(wiring_.links[i]), memory_.get() + workspaces_[i], nullptr);
    instances_[i].reset();
  }
  if (std::ranges::all_of(wiring_.links, [](const Link& link) { return link.variant.claims(TRUESTEP_CAPTURABLE); }))
    graph_.emplace(device_, [&] { record(); });
}

void KernelStepper::reset() {
  // The buffers come before the workspaces.
  fill_buffers(workspaces_.front());
  for (const Instance& instance : instances_) instance.reset();
  evaluations_ = 0;
}

void KernelStepper::fill_buffers(std::size_t bytes) const {
  throw_if_failed(device_.runtime().fill(device_.stream(), memory_.get(), 0, bytes));
  for (const auto& entry : wiring_.buffers) {
    if (entry.second.filling.size() > 0)
      upload(entry.first, [&](int, Array values) { values.assign(entry.second.filling); });
  }
  write_state(scenario().initial_states(worlds().first, worlds().count));
}

void KernelStepper::write_state(const Arrays& state) const {
  for (const step::State& row : step::state) {
    if (state.contains(row.name))
      write_all(row.carried_from != nullptr ? row.carried_from : row.name, state.at(row.name));
  }
}

Arrays KernelStepper::next_state() const {
  Arrays state;
  for (const step::State& row : step::state) {
    if (wiring_.buffers.contains(row.name))
      state[row.name] = read_all(row.carried_from != nullptr ? row.carried_from : row.name);
  }
  return state;
}

bool KernelStepper::take_state(const Arrays& state) {
  write_state(state);
  return true;
}

KernelStepper::Place KernelStepper::find(const std::string& buffer, std::byte* memory) const {
  if (buffer.starts_with(Wiring::of_leader))
    return leader_->find(bare_name(buffer), (mirror_ ? mirror_ : leader_->memory_).get());
  return {wiring_.buffers.at(buffer), memory != nullptr ? memory + offsets_.at(buffer) : nullptr};
}

std::vector<truestep_array> KernelStepper::describe(const Link& link) const {
  std::vector<truestep_array> arrays;
  for (const auto* bindings : {&link.inputs, &link.outputs}) {
    for (const auto& [name, buffer] : *bindings) {
      const auto [plan, data] = find(buffer, memory_.get());
      arrays.push_back(describe_array(name.c_str(), plan.type, with_worlds(plan.shape, worlds().count), data));
    }
  }
  return arrays;
}

void KernelStepper::upload(const std::string& buffer, const std::function<void(int, Array)>& fill) const {
  const BufferPlan& plan = wiring_.buffers.at(buffer);
  const Array all(plan.type, with_worlds(plan.shape, worlds().count));
  for (int world = 0; world < worlds().count; ++world) fill(world, all[world]);
  write_all(buffer, all);
}

void KernelStepper::enqueue() const {
  for (const Instance& instance : instances_) instance.enqueue();
}

void KernelStepper::record() const {
  const auto begin_part = device_.runtime().begin_part;
  const std::vector<std::vector<std::int32_t>> awaited = awaited_links(wiring_.links);
  for (std::size_t link = 0; link < instances_.size(); ++link) {
    if (begin_part != nullptr)
      throw_if_failed(begin_part(device_.stream(), awaited[link].data(), static_cast<int>(awaited[link].size())));
    instances_[link].enqueue();
  }
}

void KernelStepper::catch_up() {
  const Device& other = leader_->device_;
  throw_if_failed(other.runtime().synchronize(other.stream()));
  if (!mirror_) return;
  // The buffers come before the workspaces.
  std::vector<std::byte> buffers(leader_->workspaces_.front());
  other.copy(buffers.data(), leader_->memory_.get(), buffers.size());
  device_.copy(mirror_.get(), buffers.data(), buffers.size());
}

void KernelStepper::evaluate() {
  const auto [step, evaluation] = std::div(evaluations_, std::int64_t{scenario().evaluations()});
  if (leader_ != nullptr) {
    catch_up();
  } else if (evaluation == 0 && scenario().changes_controls(step)) {
    upload("ctrl", [&, now = step](int world, const Array& values) {
      scenario().write_controls(worlds().first + world, now, values.values<float>());
    });
  }
  graph_ ? graph_->replay() : enqueue();
  ++evaluations_;
}

std::span<const Watched> KernelStepper::watch() {
  watched_.resize(worlds().count);
  device_.copy(watched_.data(), memory_.get() + offsets_.at("watch"), sizeof(Watched) * worlds().count);
  return watched_;
}

Array KernelStepper::read(const Place& place, int world, const Shape& shape) const {
  Array values(place.plan.type, shape);
  device_.copy(values.bytes().data(), place.data + bytes_of(place.plan.type, place.plan.shape) * world,
               values.bytes().size());
  return values;
}

bool KernelStepper::is_packed(const std::string& buffer) const {
  return wiring_.has_packed_rows() && (buffer == "efc_J" || buffer == "efc_A");
}

Array KernelStepper::unpack(const std::string& buffer, std::byte* memory, int world, std::int64_t rows) const {
  const auto first_rows = [&](const std::string& name) {
    const Place place = find(name, memory);
    return read(place, world, {rows, place.plan.shape[1]});
  };
  const int dofs = scenario().model.at("dof_parentid").extent(0);
  if (buffer == "efc_J") return unpacked_jacobian(first_rows(buffer), first_rows(Wiring::spans), dofs);
  return unpacked_dual_matrix(first_rows(buffer), first_rows("efc_J"), first_rows(Wiring::spans), dofs);
}

Array KernelStepper::read(const std::string& buffer, int world) const {
  if (is_packed(buffer)) return unpack(buffer, memory_.get(), world, wiring_.buffers.at(buffer).shape[0]);
  const Place place = find(buffer, memory_.get());
  return read(place, world, place.plan.shape);
}

Array KernelStepper::read_all(const std::string& buffer) const {
  if (!buffer.starts_with(Wiring::of_leader) && !wiring_.buffers.contains(buffer)) return {};
  const Place place = find(buffer, memory_.get());
  return read(place, 0, with_worlds(place.plan.shape, worlds().count));
}

void KernelStepper::write_all(const std::string& buffer, const Array& values) const {
  device_.copy(find(buffer, memory_.get()).data, values.bytes().data(), values.bytes().size());
}

void KernelStepper::write(const std::string& buffer, int world, const Array& values) const {
  const auto [plan, data] = find(buffer, memory_.get());
  const bool narrower = plan.shape.size() > 1 && values.extent(1) != plan.shape[1];
  for (int row = 0; row < (narrower ? values.extent(0) : 1); ++row) {
    const auto bytes = (narrower ? values[row] : values).bytes();
    const std::size_t skipped = narrower ? size_of(plan.type) * plan.shape[1] * row : 0;
    device_.copy(data + bytes_of(plan.type, plan.shape) * world + skipped, bytes.data(), bytes.size());
  }
}

Arrays KernelStepper::snapshot(int world, const Link* link) const { return snapshot_in(memory_.get(), world, link); }

Arrays KernelStepper::snapshot_of_checkpoint(int world, const Link& link) const {
  return snapshot_in(checkpoint_.get(), world, &link);
}

Arrays KernelStepper::snapshot_in(std::byte* memory, int world, const Link* link) const {
  Arrays counts;
  for (const step::Axis& axis : step::axes) {
    if (axis.count == nullptr) continue;
    const bool borrowed = leader_ != nullptr && (link == nullptr || !link->outputs.contains(axis.count));
    counts[axis.count] = read(find(std::string(borrowed ? Wiring::of_leader : "") + axis.count, memory), world, {});
  }
  Arrays arrays;
  const auto add = [&](const std::string& buffer) {
    if (buffer == Wiring::spans) return;
    const std::string name = bare_name(buffer);
    const Place place = find(buffer, memory);
    // Only what is in use of the first axis comes from the device.
    Shape shape = place.plan.shape;
    const char* count = field_named(name).count();
    if (count != nullptr)
      shape[0] = std::clamp(static_cast<std::int64_t>(counts.at(count).get(0)), std::int64_t{1}, shape[0]);
    if (is_packed(buffer)) {
      arrays[buffer] = unpack(buffer, memory, world, shape[0]);
      return;
    }
    const Array values = read(place, world, shape);
    const Shape used = count != nullptr ? with_length(name, shape, count, shape[0]) : shape;
    arrays[buffer] = used == shape ? values : block_of(values, used);
  };
  if (link == nullptr) {
    for (const auto& [buffer, plan] : wiring_.buffers) add(buffer);
    return arrays;
  }
  for (const auto* bindings : {&link->inputs, &link->outputs}) {
    for (const auto& [name, buffer] : *bindings) add(buffer);
  }
  return arrays;
}

std::vector<ShownStage> KernelStepper::stages() const {
  std::vector<ShownStage> shown;
  for (const Segment& segment : wiring_.segments) shown.push_back(shown_stage(wiring_.links[segment.own]));
  return shown;
}

std::vector<StageCall> KernelStepper::calls(int world) const {
  const Arrays buffers = snapshot(world);
  std::vector<StageCall> made;
  for (const Segment& segment : wiring_.segments) made.push_back(call_of(wiring_.links[segment.own], buffers));
  return made;
}

std::vector<std::uint64_t> KernelStepper::stage_hashes() const {
  const Array words = read_all("stage_hashes");
  const auto hashes = words.values<std::uint64_t>().first(words.size() / 2);
  return {hashes.begin(), hashes.end()};
}

StageRunner KernelStepper::runner(const Stage& stage) const {
  const auto link = std::ranges::find(wiring_.links, &stage, &Link::stage);
  return link != wiring_.links.end() ? runner(*link) : StageRunner{};
}

// The calls of one runner share an instance, so they must have the same shapes and constants.
StageRunner KernelStepper::runner(const Link& link) const {
  const auto session = std::make_shared<std::optional<Session>>();
  return [this, link, session](const Arrays& inputs) {
    if (!*session) session->emplace(device_, *link.stage, link.variant, inputs, SessionOptions{.fault = fault_});
    return run_calls(device_, **session, {inputs}, {}, [] {}).front();
  };
}

double KernelStepper::time(const std::function<void()>& work) const {
  double seconds = 0;
  throw_if_failed(device_.runtime().start_clock(device_.stream()));
  work();
  throw_if_failed(device_.runtime().stop_clock(device_.stream(), &seconds));
  return seconds;
}

std::vector<std::pair<std::string, double>> KernelStepper::time_parts() const {
  std::vector<std::pair<std::string, double>> parts;
  for (const Segment& segment : wiring_.segments) {
    parts.emplace_back(segment.stage->name(), time([&] {
                         for (std::size_t link = segment.first; link < segment.end; ++link) instances_[link].enqueue();
                       }));
  }
  return parts;
}

ShownStage shown_stage(const Link& link) {
  return {link.stage, link.variant.name(), {.sharp = link.variant.claims(TRUESTEP_SHARP)}, link.variant.abilities()};
}

StageCall call_of(const Link& link, const Arrays& buffers) {
  StageCall call{link.stage, link.constants, {}};
  for (const auto& [bindings, arrays] : {std::pair(&link.inputs, &call.in), std::pair(&link.outputs, &call.out)}) {
    for (const auto& [name, buffer] : *bindings) {
      if (buffer != Wiring::spans) (*arrays)[name] = buffers.at(buffer);
    }
  }
  return call;
}

void KernelStepper::checkpoint() {
  if (!checkpoint_) checkpoint_ = device_.allocate(bytes_);
  device_.copy(checkpoint_.get(), memory_.get(), bytes_);
}

void KernelStepper::rerun(const Segment& segment) const {
  const auto restore = [&](std::size_t offset, std::size_t bytes) {
    if (bytes > 0) device_.copy(memory_.get() + offset, checkpoint_.get() + offset, bytes);
  };
  for (const std::string& buffer : segment.outputs) {
    const BufferPlan& plan = wiring_.buffers.at(buffer);
    restore(offsets_.at(buffer), bytes_of(plan.type, plan.shape) * worlds().count);
  }
  for (std::size_t link = segment.first; link < segment.end; ++link) {
    restore(workspaces_[link], instances_[link].workspace_bytes());
    instances_[link].enqueue();
  }
}

}  // namespace truestep
