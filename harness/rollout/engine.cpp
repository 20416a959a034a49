#include "harness/rollout/engine.hpp"

#include <numeric>
#include <utility>

#include "harness/rollout/dependencies.hpp"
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

Engine::Engine(const Scenario& scenario, const Pipeline& pipeline, WorldRange worlds, Probes probes,
               const Engine* leader)
    : scenario_(scenario),
      worlds_(worlds),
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
  fill_buffers();
  for (std::size_t i = 0; i < instances_.size(); ++i) {
    instances_[i].create(describe(wiring_.links[i]), memory_.get() + workspaces_[i], nullptr);
    instances_[i].reset();
  }
  if (std::ranges::all_of(wiring_.links, [](const Link& link) { return link.variant.claims(TRUESTEP_CAPTURABLE); }))
    graph_.emplace(device_, [&] { record(); });
}

void Engine::fill_buffers() const {
  throw_if_failed(device_.runtime().fill(device_.stream(), memory_.get(), 0, bytes_));
  for (const auto& entry : wiring_.buffers) {
    if (entry.second.filling.size() > 0)
      upload(entry.first, [&](int, Array values) { values.assign(entry.second.filling); });
  }
  upload("qvel_next",
         [&](int world, Array values) { values.assign(scenario_.initial_state(worlds_.first + world).at("qvel")); });
}

Engine::Place Engine::find(const std::string& buffer, std::byte* memory) const {
  if (buffer.starts_with(Wiring::of_leader))
    return leader_->find(bare_name(buffer), (mirror_ ? mirror_ : leader_->memory_).get());
  return {wiring_.buffers.at(buffer), memory != nullptr ? memory + offsets_.at(buffer) : nullptr};
}

std::vector<truestep_array> Engine::describe(const Link& link) const {
  std::vector<truestep_array> arrays;
  for (const auto* bindings : {&link.inputs, &link.outputs}) {
    for (const auto& [name, buffer] : *bindings) {
      const auto [plan, data] = find(buffer, memory_.get());
      arrays.push_back(describe_array(name.c_str(), plan.type, with_worlds(plan.shape, worlds_.count), data));
    }
  }
  return arrays;
}

void Engine::upload(const std::string& buffer, const std::function<void(int, Array)>& fill) const {
  const BufferPlan& plan = wiring_.buffers.at(buffer);
  const Array all(plan.type, with_worlds(plan.shape, worlds_.count));
  for (int world = 0; world < worlds_.count; ++world) fill(world, all[world]);
  write_all(buffer, all);
}

void Engine::enqueue() const {
  for (const Instance& instance : instances_) instance.enqueue();
}

void Engine::record() const {
  const auto begin_part = device_.runtime().begin_part;
  const std::vector<std::vector<std::int32_t>> awaited = awaited_links(wiring_.links);
  for (std::size_t link = 0; link < instances_.size(); ++link) {
    if (begin_part != nullptr)
      throw_if_failed(begin_part(device_.stream(), awaited[link].data(), static_cast<int>(awaited[link].size())));
    instances_[link].enqueue();
  }
}

void Engine::catch_up() {
  const Device& other = leader_->device_;
  throw_if_failed(other.runtime().synchronize(other.stream()));
  if (!mirror_) return;
  // The buffers come before the workspaces.
  std::vector<std::byte> buffers(leader_->workspaces_.front());
  other.copy(buffers.data(), leader_->memory_.get(), buffers.size());
  device_.copy(mirror_.get(), buffers.data(), buffers.size());
}

void Engine::step() {
  if (leader_ != nullptr) {
    catch_up();
  } else if (scenario_.changes_controls(steps_)) {
    upload("ctrl", [&](int world, const Array& values) {
      scenario_.write_controls(worlds_.first + world, steps_, values.values<float>());
    });
  }
  graph_ ? graph_->replay() : enqueue();
  ++steps_;
}

