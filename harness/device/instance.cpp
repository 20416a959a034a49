#include "harness/device/instance.hpp"

namespace truestep {
namespace {

std::vector<const truestep_array*> pointers_to(const std::vector<truestep_array>& arrays) {
  std::vector<const truestep_array*> pointers;
  pointers.reserve(arrays.size());
  for (const truestep_array& array : arrays) pointers.push_back(&array);
  return pointers;
}

}  // namespace

truestep_array describe_array(const char* name, Type type, const Shape& shape, void* data) {
  truestep_array array{sizeof(truestep_array), name, data, static_cast<std::int32_t>(type),
                       static_cast<std::int32_t>(shape.size())};
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    array.shape[axis] = shape[axis];
    array.stride[axis] = stride;
  }
  return array;
}

Instance::Instance(const Device& device, const Variant& variant, InstancePlan plan, std::vector<truestep_array> arrays)
    : device_(device), variant_(variant), plan_(std::move(plan)) {
  for (const auto& [name, values] : plan_.constants)
    constants_.push_back(describe_array(name.c_str(), values.type(), values.shape(), values.bytes().data()));
  constant_pointers_ = pointers_to(constants_);
  problem_ = {.struct_size = sizeof(truestep_problem),
              .worlds = plan_.worlds,
              .precision = static_cast<std::int32_t>(plan_.precision),
              .tunables = variant_.tunable_values().data(),
              .shared_bytes = device.info().shared_bytes,
              .fault = plan_.fault != nullptr && holds_fault(variant, *plan_.fault) ? plan_.fault->name : nullptr,
              .constant_count = static_cast<std::int32_t>(constants_.size()),
              .constants = constant_pointers_.data()};
  take_arrays(std::move(arrays));
  const truestep_variant& abi = variant.abi();
  if (const char* reason = abi.declines(&abi, &problem_)) throw Declined(reason);
  throw_if_failed(abi.workspace_bytes(&abi, &problem_, &workspace_bytes_));
}

Instance::~Instance() {
  if (!created_) return;
  static_cast<void>(device_.runtime().synchronize(device_.stream()));
  variant_.abi().destroy(handle_);
}

void Instance::take_arrays(std::vector<truestep_array> arrays) {
  arrays_ = std::move(arrays);
  array_pointers_ = pointers_to(arrays_);
  problem_.array_count = call_.array_count = static_cast<std::int32_t>(arrays_.size());
  problem_.arrays = call_.arrays = array_pointers_.data();
}

void Instance::create(std::vector<truestep_array> arrays, void* workspace, const std::int32_t* active) {
  take_arrays(std::move(arrays));
  call_.active = active;
  call_.workspace = workspace;
  call_.stream = device_.stream();
  throw_if_failed(variant_.abi().create(&variant_.abi(), &problem_, &handle_));
  created_ = true;
}

const truestep_call& Instance::call() const {
  // Since the last call this thread may have used another card.
  static_cast<void>(device_.stream());
  return call_;
}

void Instance::enqueue() const {
  running_variant = variant_.abi().name;
  const char* failure = variant_.abi().enqueue(handle_, &call());
  running_variant = nullptr;
  throw_if_failed(failure);
}

std::vector<std::byte> Instance::save_state() const {
  if (variant_.abi().state_bytes == nullptr) throw KernelError("it is stateful, but cannot save its state");
  std::vector<std::byte> state(variant_.abi().state_bytes(handle_));
  throw_if_failed(variant_.abi().save_state(handle_, &call(), state.data()));
  return state;
}

void Instance::restore_state(const std::vector<std::byte>& state) const {
  throw_if_failed(variant_.abi().restore_state(handle_, &call(), state.data()));
}

Graph::Graph(const Device& device, const std::function<void()>& enqueue) : device_(device) {
  const truestep_runtime& runtime = device.runtime();
  throw_if_failed(runtime.begin_capture(device.stream()));
  try {
    enqueue();
  } catch (const KernelError& refusal) {
    // The capture has to end whatever happened.
    if (runtime.end_capture(device.stream(), &graph_) == nullptr) runtime.release_graph(graph_);
    throw KernelError(std::string("a graph cannot record its enqueue: ") + refusal.what());
  }
  throw_if_failed(runtime.end_capture(device.stream(), &graph_));
}

Graph::~Graph() {
  static_cast<void>(device_.runtime().synchronize(device_.stream()));
  device_.runtime().release_graph(graph_);
}

}  // namespace truestep
