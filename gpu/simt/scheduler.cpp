#include "gpu/simt/scheduler.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <numeric>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "gpu/simt/emulator.hpp"
#include "truestep/abi.h"

namespace truestep::simt::emulator {
namespace {

namespace context = boost::context;

constexpr int max_threads = 1024;
constexpr int host = max_threads;  // the fiber that made the launch
constexpr int group_widths = 7;    // 1, 2, 4, ..., 64
constexpr std::size_t stack_bytes = std::size_t{128} << 10;

// NaN as a float and, doubled, as a double. The two differ so that stray copies of either show.
constexpr std::uint32_t shared_poison = 0x7FF45EED;
constexpr std::uint32_t shared_guard = 0x7FF46A2D;
constexpr std::size_t guard_words = 1024;

// Stacks that all start at the same offset in a page would compete for a few sets of the cache.
struct StaggeredStack {
  std::size_t offset;

  [[nodiscard]] context::stack_context allocate() const {
    context::stack_context stack = context::protected_fixedsize_stack(stack_bytes).allocate();
    stack.sp = static_cast<char*>(stack.sp) - offset;
    return stack;
  }
  void deallocate(context::stack_context stack) const {
    stack.sp = static_cast<char*>(stack.sp) + offset;
    context::protected_fixedsize_stack(stack_bytes).deallocate(stack);
  }
};

struct Lane {
  context::fiber fiber;
  Collective collective{};
  int source = 0;
  std::uint64_t offered = 0, received = 0;
};

template <class T>
std::uint64_t butterfly(std::span<const Lane> group) {
  std::array<T, 32> values{};
  for (std::size_t t = 0; t < group.size(); ++t) std::memcpy(&values[t], &group[t].offered, sizeof(T));
  for (std::size_t distance = group.size() / 2; distance > 0; distance /= 2) {
    for (std::size_t t = 0; t < distance; ++t) values[t] += values[t + distance];
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, values.data(), sizeof(T));
  return bits;
}

// Lanes released last run first, so one warp gets as far ahead of the others as the barriers allow.
class Scheduler {
 public:
  void run(const Launch& launch, int wave_width, std::uint64_t schedule) {
    kernel_ = &launch.kernel;
    schedule_ = schedule;
    random_.seed(static_cast<std::uint32_t>(schedule));
    for (int thread = 0; thread < launch.threads; ++thread) {
      if (!lanes_[thread].fiber) lanes_[thread].fiber = make_fiber(thread);
    }
    const std::size_t words = (launch.shared_bytes + 3) / 4;
    shared_.assign(words + 2 * guard_words, shared_guard);
    position = {.block_width = launch.threads, .wave_width = wave_width, .shared = &shared_[guard_words]};

    std::vector<int> blocks(launch.blocks);
    fill_in_reverse_order(blocks, 0);
    for (; !blocks.empty(); blocks.pop_back()) {
      std::fill_n(&shared_[guard_words], words, shared_poison);
      run_block(blocks.back());
    }
    const auto intact = [&](std::size_t first) {
      return std::count(&shared_[first], &shared_[first] + guard_words, shared_guard) == guard_words;
    };
    if (!intact(0) || !intact(guard_words + words)) {
      throw std::runtime_error("a block wrote outside its " + std::to_string(launch.shared_bytes) +
                               " bytes of shared memory");
    }
  }

  std::uint64_t meet_wave(Collective collective, std::uint64_t mask, std::uint64_t value, int source_lane) {
    const int wave_start = current_ & ~(position.wave_width - 1);
    const int first = wave_start + std::countr_zero(mask);
    const int width = 64 - std::countl_zero(mask) - std::countr_zero(mask);
    Lane& lane = lanes_[current_];
    lane.collective = collective;
    lane.offered = value;
    lane.source = wave_start + source_lane;
    int& arrived = arrived_[std::countr_zero(static_cast<unsigned>(width))][first];
    if (++arrived == width) {
      arrived = 0;
      exchange(collective, wave_start, first, width);
      release(first, width);
    }
    run_next();
    return lane.received;
  }

  void meet_block() {
    if (++at_block_barrier_ == position.block_width) {
      at_block_barrier_ = 0;
      release(0, position.block_width);
    }
    run_next();
  }

