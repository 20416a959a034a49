// Choosing a device, and using one.
#pragma once

#include <memory>

#include "harness/device/module.hpp"

namespace truestep {

// Enough to open a device later, in this process or a forked one.
struct DeviceChoice {
  std::string kind;  // "cuda", "hip" or "emulator"
  int index = 0;
  std::string name;  // the card's, or "emu32" or "emu64"
  std::string profile = "strict";
  fs::path module{};     // of another build, in place of this one's
  std::string engine{};  // that runs there in place of our kernels, with its version and its device

  [[nodiscard]] bool emulated() const { return kind == "emulator"; }
  [[nodiscard]] std::string option() const;       // what follows --device in a command
  [[nodiscard]] std::string description() const;  // says plainly whether it is a GPU
  [[nodiscard]] Module load_module(bool with_faults) const;
};

DeviceChoice emulator(int lanes);
// Of outputs that were made elsewhere.
inline DeviceChoice no_device() { return {"none", 0, ""}; }

// What a back end finds, without opening any card. GPUs are looked for in a forked process, so this one can still fork
// afterwards.
struct Survey {
  std::vector<DeviceChoice> devices;
  std::string why_none;
  bool failed = false;  // something is broken, and not merely absent
};

Survey survey(const std::string& kind);

// Where the cards are looked for. CUDA does not survive a fork, so a process that will fork workers has to leave that
// to a child, and one that may have used CUDA already cannot.
enum class Probe { in_a_child, in_this_process };

// Takes auto, cuda[:N], hip[:N], emu32 or emu64. Throws DeviceError for a device that is missing or fails.
DeviceChoice choose_device(const std::string& option, Probe probe = Probe::in_a_child);

// The device for another build's module: `preferred` if it is of the module's kind.
DeviceChoice choose_for_module(const fs::path& path, const DeviceChoice& preferred);

// A call into a variant, or the work that it queued, has failed. A GPU may be unusable for this process afterwards.
struct KernelError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void throw_if_failed(const char* message) {
  if (message != nullptr) throw KernelError(message);
}

class Device {
 public:
  Device(const DeviceChoice& choice, const Module& module);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() { runtime_.close(stream()); }

  [[nodiscard]] const Module& module() const { return module_; }
  [[nodiscard]] const truestep_runtime& runtime() const { return runtime_; }
  [[nodiscard]] const truestep_device& info() const { return info_; }

  // Whoever takes the stream is about to use the device, so this makes it the thread's current one.
  [[nodiscard]] void* stream() const;

  // Throws InputError if the memory at hand is too small.
  [[nodiscard]] std::shared_ptr<std::byte> allocate(std::size_t bytes) const;
  void copy(void* to, const void* from, std::size_t bytes) const;

 private:
  Module module_;
  const truestep_runtime& runtime_;
  int index_;
  truestep_device info_{.struct_size = sizeof(truestep_device)};
};

}  // namespace truestep
