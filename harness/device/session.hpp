// One instance of a variant on a device, with every array in one guarded buffer that the host mirrors.
#pragma once

#include "harness/device/instance.hpp"
#include "harness/device/slot.hpp"
#include "harness/stages/stage.hpp"

namespace truestep {

struct SessionOptions {
  Type precision = Type::float32;
  const truestep_fault* fault = nullptr;  // planted if the variant holds it
  bool gaps = false;
  bool optional_outputs = true;
  std::vector<std::int32_t> active{};  // empty means all worlds, and no mask
};

// Everything here throws KernelError when the variant or the device reports one.
class Session {
 public:
  // `inputs` gives only the shapes and the constants. Throws Declined.
  Session(const Device& device, const Stage& stage, const Variant& variant, const Arrays& inputs,
          SessionOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // Sends the inputs, and poisons every output that the variant does not keep. Call it before anything else.
  void load(const Arrays& inputs);
  // Puts one output back as `load` left it.
  void reload(const std::string& output);

  void reset() const { instance_->reset(); }
  void enqueue() const { instance_->enqueue(); }
  // The first call records `enqueue` as a graph.
  void replay();

  // Waits, and returns all outputs. Notes anything else that has changed.
  Arrays collect();
  // Waits, and returns one output, without looking at anything else.
  Array peek(const std::string& output);
  // Those that the variant writes for this model.
  [[nodiscard]] std::vector<std::string> outputs() const;

  // The first write that `collect` found outside the active worlds' outputs and the workspace, or the first flag that
  // it found unwritten. Empty if there was neither.
  [[nodiscard]] const std::string& trespass() const { return trespass_; }

  // Saves the state, ruins the workspace, and restores the state.
  void save_and_restore();

 private:
  void add_slot(const std::string& name, Type type, const Shape& shape, bool gaps);
  void create_instance(const Arrays& constants);
  [[nodiscard]] const Slot& slot(const std::string& name) const;
  [[nodiscard]] std::vector<truestep_array> describe_arrays() const;
  void find_trespass();

  const Device& device_;
  const Stage& stage_;
  Variant variant_;
  SessionOptions options_;
  int worlds_;

  std::vector<Slot> slots_;  // inputs, outputs, the mask, the workspace
  std::size_t input_count_ = 0, array_count_ = 0;

  std::shared_ptr<std::byte> buffer_;
  std::vector<std::byte> expected_, found_;
  std::optional<Instance> instance_;
  std::optional<Graph> graph_;
  std::string trespass_;
};

}  // namespace truestep
