// truestep_runtime for the emulator.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "gpu/simt/runtime.hpp"
#include "gpu/simt/scheduler.hpp"
#include "gpu/simt/simt.hpp"

namespace truestep::simt {
namespace {

using Graph = std::vector<std::function<void()>>;
using Clock = std::chrono::steady_clock;

// Each width has the shared memory of the hardware that it stands for: Hopper, and gfx942.
constexpr std::int64_t shared_bytes_at_32 = std::int64_t{227} << 10;
constexpr std::int64_t shared_bytes_at_64 = std::int64_t{64} << 10;

// Inaccessible on both sides of an allocation, so that a wild access crashes and cannot damage the host's data.
constexpr std::size_t moat_bytes = std::size_t{16} << 20;

void enqueue_on_host(void* stream, void (*work)(const void*), const void* argument, std::size_t bytes);

struct Part {
  std::size_t start;  // in the capture
  std::vector<std::int32_t> awaited;
};

struct Stream {
  truestep_host_stream for_plugins{sizeof(truestep_host_stream), enqueue_on_host};
  int wave_width = 0;
  std::int64_t shared_bytes = 0;
  std::uint64_t schedule = TRUESTEP_ASCENDING;
  std::unique_ptr<Graph> capture;
  std::vector<Part> parts;
  std::map<void*, std::size_t> allocations;
  Clock::time_point started;

  void enqueue(std::function<void()> work) const {
    if (capture) {
      capture->push_back(std::move(work));
    } else {
      work();
    }
  }

