// Stands in for CUDA's or HIP's runtime, under the real module. No kernel runs, but each rule about contexts, streams
// and pools is enforced.
//
// CUDA_CARDS or HIP_CARDS has a word for each card: good, busy, no-code or no-pools. DRIVER is the driver's version.
// What happens is appended to the file CARD_LOG.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#ifdef TRUESTEP_CUDA
#include <cuda_runtime_api.h>
#define API(name) cuda##name
#define HIDDEN_API(name) __cuda##name
using Properties = cudaDeviceProp;
using Attribute = cudaDeviceAttr;
constexpr auto no_code = cudaErrorNoKernelImageForDevice;
constexpr const char* cards_variable = "CUDA_CARDS";
#else
#include <hip/hip_runtime_api.h>
#define API(name) hip##name
#define HIDDEN_API(name) __hip##name
using Properties = hipDeviceProp_t;
using Attribute = hipDeviceAttribute_t;
constexpr auto no_code = hipErrorNoBinaryForGpu;
constexpr const char* cards_variable = "HIP_CARDS";
#endif

namespace {

using Status = API(Error_t);
using Stream = API(Stream_t);
using Event = API(Event_t);
constexpr Status fine = API(Success);

// A stream or an event.
struct Owned {
  int card;
  bool captures = false;
};

thread_local int current = 0;
thread_local Status last_error = fine;
thread_local Stream launch_stream = nullptr;

std::vector<std::string> cards() {
  std::istringstream words(std::getenv(cards_variable));
  return {std::istream_iterator<std::string>(words), {}};
}

bool card_is(const char* kind) { return cards().at(current) == kind; }
int driver() { return std::getenv("DRIVER") != nullptr ? std::atoi(std::getenv("DRIVER")) : 99000; }
void note(const char* what) { std::ofstream(std::getenv("CARD_LOG"), std::ios::app) << what << current << std::endl; }
Owned& owned(void* handle) { return *static_cast<Owned*>(handle); }

Status refuse(const char* what, Status status) {
  note(what);
  return last_error = status;
}

template <class Handle>
Status create(Handle* handle) {
  *handle = reinterpret_cast<Handle>(new Owned{current});
  return fine;
}

Status allocate(void** memory, std::size_t bytes) {
  *memory = std::calloc(bytes + 1, 1);
  return fine;
}

Status in_pool() { return card_is("no-pools") ? refuse("pool-missing:", API(ErrorNotSupported)) : fine; }

Status launch(Stream stream) {
  if (card_is("no-code")) return refuse("code-missing:", no_code);
  if (owned(stream).card != current) return refuse("wrong-card:", API(ErrorInvalidResourceHandle));
  note("launch:");
  return fine;
}

}  // namespace

