// What a variant's host code sees of the ABI: arrays by name, tunables, the workspace and the launch.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <typeindex>
#include <vector>

#include "gpu/module/faults.hpp"
#include "gpu/module/views.hpp"
#include "truestep/abi.h"

namespace truestep::gpu {

template <class T>
constexpr int type_of() {
  using Plain = std::remove_const_t<T>;
  if (std::is_same_v<Plain, std::int32_t>) return TRUESTEP_INT32;
  return std::is_same_v<Plain, float> ? TRUESTEP_FLOAT32 : TRUESTEP_FLOAT64;
}

struct Setting {
  int value;
  std::string choice;  // the name of the value, if it has one
};

// Everything about an instance that is fixed when it is created.
struct Settings {
  int worlds = 0;
  int precision = TRUESTEP_FLOAT32;
  std::size_t shared_bytes = 0;
  Fault fault = Fault::none;
  std::map<std::string_view, Setting> tunables;
  std::map<std::string, std::vector<std::int32_t>, std::less<>> constants;
};

// What an instance keeps from call to call outside its workspace.
struct Keepsakes {
  bool on_device = false;  // false while sizes are only being asked for
  std::map<std::type_index, std::shared_ptr<void>> prepared;
  std::vector<std::shared_ptr<void>> tables;
  std::map<const truestep_variant*, std::shared_ptr<void>> foreign;  // the instances of plug-ins
  std::shared_ptr<void> graph;
  std::vector<const void*> graph_addresses;
};

// A variant's `enqueue` is also its size query. In a dry run nothing is launched: the call only adds up the workspace
// that was taken and notes what does not fit, so neither can disagree with the real launch.
class Call {
 public:
  Call(const Settings& settings, Keepsakes& keepsakes, const truestep_call& call, bool dry_run)
      : settings_(settings), keepsakes_(keepsakes), call_(call), dry_run_(dry_run) {}

  [[nodiscard]] Worlds worlds() const;
  [[nodiscard]] int tunable(std::string_view name) const { return setting(name).value; }
  [[nodiscard]] const std::string& choice(std::string_view name) const { return setting(name).choice; }
  [[nodiscard]] const truestep_array* find(std::string_view name) const;  // null if there is none
  [[nodiscard]] bool has(std::string_view array) const { return find(array) != nullptr; }
  [[nodiscard]] std::span<const truestep_array* const> arrays() const {
    return {call_.arrays, static_cast<std::size_t>(call_.array_count)};
  }
  [[nodiscard]] bool planted(Fault fault) const { return faults_built_in && settings_.fault == fault; }
  [[nodiscard]] std::size_t most_shared_bytes() const { return settings_.shared_bytes; }
  [[nodiscard]] bool fits_in_shared(std::size_t bytes) const { return bytes <= settings_.shared_bytes; }

  // An array that is not there is an error, unless it is asked for with `optional`.
  static constexpr bool optional = true;

  template <class T>
  [[nodiscard]] Scalars<T> scalars(std::string_view name, bool may_be_absent = false) const {
    const truestep_array& a = array(name, type_of<T>(), 1, may_be_absent);
    return {static_cast<T*>(a.data), a.stride[0]};
  }

  template <class T>
  [[nodiscard]] Vectors<T> vectors(std::string_view name, bool may_be_absent = false) const {
    const truestep_array& a = array(name, type_of<T>(), 2, may_be_absent);
    return {static_cast<T*>(a.data), a.stride[0], narrow(a.shape[1]), narrow(a.stride[1])};
  }

  template <class T>
  [[nodiscard]] Matrices<T> matrices(std::string_view name, bool may_be_absent = false) const {
    const truestep_array& a = array(name, type_of<T>(), 3, may_be_absent);
    return {static_cast<T*>(a.data), a.stride[0],         narrow(a.shape[1]),
            narrow(a.shape[2]),      narrow(a.stride[1]), narrow(a.stride[2])};
  }

  // An input that never changes, on the host; a real one as its bits. One that is optional and not there is empty.
  [[nodiscard]] std::span<const std::int32_t> constant(std::string_view name, bool may_be_absent = false) const;

  // The instance's one T, which is constructed from the call when the instance is created.
  template <class T>
  T& prepared() {
    if (!keepsakes_.prepared.contains(typeid(T))) keepsakes_.prepared.emplace(typeid(T), std::make_shared<T>(*this));
    return *static_cast<T*>(keepsakes_.prepared.at(typeid(T)).get());
  }