std::span<const Watched> Engine::watch() {
  watched_.resize(worlds_.count);
  device_.copy(watched_.data(), memory_.get() + offsets_.at("watch"), sizeof(Watched) * worlds_.count);
  return watched_;
}

Array Engine::read(const Place& place, int world, const Shape& shape) const {
  Array values(place.plan.type, shape);
  device_.copy(values.bytes().data(), place.data + bytes_of(place.plan.type, place.plan.shape) * world,
               values.bytes().size());
  return values;
}

Array Engine::read(const std::string& buffer, int world) const {
  const Place place = find(buffer, memory_.get());
  return read(place, world, place.plan.shape);
}

Array Engine::read_all(const std::string& buffer) const {
  const Place place = find(buffer, memory_.get());
  return read(place, 0, with_worlds(place.plan.shape, worlds_.count));
}

void Engine::write_all(const std::string& buffer, const Array& values) const {
  device_.copy(find(buffer, memory_.get()).data, values.bytes().data(), values.bytes().size());
}

void Engine::write(const std::string& buffer, int world, const Array& values) const {
  const auto [plan, data] = find(buffer, memory_.get());
  const bool narrower = plan.shape.size() > 1 && values.extent(1) != plan.shape[1];
  for (int row = 0; row < (narrower ? values.extent(0) : 1); ++row) {
    const auto bytes = (narrower ? values[row] : values).bytes();
    const std::size_t skipped = narrower ? size_of(plan.type) * plan.shape[1] * row : 0;
    device_.copy(data + bytes_of(plan.type, plan.shape) * world + skipped, bytes.data(), bytes.size());
  }
}

Arrays Engine::snapshot(int world, const Link* link) const { return snapshot_in(memory_.get(), world, link); }

Arrays Engine::snapshot_of_checkpoint(int world, const Link& link) const {
  return snapshot_in(checkpoint_.get(), world, &link);
}

Arrays Engine::snapshot_in(std::byte* memory, int world, const Link* link) const {
  const auto used = [&](const std::string& count) {
    const bool borrowed = leader_ != nullptr && (link == nullptr || !link->outputs.contains(count));
    const Place place = find(borrowed ? std::string(Wiring::of_leader) + count : count, memory);
    return static_cast<std::int64_t>(read(place, world, {}).get(0));
  };
  const std::int64_t rows = used("nefc");
  const std::int64_t contacts = used("ncon");
  Arrays arrays;
  const auto add = [&](const std::string& buffer) {
    const std::string name = bare_name(buffer);
    const Place place = find(buffer, memory);
    Shape shape = place.plan.shape;
    if (name.starts_with("efc_")) shape[0] = std::clamp<std::int64_t>(rows, 1, shape[0]);
    if (name.starts_with("contact_")) shape[0] = std::clamp<std::int64_t>(contacts, 1, shape[0]);
    const Array wide = arrays[buffer] = read(place, world, shape);
    if (name != "efc_A") return;
    const Array square = arrays[buffer] = Array(Type::float32, {shape[0], shape[0]});
    for (int row = 0; row < shape[0]; ++row)
      std::copy_n(wide[row].bytes().begin(), square[row].bytes().size(), square[row].bytes().begin());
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

void Engine::checkpoint() {
  if (!checkpoint_) checkpoint_ = device_.allocate(bytes_);
  device_.copy(checkpoint_.get(), memory_.get(), bytes_);
}

void Engine::rerun(const Segment& segment) const {
  const auto restore = [&](std::size_t offset, std::size_t bytes) {
    if (bytes > 0) device_.copy(memory_.get() + offset, checkpoint_.get() + offset, bytes);
  };
  for (const std::string& buffer : segment.outputs) {
    const BufferPlan& plan = wiring_.buffers.at(buffer);
    restore(offsets_.at(buffer), bytes_of(plan.type, plan.shape) * worlds_.count);
  }
  for (std::size_t link = segment.first; link < segment.end; ++link) {
    restore(workspaces_[link], instances_[link].workspace_bytes());
    instances_[link].enqueue();
  }
}

}  // namespace truestep