 private:
  context::fiber make_fiber(int thread) {
    const StaggeredStack stack{.offset = static_cast<std::size_t>(thread % 16) * 256};
    return {std::allocator_arg, stack, [this](context::fiber&& from) -> context::fiber {
              lanes_[previous_].fiber = std::move(from);
              for (;;) {
                (*kernel_)();
                ++finished_;
                run_next();
              }
            }};
  }

  void run_block(int block) {
    position.block = block;
    finished_ = 0;
    release(0, position.block_width);
    run_next();
    if (finished_ == position.block_width) return;

    if (error_.empty()) {
      error_ = std::to_string(position.block_width - finished_) + " lanes wait at a barrier or shuffle that the rest " +
               "of their group never reaches";
    }
    const std::string message = "block " + std::to_string(block) + ": " + error_;
    abandon_block();
    throw std::runtime_error(message);
  }

  void abandon_block() {
    for (Lane& lane : lanes_) lane.fiber = {};
    arrived_ = {};
    at_block_barrier_ = ready_count_ = 0;
    error_.clear();
  }

  void exchange(Collective collective, int wave_start, int first, int width) {
    const std::span<Lane> group(&lanes_[first], width);
    std::uint64_t votes = 0;
    for (int t = 0; t < width; ++t) {
      Lane& lane = group[t];
      if (lane.collective != collective) fail("the lanes of a group meet at different calls");
      if (collective == Collective::shuffle) {
        if (lane.source < first || lane.source >= first + width) fail("a shuffle reads from outside its group");
        lane.received = lanes_[lane.source].offered;
      }
      if (collective == Collective::ballot) votes |= lane.offered << (first + t - wave_start);
    }
    if (collective == Collective::sync || collective == Collective::shuffle) return;
    if (collective == Collective::float_sum) votes = butterfly<float>(group);
    if (collective == Collective::double_sum) votes = butterfly<double>(group);
    for (Lane& lane : group) lane.received = votes;
  }

  // Never comes back: the host abandons the block.
  void fail(const char* message) {
    error_ = message;
    switch_to(host);
  }

  void fill_in_reverse_order(std::span<int> items, int first) {
    if (schedule_ == TRUESTEP_ASCENDING) {
      std::iota(items.rbegin(), items.rend(), first);
      return;
    }
    std::iota(items.begin(), items.end(), first);
    if (schedule_ == TRUESTEP_DESCENDING) return;
    // Not std::shuffle, whose result differs between standard libraries.
    for (std::uint64_t count = items.size(); count > 1; --count) {
      std::swap(items[count - 1], items[(random_() * count) >> 31]);
    }
  }

  void release(int first, int count) {
    fill_in_reverse_order({&ready_[ready_count_], static_cast<std::size_t>(count)}, first);
    ready_count_ += count;
  }

  void run_next() { switch_to(ready_count_ > 0 ? ready_[--ready_count_] : host); }

  void switch_to(int next) {
    if (next == current_) return;
    previous_ = current_;
    position.thread = current_ = next;
    context::fiber from = std::move(lanes_[next].fiber).resume();
    lanes_[previous_].fiber = std::move(from);
  }

  std::array<Lane, max_threads + 1> lanes_;
  std::array<std::array<int, max_threads>, group_widths> arrived_{};
  std::array<int, max_threads> ready_{};
  int ready_count_ = 0, at_block_barrier_ = 0, finished_ = 0;
  int current_ = host, previous_ = host;
  const std::function<void()>* kernel_ = nullptr;
  std::uint64_t schedule_ = TRUESTEP_ASCENDING;
  std::minstd_rand random_;
  std::vector<std::uint32_t> shared_;
  std::string error_;
};

// A plain pointer is cheaper to reach than an object with a constructor.
thread_local constinit Scheduler* running = nullptr;

}  // namespace

void run(const Launch& launch, int wave_width, std::uint64_t schedule) {
  if (launch.blocks < 1 || launch.threads < 1 || launch.threads > max_threads) {
    throw std::runtime_error("cannot launch " + std::to_string(launch.blocks) + " blocks of " +
                             std::to_string(launch.threads) + " threads");
  }
  thread_local const auto scheduler = std::make_unique<Scheduler>();
  running = scheduler.get();
  running->run(launch, wave_width, schedule);
}

std::uint64_t meet_wave(Collective collective, std::uint64_t mask, std::uint64_t value, int source_lane) {
  return running->meet_wave(collective, mask, value, source_lane);
}

void meet_block() { running->meet_block(); }

}  // namespace truestep::simt::emulator
