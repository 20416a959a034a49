// A plug-in with one variant: Cholesky and its solve, with one thread for each world.
#include <cuda_runtime.h>
#include <truestep/abi.h>

#include <cstring>

namespace {

// One world's matrix or vector.
template <class T>
struct View {
  T* data;
  int64_t world, row, column;

  __device__ T& operator()(int w, int i = 0, int j = 0) const { return data[w * world + i * row + j * column]; }
};

const truestep_array* find(const truestep_array* const* arrays, int count, const char* name) {
  for (int i = 0; i < count; ++i) {
    if (std::strcmp(arrays[i]->name, name) == 0) return arrays[i];
  }
  return nullptr;
}

template <class T>
View<T> view(const truestep_call* call, const char* name) {
  const truestep_array* array = find(call->arrays, call->array_count, name);
  return {static_cast<T*>(array->data), array->stride[0], array->stride[1], array->stride[2]};
}

__global__ void factor_and_solve(int worlds, int n, const int32_t* active, View<float> H, View<float> b, View<float> L,
                                 View<float> x, View<int32_t> breakdown) {
  const int w = blockIdx.x * blockDim.x + threadIdx.x;
  if (w >= worlds || (active != nullptr && active[w] == 0)) return;
  breakdown(w) = 0;
  for (int j = 0; j < n; ++j) {
    for (int i = j; i < n; ++i) {
      float sum = H(w, i, j);
      for (int k = 0; k < j; ++k) sum -= L(w, i, k) * L(w, j, k);
      if (i == j && !(sum > 0)) {
        breakdown(w) = 1;
        sum = 1;
      }
      L(w, i, j) = i == j ? sqrtf(sum) : sum / L(w, j, j);
    }
  }
  for (int i = 0; i < n; ++i) {
    float sum = b(w, i);
    for (int k = 0; k < i; ++k) sum -= L(w, i, k) * x(w, k);
    x(w, i) = sum / L(w, i, i);
  }
  for (int i = n - 1; i >= 0; --i) {
    float sum = x(w, i);
    for (int k = i + 1; k < n; ++k) sum -= L(w, k, i) * x(w, k);
    x(w, i) = sum / L(w, i, i);
  }
}

const char* enqueue(void*, const truestep_call* call) {
  const int64_t* shape = find(call->arrays, call->array_count, "H")->shape;
  factor_and_solve<<<(shape[0] + 63) / 64, 64, 0, static_cast<cudaStream_t>(call->stream)>>>(
      shape[0], shape[1], call->active, view<float>(call, "H"), view<float>(call, "b"), view<float>(call, "L"),
      view<float>(call, "x"), view<int32_t>(call, "breakdown"));
  const cudaError_t error = cudaGetLastError();
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

// The kernel takes every size, needs no workspace and keeps no state.
const char* declines(const truestep_variant*, const truestep_problem*) { return nullptr; }
const char* workspace_bytes(const truestep_variant*, const truestep_problem*, size_t* bytes) {
  *bytes = 0;
  return nullptr;
}
const char* create(const truestep_variant*, const truestep_problem*, void**) { return nullptr; }
const char* reset(void*, const truestep_call*) { return nullptr; }
void destroy(void*) {}

const truestep_operand H_operand{sizeof(truestep_operand), "H", TRUESTEP_LOWER};
const truestep_operand L_operand{sizeof(truestep_operand), "L", TRUESTEP_LOWER};
const truestep_operand x_operand{sizeof(truestep_operand), "x"};
const truestep_operand breakdown_operand{sizeof(truestep_operand), "breakdown"};
const truestep_operand* const operands[] = {&H_operand, &L_operand, &x_operand, &breakdown_operand};

truestep_variant describe() {
  truestep_variant variant{sizeof(truestep_variant), "cholesky/example", "one thread for each world", TRUESTEP_FLOAT32};
  // Each claim is tested. The last three let it run inside a solve.
  variant.claims =
      TRUESTEP_REPEATABLE | TRUESTEP_BATCH_INVARIANT | TRUESTEP_CAPTURABLE | TRUESTEP_MASKED | TRUESTEP_STRIDED;
  variant.operand_count = 4;
  variant.operands = operands;
  variant.declines = declines;
  variant.workspace_bytes = workspace_bytes;
  variant.create = create;
  variant.reset = reset;
  variant.enqueue = enqueue;
  variant.destroy = destroy;
  return variant;
}

const truestep_variant variant = describe();
const truestep_variant* const variants[] = {&variant};
const truestep_module module{
    sizeof(truestep_module), TRUESTEP_ABI_VERSION, "cuda", "fast-math", nullptr, 1, 0, variants};

}  // namespace

const truestep_module* truestep_get_module() { return &module; }
