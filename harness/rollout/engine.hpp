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
  Engine(const Scenario& scenario, const Pipeline& pipeline, WorldRange worlds, Probes probes)
      : Engine(scenario, pipeline, worlds, probes, nullptr) {}

  // A follower, whose step is that of Wiring::follow. The leader may be on another device.
  Engine(const Scenario& scenario, const Pipeline& pipeline, const Engine& leader)
      : Engine(scenario, pipeline, leader.worlds_, {}, &leader) {}

  // Queues the next step: as a graph, if all its variants can be recorded.
  void step();

  // These wait for the step. A world is counted from the start of the batch.
  std::span<const Watched> watch();
  [[nodiscard]] Array read(const std::string& buffer, int world) const;
  [[nodiscard]] Array read_all(const std::string& buffer) const;
  // One world's buffers, or only those of one link, without the rows and contacts that are padding.
  [[nodiscard]] Arrays snapshot(int world, const Link* link = nullptr) const;
  // The values may be fewer than the buffer's, as those of a snapshot are.
  void write(const std::string& buffer, int world, const Array& values) const;
  void write_all(const std::string& buffer, const Array& values) const;

  // Keeps a copy of all buffers and workspaces.
  void checkpoint();
  [[nodiscard]] Arrays snapshot_of_checkpoint(int world, const Link& link) const;
  // Puts the segment's outputs and workspaces back as the checkpoint has them, and runs it.
  void rerun(const Segment& segment) const;

  [[nodiscard]] const Device& device() const { return device_; }
  [[nodiscard]] const Wiring& wiring() const { return wiring_; }
  [[nodiscard]] WorldRange worlds() const { return worlds_; }
  [[nodiscard]] std::size_t bytes() const { return bytes_; }

 private:
  // Where a buffer is.
  struct Place {
    const BufferPlan& plan;
    std::byte* data;
  };

  Engine(const Scenario& scenario, const Pipeline& pipeline, WorldRange worlds, Probes probes, const Engine* leader);

  void fill_buffers() const;
  void catch_up();
  [[nodiscard]] Place find(const std::string& buffer, std::byte* memory) const;
  [[nodiscard]] std::vector<truestep_array> describe(const Link& link) const;
  [[nodiscard]] Array read(const Place& place, int world, const Shape& shape) const;
  [[nodiscard]] Arrays snapshot_in(std::byte* memory, int world, const Link* link) const;
  void upload(const std::string& buffer, const std::function<void(int world, Array values)>& fill) const;
  void enqueue() const;
  void record() const;  // with links side by side, where they can be

  const Scenario& scenario_;
  WorldRange worlds_;
  const Engine* leader_;
  Device device_;
  Wiring wiring_;
  std::map<std::string, std::size_t> offsets_;
  std::vector<std::size_t> workspaces_;  // the offset of each link's
  std::size_t bytes_ = 0;
  std::shared_ptr<std::byte> memory_, checkpoint_;
  std::shared_ptr<std::byte> mirror_;  // of the leader's memory, if that is out of this device's reach
  std::deque<Instance> instances_;
  std::optional<Graph> graph_;
  std::vector<Watched> watched_;
  std::int64_t steps_ = 0;
  DeviceChoice choice_;
};

}  // namespace truestep
