// A batch of worlds on a device, stepped by a pipeline. Only the controls go up, and only what is asked for comes down.
#pragma once

#include <deque>

#include "harness/device/instance.hpp"
#include "harness/rollout/wiring.hpp"

namespace truestep {

struct WorldRange {
  std::int64_t first = 0;
  int count = 0;
};

// What the device keeps of one world; truestep/watch.hpp explains it.
struct Watched {
  std::uint64_t hash;
  std::int32_t events;
  float screened;
};

// Throws KernelError when a variant or the device reports one.
class Engine {
 public:
  // Throws InputError if a variant declines the model, or the memory is too small.
  Engine(const Scenario& scenario, const Pipeline& pipeline, WorldRange worlds, bool screened);

  // Queues the next step: as a graph, if all its variants can be recorded.
  void step();

  // These wait for the step. A world is counted from the start of the batch.
  std::span<const Watched> watch();
  [[nodiscard]] Array read(const std::string& buffer, int world) const;
  // Every buffer of one world, without the rows and contacts that are padding.
  [[nodiscard]] Arrays snapshot(int world) const;

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const Wiring& wiring() const { return wiring_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  [[nodiscard]] std::vector<truestep_array> describe(const Link& link) const;
  [[nodiscard]] Array read(const std::string& buffer, int world, const Shape& shape) const;
  void upload(const std::string& buffer, const std::function<void(int world, Array values)>& fill) const;
  void enqueue() const;

  const Scenario& scenario_;
  WorldRange worlds_;
  Device device_;
  Wiring wiring_;
  std::map<std::string, std::size_t> offsets_;
  std::size_t bytes_ = 0;
  std::shared_ptr<std::byte> memory_;
  std::deque<Instance> instances_;
  std::optional<Graph> graph_;
  std::vector<Watched> watched_;
  std::int64_t steps_ = 0;
};

}  // namespace truestep
