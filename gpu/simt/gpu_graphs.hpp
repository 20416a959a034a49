// Makes the executable graphs of CUDA and HIP, and takes them back.
#pragma once

#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "gpu/simt/simt.hpp"

namespace truestep::simt {

class PlainGraphs {
 public:
  using Executable = GPU_API(GraphExec_t);

  static Executable instantiate(GPU_API(Graph_t) recorded) {
    Executable graph = nullptr;
    check(GPU_API(GraphInstantiateWithFlags)(&graph, recorded, 0));
    return graph;
  }

  static void release(Executable graph) { static_cast<void>(GPU_API(GraphExecDestroy)(graph)); }
};

#if defined(TRUESTEP_CUDA) && CUDART_VERSION >= 13000
// Making a graph that has a loop node takes milliseconds, and destroying it waits for the whole card. Both hold up
// every other thread. So one that is released is kept, and updated to the next capture of its shape.
class Graphs : public PlainGraphs {
 public:
  // Of the capture in progress.
  static void note_loop(cudaGraph_t body) { loops_.push_back(count_nodes(body)); }

  Executable instantiate(cudaGraph_t recorded) {
    Shape shape = std::exchange(loops_, {});
    if (shape.empty()) return PlainGraphs::instantiate(recorded);
    shape.insert(shape.end(), {count_nodes(recorded), static_cast<std::size_t>(current_card())});
    Executable graph = update_a_spare(shape, recorded);
    if (graph == nullptr) graph = PlainGraphs::instantiate(recorded);
    const std::scoped_lock lock(mutex_);
    in_use_[graph] = std::move(shape);
    return graph;
  }

  void release(Executable graph) {
    if (!keep(graph)) PlainGraphs::release(graph);
  }

 private:
  // The number of nodes in each loop and around them, and the card.
  using Shape = std::vector<std::size_t>;
  static constexpr std::size_t most_spare = 1024;

  static std::size_t count_nodes(cudaGraph_t graph) {
    std::size_t count = 0;
    check(cudaGraphGetNodes(graph, nullptr, &count));
    return count;
  }

  bool keep(Executable graph) {
    const std::scoped_lock lock(mutex_);
    auto used = in_use_.extract(graph);
    if (!used || spare_.size() == most_spare) return false;
    spare_.emplace(std::move(used.mapped()), graph);
    return true;
  }

  // Graphs of one shape can still differ in ways that no update bridges.
  Executable update_a_spare(const Shape& shape, cudaGraph_t recorded) {
    const std::scoped_lock lock(mutex_);
    for (auto [spare, end] = spare_.equal_range(shape); spare != end; ++spare) {
      cudaGraphExecUpdateResultInfo result{};
      if (cudaGraphExecUpdate(spare->second, recorded, &result) == cudaSuccess) return spare_.extract(spare).mapped();
      static_cast<void>(cudaGetLastError());
    }
    return nullptr;
  }

  static inline thread_local Shape loops_;
  std::mutex mutex_;
  std::map<Executable, Shape> in_use_;
  std::multimap<Shape, Executable> spare_;
};
#else
using Graphs = PlainGraphs;
#endif

}  // namespace truestep::simt
