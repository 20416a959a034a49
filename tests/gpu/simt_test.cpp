#include "gpu/simt/simt.hpp"

#include <doctest/doctest.h>

#include <set>
#include <vector>

#include "gpu/simt/runtime.hpp"

namespace truestep::simt {
namespace {

struct Kernel {
  static constexpr int max_threads = 128;
  std::function<void()> body;
  void operator()() const { body(); }
};

class Emulator {
 public:
  explicit Emulator(int lanes, std::uint64_t schedule = TRUESTEP_ASCENDING) {
    REQUIRE(runtime().open(lanes == 64 ? 1 : 0, &device_) == nullptr);
    runtime().set_schedule(device_.stream, schedule);
  }
  Emulator(const Emulator&) = delete;
  Emulator& operator=(const Emulator&) = delete;
  ~Emulator() { runtime().close(device_.stream); }

  void run(const Grid& grid, std::function<void()> body) const {
    launch(device_.stream, grid, Kernel{std::move(body)});
  }

  [[nodiscard]] void* stream() const { return device_.stream; }

 private:
  truestep_device device_{};
};

}  // namespace

TEST_SUITE_BEGIN("unit/simt");

TEST_CASE("the emulator's sum in one meeting has the bits of a butterfly of shuffles") {
  Emulator(64).run({1, 64}, [] {
    float value = 1.0F / static_cast<float>(3 + thread_index() * thread_index());
    const float at_once = Warp::butterfly_sum(value);
    for (int distance = 16; distance > 0; distance /= 2) value += Warp::shuffle(value, Warp::lane() ^ distance);
    CHECK(at_once == value);
  });
}

TEST_CASE("logical groups behave alike on waves of 32 and 64") {
  for (const int lanes : {32, 64}) {
    std::vector<int> neighbour(96);
    std::vector<int> sum(96);
    std::vector<std::uint32_t> votes(96);
    int width = 0;
    Emulator(lanes).run({1, 96}, [&] {
      const int t = thread_index();
      width = wave_width();
      neighbour[t] = Group<16>::shuffle(t, (Group<16>::lane() + 1) % 16);
      sum[t] = Warp::butterfly_sum(t);
      votes[t] = Warp::ballot(t % 32 == t / 32);
    });
    CHECK(width == lanes);
    for (int t = 0; t < 96; ++t) {
      CHECK(neighbour[t] == t / 16 * 16 + (t + 1) % 16);
      CHECK(sum[t] == t / 32 * 32 * 32 + 31 * 16);
      CHECK(votes[t] == 1U << t / 32);
    }
  }
}

TEST_CASE("a missing barrier shows under another schedule, and a barrier hides the schedule") {
  const auto outcomes = [](bool with_barrier) {
    std::set<std::vector<int>> seen;
    for (const std::uint64_t schedule : {0, 1, 2, 3}) {
      std::vector<int> read(64);
      Emulator(32, schedule).run({1, 64, 64 * sizeof(int)}, [&] {
        shared_memory<int>()[thread_index()] = thread_index();
        if (with_barrier) sync_block();
        read[thread_index()] = shared_memory<int>()[(thread_index() + 1) % 64];
      });
      seen.insert(read);
    }
    return seen.size();
  };
  CHECK(outcomes(true) == 1);
  CHECK(outcomes(false) == 4);
}

TEST_CASE("blocks run in the order of the schedule, each on poisoned shared memory") {
  std::vector<int> order;
  Emulator(32, TRUESTEP_DESCENDING).run({3, 1, sizeof(double)}, [&] {
    if (std::isnan(*shared_memory<float>()) && std::isnan(*shared_memory<double>())) order.push_back(block_index());
    *shared_memory<double>() = 1;
  });
  CHECK(order == std::vector{2, 1, 0});
}

TEST_CASE("the parts of a graph run in reverse, as far as their waits allow") {
  const Emulator emulator(32);
  std::vector<int> order;
  const std::vector<std::vector<std::int32_t>> awaited{{}, {0}, {1}, {0}, {2, 3}};
  REQUIRE(runtime().begin_capture(emulator.stream()) == nullptr);
  for (int part = 0; part < std::ssize(awaited); ++part) {
    REQUIRE(runtime().begin_part(emulator.stream(), awaited[part].data(), std::ssize(awaited[part])) == nullptr);
    emulator.run({1, 1}, [&order, part] { order.push_back(part); });
  }
  const std::int32_t itself = 5;
  CHECK(runtime().begin_part(emulator.stream(), &itself, 1) != nullptr);
  void* graph = nullptr;
  REQUIRE(runtime().end_capture(emulator.stream(), &graph) == nullptr);
  REQUIRE(runtime().replay(emulator.stream(), graph) == nullptr);
  runtime().release_graph(graph);
  CHECK(order == std::vector{0, 3, 1, 2, 4});
}

TEST_CASE("what is undefined on a GPU is an error, and the emulator goes on afterwards") {
  const Emulator emulator(32);
  const auto error_of = [&](const Grid& grid, const std::function<void()>& body) {
    const char* message = guarded([&] { emulator.run(grid, body); });
    return std::string(message != nullptr ? message : "");
  };
  const auto has = [](const std::string& text, const char* part) { return text.find(part) != std::string::npos; };
  CHECK(has(error_of({1, 64}, [] { thread_index() < 40 ? sync_block() : void(); }), "40 lanes wait"));
  CHECK(
      has(error_of({1, 32}, [] { thread_index() < 5 ? Warp::sync() : void(Warp::ballot(true)); }), "different calls"));
  CHECK(has(error_of({1, 32}, [] { Group<16>::shuffle(1, 16); }), "outside its group"));
  CHECK(has(error_of({1, 1, 8}, [] { shared_memory<int>()[2] = 0; }), "outside its 8 bytes"));
  CHECK(has(error_of({1, 1, 1 << 20}, [] {}), "shared memory"));
  CHECK(has(error_of({1, 256}, [] {}), "max_threads"));
  CHECK(error_of({2, 64}, [] { sync_block(); }).empty());
}

TEST_SUITE_END();

}  // namespace truestep::simt
