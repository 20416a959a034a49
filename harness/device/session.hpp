// One instance of a variant on a device, with every array in one guarded buffer that the host mirrors.
#pragma once

#include "harness/device/device.hpp"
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

// The variant does not take the problem.
struct Declined : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Everything here throws KernelError when the variant or the device reports one.
class Session {
 public:
  // `inputs` gives only the shapes and the constants. Throws Declined.
  Session(const Device& device, const Stage& stage, const Variant& variant, const Arrays& inputs,
          SessionOptions options);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Sends the inputs, and poisons every output that the variant does not keep. Call it before anything else.
  void load(const Arrays& inputs);
  // Puts one output back as `load` left it.
  void reload(const std::string& output);

  void reset();
  void enqueue();
  // The first call records `enqueue` as a graph.
  void replay();

  // Waits, and returns all outputs. Notes anything else that has changed.
  Arrays collect();
  // Waits, and returns one output, without looking at anything else.
  Array peek(const std::string& output);

  // The first write that `collect` found outside the active worlds' outputs and the workspace, or the first flag that
  // it found unwritten. Empty if there was neither.
  [[nodiscard]] const std::string& trespass() const { return trespass_; }

  // Saves the state, ruins the workspace, and restores the state.
  void save_and_restore();

 private:
  void add_slot(const std::string& name, Type type, const Shape& shape, bool gaps);
  void create_instance();
  [[nodiscard]] const Slot& slot(const std::string& name) const;
  [[nodiscard]] std::vector<std::string> outputs() const;
  void describe_arrays();
  void find_trespass();

  const Device& device_;
  const Stage& stage_;
  Variant variant_;
  SessionOptions options_;
  int worlds_;

  Arrays constants_;
  std::vector<Slot> slots_;  // inputs, outputs, the mask, the workspace
  std::size_t input_count_ = 0, array_count_ = 0;
  std::vector<truestep_array> arrays_;
  std::vector<const truestep_array*> pointers_;
  truestep_call call_{.struct_size = sizeof(truestep_call)};

  std::shared_ptr<std::byte> buffer_;
  std::vector<std::byte> expected_, found_;
  void* instance_ = nullptr;
  void* graph_ = nullptr;
  std::string trespass_;
};

}  // namespace truestep