// clang-format off
extern "C" {
Status API(GetDeviceCount)(int* count) {
  *count = static_cast<int>(cards().size());
  return driver() < 13000 ? API(ErrorInsufficientDriver) : *count == 0 ? API(ErrorNoDevice) : fine;
}

Status API(GetDeviceProperties)(Properties* properties, int card) {
  *properties = {};
  std::snprintf(properties->name, sizeof properties->name, "Stand-in %d", card);
  properties->warpSize = 32;
  properties->major = 7;
#ifndef TRUESTEP_CUDA
  std::strcpy(properties->gcnArchName, "gfx1036:xnack-");
#endif
  return fine;
}

Status API(SetDevice)(int card) {
  // A runtime that has started does not survive a fork.
  static const pid_t starter = getpid();
  if (getpid() != starter) return refuse("forked:", API(ErrorInitializationError));
  current = card;
  note("context:");
  return card_is("busy") ? API(ErrorInvalidDevice) : fine;
}

Status API(DeviceGetAttribute)(int* value, Attribute attribute, int /*card*/) {
  *value = 1 << 16;
#ifdef TRUESTEP_CUDA
  if (attribute == cudaDevAttrMemoryPoolsSupported) *value = card_is("no-pools") ? 0 : 1;
#endif
  return fine;
}

Status API(EventRecord)(Event event, Stream stream) {
  return owned(event).card == owned(stream).card ? fine : refuse("wrong-card:", API(ErrorInvalidResourceHandle));
}

Status API(StreamIsCapturing)(Stream stream, API(StreamCaptureStatus)* status) {
  *status = owned(stream).captures ? API(StreamCaptureStatusActive) : API(StreamCaptureStatusNone);
  return fine;
}

Status API(DriverGetVersion)(int* version) { *version = driver(); return fine; }
Status API(GetDevice)(int* card) { *card = current; return fine; }
Status API(GetLastError)() { const Status last = last_error; last_error = fine; return last; }
const char* API(GetErrorName)(Status) { return "error"; }
const char* API(GetErrorString)(Status status) { return status == API(ErrorInvalidDevice) ? "the card is busy" : "refused"; }
Status API(FuncGetAttributes)(API(FuncAttributes)*, const void*) { return card_is("no-code") ? no_code : fine; }
Status API(FuncSetAttribute)(const void*, API(FuncAttribute), int) { return fine; }
Status API(MemGetInfo)(std::size_t* left, std::size_t* all) { *left = *all = std::size_t{1} << 32; return fine; }
Status API(Malloc)(void** memory, std::size_t bytes) { return allocate(memory, bytes); }
Status API(Free)(void* memory) { std::free(memory); return fine; }
Status API(MemcpyAsync)(void* to, const void* from, std::size_t bytes, API(MemcpyKind), Stream) { std::memmove(to, from, bytes); return fine; }
Status API(MemsetAsync)(void* memory, int byte, std::size_t bytes, Stream) { std::memset(memory, byte, bytes); return fine; }
Status API(StreamCreateWithFlags)(Stream* stream, unsigned) { return create(stream); }
Status API(StreamDestroy)(Stream) { return fine; }
Status API(StreamSynchronize)(Stream) { return fine; }
Status API(StreamBeginCapture)(Stream stream, API(StreamCaptureMode)) { owned(stream).captures = true; return fine; }
Status API(StreamEndCapture)(Stream stream, API(Graph_t)*) { owned(stream).captures = false; return fine; }
Status API(GraphInstantiateWithFlags)(API(GraphExec_t)* graph, API(Graph_t), unsigned long long) { return create(graph); }
Status API(GraphLaunch)(API(GraphExec_t), Stream stream) { return launch(stream); }
Status API(GraphDestroy)(API(Graph_t)) { return fine; }
Status API(GraphExecDestroy)(API(GraphExec_t)) { return fine; }
Status API(EventCreate)(Event* event) { return create(event); }
Status API(EventSynchronize)(Event) { return fine; }
Status API(EventElapsedTime)(float* milliseconds, Event, Event) { *milliseconds = 1; return fine; }

// What the compiler calls for a kernel.
void** HIDDEN_API(RegisterFatBinary)(void*) { static void* binary = nullptr; return &binary; }
void HIDDEN_API(RegisterFatBinaryEnd)() {}
void HIDDEN_API(UnregisterFatBinary)() {}
void HIDDEN_API(RegisterFunction)() {}
void HIDDEN_API(RegisterVar)() {}
Status HIDDEN_API(PushCallConfiguration)(dim3, dim3, std::size_t, Stream stream) { launch_stream = stream; return fine; }
Status HIDDEN_API(PopCallConfiguration)(dim3*, dim3*, std::size_t*, Stream* stream) { *stream = launch_stream; return fine; }
Status API(LaunchKernel)(const void*, dim3, dim3, void**, std::size_t, Stream stream) { return launch(stream); }

#ifdef TRUESTEP_CUDA
Status __cudaGetKernel() { return fine; }
Status __cudaLaunchKernel(void*, dim3, dim3, void**, std::size_t, Stream stream) { return launch(stream); }
Status cudaDeviceGetDefaultMemPool(cudaMemPool_t*, int) { return in_pool(); }
Status cudaMemPoolSetAttribute(cudaMemPool_t, cudaMemPoolAttr, void*) { return in_pool(); }
Status cudaMallocAsync(void** memory, std::size_t bytes, Stream) { return in_pool() == fine ? allocate(memory, bytes) : last_error; }
Status cudaFreeAsync(void* memory, Stream) { std::free(memory); return in_pool(); }
Status cudaStreamGetCaptureInfo(Stream, cudaStreamCaptureStatus*, unsigned long long*, cudaGraph_t*, const cudaGraphNode_t**, const cudaGraphEdgeData**, std::size_t*) { return fine; }
Status cudaStreamUpdateCaptureDependencies(Stream, cudaGraphNode_t*, const cudaGraphEdgeData*, std::size_t, unsigned) { return fine; }
Status cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle*, cudaGraph_t, unsigned, unsigned) { return cudaErrorNotSupported; }
Status cudaGraphGetNodes(cudaGraph_t, cudaGraphNode_t*, std::size_t*) { return cudaErrorNotSupported; }
Status cudaGraphExecUpdate(cudaGraphExec_t, cudaGraph_t, cudaGraphExecUpdateResultInfo*) { return cudaErrorNotSupported; }
Status cudaGraphAddNode(cudaGraphNode_t*, cudaGraph_t, const cudaGraphNode_t*, const cudaGraphEdgeData*, std::size_t, cudaGraphNodeParams*) { return cudaErrorNotSupported; }
Status cudaStreamBeginCaptureToGraph(Stream, cudaGraph_t, const cudaGraphNode_t*, const cudaGraphEdgeData*, std::size_t, cudaStreamCaptureMode) { return cudaErrorNotSupported; }
#endif
}
// clang-format on
