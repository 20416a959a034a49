#include "gpu/module/call.hpp"

#include <cstdlib>
#include <limits>
#include <utility>

#include "gpu/simt/runtime.hpp"

namespace truestep::gpu {
namespace {

void require(const char* failure) {
  if (failure != nullptr) throw std::runtime_error(failure);
}

}  // namespace

Worlds Call::worlds() const { return {settings_.worlds, {planted(Fault::ignored_mask) ? nullptr : call_.active}}; }

const Setting& Call::setting(std::string_view name) const {
  if (settings_.tunables.contains(name)) return settings_.tunables.at(name);
  throw std::runtime_error("the variant reads the tunable '" + std::string(name) + "', which it does not declare");
}

const truestep_array* Call::find(std::string_view name) const {
  for (int i = 0; i < call_.array_count; ++i) {
    if (call_.arrays[i]->name == name) return call_.arrays[i];
  }
  return nullptr;
}

const truestep_array& Call::array(std::string_view name, int type, int rank, bool may_be_absent) const {
  static constexpr truestep_array absent{};
  const truestep_array* found = find(name);
  const auto subject = [&] { return "the array '" + std::string(name) + "'"; };
  if (found == nullptr) {
    if (may_be_absent) return absent;
    throw std::runtime_error(subject() + " is missing");
  }
  if (found->type != type || found->rank != rank || found->shape[0] != settings_.worlds) {
    throw std::runtime_error(subject() + " has the wrong type, rank or number of worlds");
  }
  std::int64_t reach = 0;
  for (int axis = 1; axis < rank; ++axis) reach += found->shape[axis] * std::abs(found->stride[axis]);
  if (reach > std::numeric_limits<int>::max()) decline("one world of " + subject() + " spans over 2^31 elements");
  return *found;
}

std::span<const std::int32_t> Call::constant(std::string_view name, bool may_be_absent) const {
  if (const auto found = settings_.constants.find(name); found != settings_.constants.end()) return found->second;
  if (may_be_absent) return {};
  throw std::runtime_error("the constant '" + std::string(name) + "' is missing");
}

void Call::synchronize() const {
  if (!dry_run_) require(simt::runtime().synchronize(call_.stream));
}

void Call::as_graph(const std::function<void()>& launches) {
  if (dry_run_ || is_captured() || !simt::has_loop_nodes(call_.stream)) return launches();
  const truestep_runtime& runtime = simt::runtime();
  std::vector<const void*> addresses{call_.active, call_.workspace, call_.stream};
  for (int i = 0; i < call_.array_count; ++i) addresses.push_back(call_.arrays[i]->data);
  if (addresses != keepsakes_.graph_addresses) {
    void* graph = nullptr;
    require(runtime.begin_capture(call_.stream));
    try {
      launches();
    } catch (...) {
      if (runtime.end_capture(call_.stream, &graph) == nullptr) runtime.release_graph(graph);
      throw;
    }
    require(runtime.end_capture(call_.stream, &graph));
    keepsakes_.graph.reset(graph, runtime.release_graph);
    keepsakes_.graph_addresses = addresses;
  }
  require(runtime.replay(call_.stream, keepsakes_.graph.get()));
}

void Call::repeat(const std::int32_t* counter, int most, bool as_node,
                  const std::function<void(simt::Condition)>& body) {
  if (dry_run_) return body({});
  const bool captured = is_captured();
  if (captured && as_node && simt::has_loop_nodes(call_.stream)) {
    return simt::add_loop_node(call_.stream, [&](void* inner, simt::Condition condition) {
      void* const outer = std::exchange(call_.stream, inner);
      if (void* scratch = nullptr; planted(Fault::allocates_in_loop)) {
        require(simt::runtime().allocate(inner, sizeof(float), &scratch));
        simt::runtime().release(inner, scratch);
      }
      body(condition);
      call_.stream = outer;
    });
  }
  for (std::int32_t pass = 0, left = 1; pass < most && left > 0; ++pass) {
    body({});
    if (!captured) read_back(&left, counter, sizeof left);
  }
}

void* Call::take(std::size_t bytes) {
  constexpr std::size_t alignment = 256;
  void* piece = dry_run_ ? nullptr : static_cast<char*>(call_.workspace) + taken_;
  taken_ += (bytes + alignment - 1) / alignment * alignment;
  return piece;
}

}  // namespace truestep::gpu