  // For such a constructor: a copy on the device that lasts as long as the instance.
  template <class T = std::int32_t>
  const T* table(const std::vector<T>& values) {
    if (!keepsakes_.on_device || values.empty()) return nullptr;
    return static_cast<const T*>(
        keepsakes_.tables.emplace_back(simt::make_table(values.data(), values.size() * sizeof(T))).get());
  }

  // Workspace keeps its content between calls, provided that every call takes the same pieces in the same order.
  template <class T>
  Vectors<T> workspace(int size) {
    return {static_cast<T*>(take(sizeof(T) * size * settings_.worlds)), size, size};
  }

  template <class T>
  Scalars<T> workspace() {
    return {workspace<T>(1).data};
  }

  template <class T>
  Matrices<T> workspace(int rows, int columns) {
    const Vectors<T> flat = workspace<T>(rows * columns);
    return {flat.data, flat.world_stride, rows, columns, columns, 1};
  }

  // An optional output, or else workspace in its place.
  template <class T>
  Vectors<T> output_or_workspace(std::string_view name, int size) {
    return has(name) ? vectors<T>(name) : workspace<T>(size);
  }

  // One flag a world, which a reset clears. Only a stateful variant has them.
  [[nodiscard]] Scalars<std::int32_t> primed() const { return {static_cast<std::int32_t*>(call_.workspace)}; }

  static int require_grid(std::int64_t blocks, int threads) {
    if (blocks > INT32_MAX) decline("needs 2^31 blocks or more");
    if (blocks * threads > simt::most_grid_threads) decline("needs 2^32 threads or more in one grid");
    return narrow(blocks);
  }

  template <class Kernel>
  void launch(const simt::Grid& grid, const Kernel& kernel) {
    if (!fits_in_shared(grid.shared_bytes)) {
      decline("needs " + std::to_string(grid.shared_bytes) + " bytes of shared memory, and the device has " +
              std::to_string(settings_.shared_bytes));
    }
    require_grid(grid.blocks, grid.threads);
    if (dry_run_) return;
    if constexpr (faults_built_in) {
      simt::launch(call_.stream, grid, WithFault<Kernel>{kernel, settings_.fault});
    } else {
      simt::launch(call_.stream, grid, kernel);
    }
  }

  // Waits for the stream.
  void read_back(void* to, const void* from, std::size_t bytes) const {
    if (!dry_run_) simt::copy(call_.stream, to, from, bytes);
  }

  // `from` must last as long as the instance.
  void upload(void* to, const void* from, std::size_t bytes) const {
    if (!dry_run_) simt::queue_upload(call_.stream, to, from, bytes);
  }

  void synchronize() const;
  [[nodiscard]] bool is_dry_run() const { return dry_run_; }
  [[nodiscard]] bool is_captured() const { return !dry_run_ && simt::is_capturing(call_.stream); }

  // Runs `launches` as a graph: the one that is being captured, or else one of the instance's own, which is recorded
  // anew only when an array has moved. Take the workspace first.
  void as_graph(const std::function<void()>& launches);

  // Launches `body` until it leaves the counter on the device at 0, which it must do within `most` passes, and tell the
  // condition. In a graph this is a loop node, if that is wanted and the device has them; or else all `most` passes
  // are recorded. Outside a graph the host reads the counter after each pass.
  void repeat(const std::int32_t* counter, int most, bool as_node, const std::function<void(simt::Condition)>& body);

  struct Declined : std::runtime_error {
    using std::runtime_error::runtime_error;
  };
  // Ends the call: the variant does not take this problem.
  [[noreturn]] static void decline(const std::string& reason) { throw Declined(reason); }

  [[nodiscard]] std::size_t workspace_taken() const { return taken_; }

 private:
  friend class Part;
  friend class Foreign;

  static int narrow(std::int64_t value) { return static_cast<int>(value); }

  [[nodiscard]] const Setting& setting(std::string_view name) const;
  [[nodiscard]] const truestep_array& array(std::string_view name, int type, int rank, bool may_be_absent) const;
  void* take(std::size_t bytes);

  const Settings& settings_;
  Keepsakes& keepsakes_;
  truestep_call call_;
  bool dry_run_;
  std::size_t taken_ = 0;
};

// One thread for each world.
inline simt::Grid thread_per_world(const Worlds& worlds, int block_width) {
  return {divide_up(worlds.count, block_width), block_width};
}

}  // namespace truestep::gpu
