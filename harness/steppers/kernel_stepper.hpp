// A batch of worlds on a device, stepped by a pipeline. Only the controls go up, and only what is asked for comes down.
#pragma once

#include <deque>

#include "harness/device/instance.hpp"
#include "harness/steppers/wiring.hpp"

namespace truestep {

// Throws KernelError when a variant or the device reports one.
class KernelStepper final : public Stepper {
 public:
  // Throws InputError if a variant declines the model, or the memory is too small.
  KernelStepper(const Scenario& scenario, const Pipeline& pipeline, WorldRange worlds, Probes probes)
      : KernelStepper(scenario, pipeline, worlds, probes, nullptr) {}

  // A follower, whose step is that of Wiring::follow. The leader may be on another device.
  KernelStepper(const Scenario& scenario, const Pipeline& pipeline, const KernelStepper& leader)
      : KernelStepper(scenario, pipeline, leader.worlds(), {.dense_rows = true}, &leader) {}

  void reset() override;
  // Queues the next step: as a graph, if all its variants can be recorded.
  void evaluate() override;

  [[nodiscard]] std::vector<ShownStage> stages() const override;
  [[nodiscard]] std::vector<StageCall> calls(int world) const override;
  [[nodiscard]] Array read(const std::string& buffer, int world) const override;
  [[nodiscard]] Array read_all(const std::string& buffer) const override;
  std::span<const Watched> watch() override;
  [[nodiscard]] Arrays next_state() const override;
  bool take_state(const Arrays& state) override;
  [[nodiscard]] std::vector<std::uint64_t> stage_hashes() const override;
  [[nodiscard]] StageRunner runner(const Stage& stage) const override;
  [[nodiscard]] bool has_screen() const override { return true; }
  [[nodiscard]] double time(const std::function<void()>& work) const override;
  [[nodiscard]] std::size_t bytes() const override { return bytes_; }
  // Runs the stages of the last evaluation again, one at a time, and gives the seconds of each with its changes of
  // format. Their inputs are still there, so their outputs stay as they are.
  [[nodiscard]] std::vector<std::pair<std::string, double>> time_parts() const;

  // What follows is for a bisect between two pipelines of variants.
  [[nodiscard]] StageRunner runner(const Link& link) const;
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

 private:
  // Where a buffer is.
  struct Place {
    const BufferPlan& plan;
    std::byte* data;
  };

  KernelStepper(const Scenario& scenario, const Pipeline& pipeline, WorldRange worlds, Probes probes,
                const KernelStepper* leader);

  void fill_buffers(std::size_t bytes) const;  // after clearing so much of the memory
  void write_state(const Arrays& state) const;
  void catch_up();
  [[nodiscard]] Place find(const std::string& buffer, std::byte* memory) const;
  [[nodiscard]] std::vector<truestep_array> describe(const Link& link) const;
  [[nodiscard]] Array read(const Place& place, int world, const Shape& shape) const;
  [[nodiscard]] bool is_packed(const std::string& buffer) const;
  [[nodiscard]] Array unpack(const std::string& buffer, std::byte* memory, int world, std::int64_t rows) const;
  [[nodiscard]] Arrays snapshot_in(std::byte* memory, int world, const Link* link) const;
  void upload(const std::string& buffer, const std::function<void(int world, Array values)>& fill) const;
  void enqueue() const;
  void record() const;  // with links side by side, where they can be

  const truestep_fault* fault_;
  const KernelStepper* leader_;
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
  std::int64_t evaluations_ = 0;
  DeviceChoice choice_;
};

ShownStage shown_stage(const Link& link);
// From a snapshot.
StageCall call_of(const Link& link, const Arrays& buffers);

}  // namespace truestep
