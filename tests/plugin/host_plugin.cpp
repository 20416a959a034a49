// A plug-in for the emulator: a right Cholesky, a wrong one, and one that crashes.
// TRUESTEP_TEST_PLUGIN=newer or =crash spoils the module itself.
#include <truestep/abi.h>

#include <array>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <span>
#include <string_view>

namespace {

enum class Manner { right, wrong, crashing };

struct Work {
  truestep_array H, b, L, x, breakdown;
  const std::int32_t* active;
  Manner manner;
};

template <class T = float>
T& at(const truestep_array& array, int world, int i = 0, int j = 0) {
  return static_cast<T*>(array.data)[world * array.stride[0] + i * array.stride[1] + j * array.stride[2]];
}

void solve_world(const Work& work, int w) {
  const auto n = static_cast<int>(work.H.shape[1]);
  at<std::int32_t>(work.breakdown, w) = 0;
  for (int j = 0; j < n; ++j) {
    for (int i = j; i < n; ++i) {
      float sum = at(work.H, w, i, j);
      for (int k = 0; k < j; ++k) sum -= at(work.L, w, i, k) * at(work.L, w, j, k);
      if (i == j && !(sum > 0)) sum = at<std::int32_t>(work.breakdown, w) = 1;
      at(work.L, w, i, j) = i == j ? std::sqrt(sum) : sum / at(work.L, w, j, j);
    }
    float sum = at(work.b, w, j);
    for (int k = 0; k < j; ++k) sum -= at(work.L, w, j, k) * at(work.x, w, k);
    at(work.x, w, j) = sum / at(work.L, w, j, j);
  }
  for (int i = n - 1; i >= 0; --i) {
    for (int k = i + 1; k < (work.manner == Manner::wrong ? n - 1 : n); ++k)
      at(work.x, w, i) -= at(work.L, w, k, i) * at(work.x, w, k);
    at(work.x, w, i) /= at(work.L, w, i, i);
  }
}

void solve_all(const void* argument) {
  const Work& work = *static_cast<const Work*>(argument);
  if (work.manner == Manner::crashing) *static_cast<volatile char*>(work.H.data == nullptr ? work.b.data : nullptr) = 0;
  for (int world = 0; world < work.H.shape[0]; ++world) {
    if (work.active == nullptr || work.active[world] != 0) solve_world(work, world);
  }
}

template <Manner Own>
const char* enqueue(void* /*instance*/, const truestep_call* call) {
  const auto named = [&](std::string_view name) {
    for (const truestep_array* array : std::span(call->arrays, call->array_count)) {
      if (array->name == name) return *array;
    }
    return truestep_array{};
  };
  const Work work{named("H"), named("b"), named("L"), named("x"), named("breakdown"), call->active, Own};
  static_cast<truestep_host_stream*>(call->stream)->enqueue(call->stream, solve_all, &work, sizeof work);
  return nullptr;
}

constexpr std::array<truestep_operand, 4> described{{{sizeof(truestep_operand), "H", TRUESTEP_LOWER},
                                                     {sizeof(truestep_operand), "L", TRUESTEP_LOWER},
                                                     {sizeof(truestep_operand), "x"},
                                                     {sizeof(truestep_operand), "breakdown"}}};
constexpr std::array operands{described.data(), &described[1], &described[2], &described[3]};

template <Manner Own>
const truestep_variant* variant(const char* name) {
  static const truestep_variant made{
      .struct_size = sizeof(truestep_variant),
      .name = name,
      .summary = "on the host",
      .precisions = TRUESTEP_FLOAT32,
      .claims =
          TRUESTEP_REPEATABLE | TRUESTEP_BATCH_INVARIANT | TRUESTEP_CAPTURABLE | TRUESTEP_MASKED | TRUESTEP_STRIDED,
      .operand_count = operands.size(),
      .operands = operands.data(),
      .declines = [](auto, auto) -> const char* { return nullptr; },
      .workspace_bytes = [](auto, auto, std::size_t* bytes) -> const char* { return *bytes = 0, nullptr; },
      .create = [](auto, auto, auto) -> const char* { return nullptr; },
      .reset = [](auto, auto) -> const char* { return nullptr; },
      .enqueue = enqueue<Own>,
      .destroy = [](void*) {}};
  return &made;
}

}  // namespace

const truestep_module* truestep_get_module() {
  const char* setting = std::getenv("TRUESTEP_TEST_PLUGIN");
  const std::string_view spoilt = setting != nullptr ? setting : "";
  if (spoilt == "crash") std::raise(SIGSEGV);
  static const std::array variants{variant<Manner::right>("cholesky/host"),
                                   variant<Manner::wrong>("cholesky/host-wrong"),
                                   variant<Manner::crashing>("cholesky/host-crash")};
  static const truestep_module module{.struct_size = sizeof(truestep_module),
                                      .abi_version = TRUESTEP_ABI_VERSION + (spoilt == "newer" ? 1 : 0),
                                      .device_kind = "emulator",
                                      .profile = "strict",
                                      .variant_count = variants.size(),
                                      .variants = variants.data()};
  return &module;
}
