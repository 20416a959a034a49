// A variant that has been created for one problem, and a graph that replays calls.
#pragma once

#include "harness/device/device.hpp"

namespace truestep {

// The variant does not take the problem.
struct Declined : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The variant whose enqueue this thread is in, or null.
inline thread_local const char* running_variant = nullptr;

struct InstancePlan {
  int worlds;
  Type precision = Type::float32;
  const truestep_fault* fault = nullptr;  // planted if the variant holds it
  Arrays constants{};                     // without a sample axis
};

// Everything here throws KernelError when the variant or the device reports one.
class Instance {
 public:
  // The arrays need no data yet. Throws Declined.
  Instance(const Device& device, const Variant& variant, InstancePlan plan, std::vector<truestep_array> arrays);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  [[nodiscard]] std::size_t workspace_bytes() const { return workspace_bytes_; }

  // The same arrays, now with their data. `active` may be null.
  void create(std::vector<truestep_array> arrays, void* workspace, const std::int32_t* active);

  void reset() const { throw_if_failed(variant_.abi().reset(handle_, &call())); }
  void enqueue() const;

  [[nodiscard]] std::vector<std::byte> save_state() const;
  void restore_state(const std::vector<std::byte>& state) const;

 private:
  void take_arrays(std::vector<truestep_array> arrays);
  [[nodiscard]] const truestep_call& call() const;

  const Device& device_;
  Variant variant_;
  InstancePlan plan_;
  std::vector<truestep_array> arrays_, constants_;
  std::vector<const truestep_array*> array_pointers_, constant_pointers_;
  truestep_problem problem_{};
  truestep_call call_{.struct_size = sizeof(truestep_call)};
  std::size_t workspace_bytes_ = 0;
  void* handle_ = nullptr;  // which a variant without state may leave so
  bool created_ = false;
};

// Row-major, without gaps.
truestep_array describe_array(const char* name, Type type, const Shape& shape, void* data);

class Graph {
 public:
  // Records what `enqueue` puts on the device's stream.
  Graph(const Device& device, const std::function<void()>& enqueue);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  void replay() const { throw_if_failed(device_.runtime().replay(device_.stream(), graph_)); }

 private:
  const Device& device_;
  void* graph_ = nullptr;
};

}  // namespace truestep
