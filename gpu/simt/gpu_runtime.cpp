// truestep_runtime for CUDA and HIP.
#include <algorithm>
#include <cstdio>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include "gpu/simt/gpu_cards.hpp"
#include "gpu/simt/gpu_graphs.hpp"
#include "gpu/simt/runtime.hpp"

namespace truestep::simt {
namespace {

using Stream = GPU_API(Stream_t);
using Graph = Graphs::Executable;

Graphs graphs;

Stream native(void* stream) { return static_cast<Stream>(stream); }

struct Clock {
  GPU_API(Event_t) start = nullptr, stop = nullptr;
};

// An event belongs to the card on which it was made.
Clock& thread_clock() {
  thread_local std::map<int, Clock> clocks;
  Clock& clock = clocks[current_card()];
  if (clock.start == nullptr) {
    check(GPU_API(EventCreate)(&clock.start));
    check(GPU_API(EventCreate)(&clock.stop));
  }
  return clock;
}

DeviceProperties name_card(std::int32_t index, truestep_device* device) {
  DeviceProperties properties{};
  check(GPU_API(GetDeviceProperties)(&properties, index));
  std::snprintf(device->name, sizeof device->name, "%s", properties.name);
  return properties;
}

// The pool would give its memory back at every synchronisation, and take it anew for the next allocation.
void keep_pool_filled(std::int32_t index) {
  GPU_API(MemPool_t) pool = nullptr;
  std::uint64_t kept_bytes = std::uint64_t{1} << 30;
  check(GPU_API(DeviceGetDefaultMemPool)(&pool, index));
  check(GPU_API(MemPoolSetAttribute)(pool, GPU_API(MemPoolAttrReleaseThreshold), &kept_bytes));
}

const char* open_device(std::int32_t index, truestep_device* device) {
  return guarded([&] {
    const DeviceProperties properties = name_card(index, device);
    check(GPU_API(SetDevice)(index));
    require_code_for(properties);
    if (has_memory_pools()) keep_pool_filled(index);
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check(GPU_API(MemGetInfo)(&free_bytes, &total_bytes));
    device->shared_bytes = most_shared_bytes();
    device->free_bytes = static_cast<std::int64_t>(free_bytes);
    device->wave_width = properties.warpSize;
    Stream stream = nullptr;
    check(GPU_API(StreamCreateWithFlags)(&stream, GPU_API(StreamNonBlocking)));
    device->stream = stream;
    report_loop_nodes(device, has_loop_nodes(stream));
  });
}

#if defined(TRUESTEP_CUDA) && CUDART_VERSION >= 13000
// The last nodes before the first part, and then those of each part that is complete.
thread_local std::vector<std::vector<cudaGraphNode_t>> part_ends;

void wait_only_for(void* stream, std::span<const std::int32_t> awaited) {
  cudaStreamCaptureStatus status{};
  const cudaGraphNode_t* last = nullptr;
  const cudaGraphEdgeData* edges = nullptr;
  std::size_t lasts = 0;
  check(cudaStreamGetCaptureInfo(native(stream), &status, nullptr, nullptr, &last, &edges, &lasts));
  part_ends.emplace_back(last, last + lasts);
  std::vector<cudaGraphNode_t> before = awaited.empty() ? part_ends.front() : std::vector<cudaGraphNode_t>{};
  for (const std::int32_t part : awaited) {
    for (const cudaGraphNode_t node : part_ends.at(part + 1)) {
      if (std::ranges::count(before, node) == 0) before.push_back(node);
    }
  }
  check(cudaStreamUpdateCaptureDependencies(native(stream), before.data(), nullptr, before.size(),
                                            cudaStreamSetCaptureDependencies));
}

const char* begin_part(void* stream, const std::int32_t* awaited, std::int32_t count) {
  return guarded([&] { wait_only_for(stream, std::span(awaited, count)); });
}

// CUDA refuses to end a capture with a branch that the stream does not wait for. A failure here makes that fail too.
void join_parts(void* stream) {
  std::vector<std::int32_t> all(part_ends.size());
  std::iota(all.begin(), all.end(), 0);
  if (!all.empty()) static_cast<void>(begin_part(stream, all.data(), static_cast<std::int32_t>(all.size())));
  part_ends.clear();
}
#else
constexpr std::nullptr_t begin_part = nullptr;
void join_parts(void* /*stream*/) {}
#endif

const char* end_capture(void* stream, void** graph) {
  return guarded([&] {
    join_parts(stream);
    GPU_API(Graph_t) recorded = nullptr;
    check(GPU_API(StreamEndCapture)(native(stream), &recorded));
    const std::shared_ptr<void> owner(recorded,
                                      [](GPU_API(Graph_t) done) { static_cast<void>(GPU_API(GraphDestroy)(done)); });
    *graph = graphs.instantiate(recorded);
  });
}

const char* stop_clock(void* stream, double* seconds) {
  return guarded([&] {
    const Clock& clock = thread_clock();
    check(GPU_API(EventRecord)(clock.stop, native(stream)));
    check(GPU_API(EventSynchronize)(clock.stop));
    float milliseconds = 0;
    check(GPU_API(EventElapsedTime)(&milliseconds, clock.start, clock.stop));
    *seconds = milliseconds * 1e-3;
  });
}

const char* reported(GPU_API(Error_t) status) {
  return guarded([&] { check(status); });
}

// In stream order where that is possible, because a plain free waits for the work of every other thread.
void* allocate(Stream stream, std::size_t bytes) {
  void* memory = nullptr;
  check(has_memory_pools() ? GPU_API(MallocAsync)(&memory, bytes, stream) : GPU_API(Malloc)(&memory, bytes));
  return memory;
}

void release(Stream stream, void* memory) {
  guarded([&] { check(has_memory_pools() ? GPU_API(FreeAsync)(memory, stream) : GPU_API(Free)(memory)); });
}

}  // namespace

void copy(void* stream, void* to, const void* from, std::size_t bytes) {
  // A copy from or to pageable memory would hold up other threads' copies while it waits for the stream.
  check(GPU_API(StreamSynchronize)(native(stream)));
  check(GPU_API(MemcpyAsync)(to, from, bytes, GPU_API(MemcpyDefault), native(stream)));
  check(GPU_API(StreamSynchronize)(native(stream)));
}

void queue_upload(void* stream, void* to, const void* from, std::size_t bytes) {
  check(GPU_API(MemcpyAsync)(to, from, bytes, GPU_API(MemcpyHostToDevice), native(stream)));
}

std::shared_ptr<void> make_table(const void* from, std::size_t bytes) {
  std::shared_ptr<void> table(allocate(GPU_API(StreamPerThread), bytes),
                              [](void* freed) { release(GPU_API(StreamPerThread), freed); });
  copy(GPU_API(StreamPerThread), table.get(), from, bytes);
  return table;
}

bool is_capturing(void* stream) {
  GPU_API(StreamCaptureStatus) status{};
  check(GPU_API(StreamIsCapturing)(native(stream), &status));
  return status == GPU_API(StreamCaptureStatusActive);
}

#if defined(TRUESTEP_CUDA) && CUDART_VERSION >= 13000
bool has_loop_nodes(void* /*stream*/) { return true; }

void add_loop_node(void* stream, const std::function<void(void*, Condition)>& body) {
  cudaStreamCaptureStatus status{};
  cudaGraph_t graph = nullptr;
  const cudaGraphNode_t* before = nullptr;
  const cudaGraphEdgeData* edges = nullptr;
  std::size_t count = 0;
  check(cudaStreamGetCaptureInfo(native(stream), &status, nullptr, &graph, &before, &edges, &count));
  cudaGraphNodeParams loop{cudaGraphNodeTypeConditional};
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  check(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1, cudaGraphCondAssignDefault));
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddNode(&node, graph, before, edges, count, &loop));
  check(cudaStreamUpdateCaptureDependencies(native(stream), &node, nullptr, 1, cudaStreamSetCaptureDependencies));

  // The body is a graph of its own, which a second stream records.
  Stream inner = nullptr;
  check(cudaStreamCreateWithFlags(&inner, cudaStreamNonBlocking));
  const std::shared_ptr<void> owner(inner, [](Stream ended) { cudaStreamDestroy(ended); });
  check(cudaStreamBeginCaptureToGraph(inner, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                      cudaStreamCaptureModeRelaxed));
  body(inner, {loop.conditional.handle, true});
  check(cudaStreamEndCapture(inner, nullptr));
  Graphs::note_loop(loop.conditional.phGraph_out[0]);
}
#else
bool has_loop_nodes(void* /*stream*/) { return false; }