  void refuse_in_capture(const std::string& action) const {
    if (capture) throw std::runtime_error("cannot " + action + " while a graph is being captured");
  }
};

Stream& native(void* stream) { return *static_cast<Stream*>(stream); }

void enqueue_on_host(void* stream, void (*work)(const void*), const void* argument, std::size_t bytes) {
  native(stream).enqueue([work, copy = make_table(argument, bytes)] { work(copy.get()); });
}

const char* describe_device(std::int32_t index, truestep_device* device) {
  std::snprintf(device->name, sizeof device->name, "emu%d", index == 0 ? 32 : 64);
  return nullptr;
}

const char* open_device(std::int32_t index, truestep_device* device) {
  return guarded([&] {
    describe_device(index, device);
    device->wave_width = index == 0 ? 32 : 64;
    device->shared_bytes = index == 0 ? shared_bytes_at_32 : shared_bytes_at_64;
    device->free_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 2;
    device->stream = new Stream{.wave_width = device->wave_width, .shared_bytes = device->shared_bytes};
    report_loop_nodes(device, has_loop_nodes(device->stream));
  });
}

const char* allocate(void* stream, std::size_t bytes, void** memory) {
  return guarded([&] {
    native(stream).refuse_in_capture("allocate");
    void* region = mmap(nullptr, bytes + 2 * moat_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED) throw std::runtime_error("out of memory");
    *memory = static_cast<char*>(region) + moat_bytes;
    if (mprotect(*memory, bytes, PROT_READ | PROT_WRITE) != 0) {
      munmap(region, bytes + 2 * moat_bytes);
      throw std::runtime_error("out of memory");
    }
    native(stream).allocations[*memory] = bytes;
  });
}

void release(void* stream, void* memory) {
  const auto allocation = native(stream).allocations.extract(memory);
  if (allocation) munmap(static_cast<char*>(memory) - moat_bytes, allocation.mapped() + 2 * moat_bytes);
}

const char* fill(void* stream, void* memory, std::int32_t byte, std::size_t bytes) {
  return guarded([&] { native(stream).enqueue([=] { std::memset(memory, byte, bytes); }); });
}

const char* begin_part(void* stream, const std::int32_t* awaited, std::int32_t count) {
  return guarded([&] {
    Stream& device = native(stream);
    if (!device.capture) throw std::runtime_error("cannot begin a part outside a capture");
    const auto is_earlier = [&](std::int32_t part) { return part >= 0 && part < std::ssize(device.parts); };
    if (!std::all_of(awaited, awaited + count, is_earlier)) throw std::runtime_error("a part awaits no earlier one");
    device.parts.push_back({device.capture->size(), {awaited, awaited + count}});
  });
}

// Always the latest part that may run, so that a wait that is missing changes the results.
Graph in_reverse_where_allowed(const Graph& recorded, const std::vector<Part>& parts) {
  const auto start = [&](std::size_t part) {
    return part < parts.size() ? recorded.begin() + static_cast<std::ptrdiff_t>(parts[part].start) : recorded.end();
  };
  Graph ordered(recorded.begin(), start(0));
  std::vector<bool> done(parts.size());
  for (std::size_t round = 0; round < parts.size(); ++round) {
    std::size_t part = parts.size() - 1;
    while (done[part] || !std::ranges::all_of(parts[part].awaited, [&](std::int32_t other) { return done[other]; }))
      --part;
    ordered.insert(ordered.end(), start(part), start(part + 1));
    done[part] = true;
  }
  return ordered;
}

const char* end_capture(void* stream, void** graph) {
  return guarded([&] {
    const std::unique_ptr<Graph> recorded = std::move(native(stream).capture);
    if (!recorded) throw std::runtime_error("no graph is being captured");
    *graph = new Graph(in_reverse_where_allowed(*recorded, std::exchange(native(stream).parts, {})));
  });
}

const char* replay(void* /*stream*/, void* graph) {
  return guarded([&] {
    for (const auto& work : *static_cast<Graph*>(graph)) work();
  });
}

}  // namespace

void emulator::submit(void* stream, int blocks, int threads, std::size_t shared_bytes, std::function<void()> kernel) {
  const Stream& device = native(stream);
  if (static_cast<std::int64_t>(shared_bytes) > device.shared_bytes) {
    throw std::runtime_error("a launch asks for " + std::to_string(shared_bytes) + " bytes of shared memory, of " +
                             std::to_string(device.shared_bytes));
  }
  device.enqueue([&device, launch = Launch{blocks, threads, shared_bytes, std::move(kernel)}] {
    run(launch, device.wave_width, device.schedule);
  });
}

void copy(void* stream, void* to, const void* from, std::size_t bytes) {
  native(stream).refuse_in_capture("wait for a copy");
  std::memcpy(to, from, bytes);
}

void queue_upload(void* stream, void* to, const void* from, std::size_t bytes) {
  native(stream).enqueue([=] { std::memcpy(to, from, bytes); });
}

std::shared_ptr<void> make_table(const void* from, std::size_t bytes) {
  const auto* first = static_cast<const std::byte*>(from);
  const auto table = std::make_shared<std::vector<std::byte>>(first, first + bytes);
  return {table, table->data()};
}

bool is_capturing(void* stream) { return native(stream).capture != nullptr; }

// HIP has none.
bool has_loop_nodes(void* stream) { return native(stream).wave_width == 32; }

void add_loop_node(void* stream, const std::function<void(void*, Condition)>& body) {
  std::unique_ptr<Graph>& capture = native(stream).capture;
  std::unique_ptr<Graph> outer = std::exchange(capture, std::make_unique<Graph>());
  const auto goes_on = std::make_shared<bool>();
  body(stream, {goes_on.get()});
  outer->emplace_back([goes_on, inner = std::move(*capture)] {
    for (*goes_on = true; *goes_on;) {
      for (const auto& work : inner) work();
    }
  });
  capture = std::move(outer);
}

const truestep_runtime& runtime() {
  static const truestep_runtime functions{
      .struct_size = sizeof(truestep_runtime),
      .count_devices = [](std::int32_t* count) { return guarded([&] { *count = 2; }); },
      .open = open_device,
      .close = [](void* stream) { delete &native(stream); },
      .allocate = allocate,
      .release = release,
      .copy = [](void* stream, void* to, const void* from,
                 std::size_t bytes) { return guarded([&] { copy(stream, to, from, bytes); }); },
      .fill = fill,
      .synchronize = [](void* stream) { return guarded([&] { native(stream).refuse_in_capture("synchronise"); }); },
      .begin_capture =
          [](void* stream) { return guarded([&] { native(stream).capture = std::make_unique<Graph>(); }); },
      .end_capture = end_capture,
      .replay = replay,
      .release_graph = [](void* graph) { delete static_cast<Graph*>(graph); },
      .start_clock = [](void* stream) { return guarded([&] { native(stream).started = Clock::now(); }); },
      .stop_clock =
          [](void* stream, double* seconds) {
            return guarded(
                [&] { *seconds = std::chrono::duration<double>(Clock::now() - native(stream).started).count(); });
          },
      .set_schedule = [](void* stream, std::uint64_t schedule) { native(stream).schedule = schedule; },
      .begin_part = begin_part,
      .describe = describe_device,
      .select = [](std::int32_t /*index*/) -> const char* { return nullptr; },
  };
  return functions;
}

}  // namespace truestep::simt
