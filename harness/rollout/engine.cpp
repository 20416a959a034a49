#include "harness/rollout/engine.hpp"

#include <numeric>
#include <utility>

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

}  // namespace

Engine::Engine(const Scenario& scenario, const Pipeline& pipeline, WorldRange worlds, bool screened)
    : scenario_(scenario),
      worlds_(worlds),
      device_(pipeline.device, pipeline.module),
      wiring_(scenario, pipeline, screened) {
  const auto take = [&](std::size_t bytes) { return std::exchange(bytes_, bytes_ + (bytes + 255) / 256 * 256); };
  for (const auto& [name, plan] : wiring_.buffers)
    offsets_[name] = take(bytes_of(plan.type, plan.shape) * worlds.count);
  std::vector<std::size_t> workspaces;
  for (const Link& link : wiring_.links) {
    try {
      const InstancePlan plan{worlds.count, Type::float32, link.stage != nullptr ? pipeline.fault : nullptr,
                              link.constants};
      workspaces.push_back(
          take(instances_.emplace_back(device_, link.variant, plan, describe(link)).workspace_bytes()));
    } catch (const Declined& reason) {
      throw InputError("the pipeline '{}' cannot run {}: {} {}", pipeline.name, scenario.name, link.variant.name(),
                       reason.what());
    }
  }
  memory_ = device_.allocate(bytes_);
  throw_if_failed(device_.runtime().fill(device_.stream(), memory_.get(), 0, bytes_));
  for (const auto& entry : wiring_.buffers) {
    if (entry.second.filling.size() > 0)
      upload(entry.first, [&](int, Array values) { values.assign(entry.second.filling); });
  }
  upload("qvel_next",
         [&](int world, Array values) { values.assign(scenario.initial_state(worlds.first + world).at("qvel")); });

  for (std::size_t i = 0; i < instances_.size(); ++i) {
    instances_[i].create(describe(wiring_.links[i]), memory_.get() + workspaces[i], nullptr);
    instances_[i].reset();
  }
  if (std::ranges::all_of(wiring_.links, [](const Link& link) { return link.variant.claims(TRUESTEP_CAPTURABLE); }))
    graph_.emplace(device_, [&] { enqueue(); });
}

std::vector<truestep_array> Engine::describe(const Link& link) const {
  std::vector<truestep_array> arrays;
  for (const auto* bindings : {&link.inputs, &link.outputs}) {
    for (const auto& [name, buffer] : *bindings) {
      const BufferPlan& plan = wiring_.buffers.at(buffer);
      arrays.push_back(describe_array(name.c_str(), plan.type, with_worlds(plan.shape, worlds_.count),
                                      memory_ ? memory_.get() + offsets_.at(buffer) : nullptr));
    }
  }
  return arrays;
}

void Engine::upload(const std::string& buffer, const std::function<void(int, Array)>& fill) const {
  const BufferPlan& plan = wiring_.buffers.at(buffer);
  const Array all(plan.type, with_worlds(plan.shape, worlds_.count));
  for (int world = 0; world < worlds_.count; ++world) fill(world, all[world]);
  device_.copy(memory_.get() + offsets_.at(buffer), all.bytes().data(), all.bytes().size());
}

void Engine::enqueue() const {
  for (const Instance& instance : instances_) instance.enqueue();
}

void Engine::step() {
  if (scenario_.changes_controls(steps_)) {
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

Array Engine::read(const std::string& buffer, int world, const Shape& shape) const {
  const BufferPlan& plan = wiring_.buffers.at(buffer);
  Array values(plan.type, shape);
  device_.copy(values.bytes().data(), memory_.get() + offsets_.at(buffer) + bytes_of(plan.type, plan.shape) * world,
               values.bytes().size());
  return values;
}

Array Engine::read(const std::string& buffer, int world) const {
  return read(buffer, world, wiring_.buffers.at(buffer).shape);
}

Arrays Engine::snapshot(int world) const {
  const auto used = [&](const char* count) { return static_cast<std::int64_t>(read(count, world).get(0)); };
  const std::int64_t rows = used("nefc");
  const std::int64_t contacts = used("ncon");
  Arrays arrays;
  for (const auto& [name, plan] : wiring_.buffers) {
    Shape shape = plan.shape;
    if (name.starts_with("efc_")) shape[0] = std::clamp<std::int64_t>(rows, 1, shape[0]);
    if (name.starts_with("contact_")) shape[0] = std::clamp<std::int64_t>(contacts, 1, shape[0]);
    arrays[name] = read(name, world, shape);
  }
  if (arrays.contains("efc_A")) {
    const Array wide = arrays.at("efc_A");
    const Array square = arrays["efc_A"] = Array(Type::float32, {wide.extent(0), wide.extent(0)});
    for (int row = 0; row < wide.extent(0); ++row)
      std::copy_n(wide[row].bytes().begin(), square[row].bytes().size(), square[row].bytes().begin());
  }
  return arrays;
}

}  // namespace truestep