void add_loop_node(void* /*stream*/, const std::function<void(void*, Condition)>& /*body*/) {
  throw std::logic_error("this device has no loop nodes");
}
#endif

const truestep_runtime& runtime() {
  static const truestep_runtime functions{
      .struct_size = sizeof(truestep_runtime),
      .count_devices = [](std::int32_t* count) { return guarded([&] { *count = count_cards(); }); },
      .open = open_device,
      .close = [](void* stream) { reported(GPU_API(StreamDestroy)(native(stream))); },
      .allocate = [](void* stream, std::size_t bytes,
                     void** memory) { return guarded([&] { *memory = allocate(native(stream), bytes); }); },
      .release = [](void* stream, void* memory) { release(native(stream), memory); },
      .copy = [](void* stream, void* to, const void* from,
                 std::size_t bytes) { return guarded([&] { copy(stream, to, from, bytes); }); },
      .fill = [](void* stream, void* memory, std::int32_t byte,
                 std::size_t bytes) { return reported(GPU_API(MemsetAsync)(memory, byte, bytes, native(stream))); },
      .synchronize = [](void* stream) { return reported(GPU_API(StreamSynchronize)(native(stream))); },
      .begin_capture =
          [](void* stream) {
            return reported(GPU_API(StreamBeginCapture)(native(stream), GPU_API(StreamCaptureModeThreadLocal)));
          },
      .end_capture = end_capture,
      .replay = [](void* stream,
                   void* graph) { return reported(GPU_API(GraphLaunch)(static_cast<Graph>(graph), native(stream))); },
      .release_graph = [](void* graph) { graphs.release(static_cast<Graph>(graph)); },
      .start_clock =
          [](void* stream) {
            return guarded([&] { check(GPU_API(EventRecord)(thread_clock().start, native(stream))); });
          },
      .stop_clock = stop_clock,
      .set_schedule = [](void*, std::uint64_t) {},
      .begin_part = begin_part,
      .describe = [](std::int32_t index,
                     truestep_device* device) { return guarded([&] { name_card(index, device); }); },
      .select = [](std::int32_t index) { return reported(GPU_API(SetDevice)(index)); },
  };
  return functions;
}

}  // namespace truestep::simt
