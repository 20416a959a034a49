// One variant as a part of another, on arrays and workspace that the other provides.
#pragma once

#include "gpu/module/variant.hpp"

namespace truestep::gpu {

class Part {
 public:
  // The part has its standard tunables. It sees the arrays of `whole`, and those that are added before `settle`.
  Part(Call& whole, const std::string& variant);

  template <class T>
  void add(const char* name, const Scalars<T>& view) {
    add({.name = name, .data = view.data, .type = type_of<T>(), .rank = 1, .stride = {view.world_stride}});
  }

  template <class T>
  void add(const char* name, const Vectors<T>& view) {
    add({.name = name,
         .data = view.data,
         .type = type_of<T>(),
         .rank = 2,
         .shape = {0, view.size},
         .stride = {view.world_stride, view.stride}});
  }

  // A part that works on the upper triangle gets the transpose, so the caller always has the lower one.
  template <class T>
  void add(const char* name, const Matrices<T>& view) {
    const bool upper = operand(name) != nullptr && operand(name)->format == TRUESTEP_UPPER;
    add({.name = name,
         .data = view.data,
         .type = type_of<T>(),
         .rank = 3,
         .shape = {0, view.rows, view.columns},
         .stride = {view.world_stride, upper ? view.column_stride : view.row_stride,
                    upper ? view.row_stride : view.column_stride}});
  }

  // Null if the part does not list it.
  [[nodiscard]] const Operand* operand(std::string_view name) const;

  // Takes the part's workspace. If the part declines, so does the whole.
  void settle();

  // `active` is on the device, with a flag for each world, or null.
  void reset(const std::int32_t* active);
  void enqueue(const std::int32_t* active);

 private:
  void add(truestep_array array);
  Call make_call(const std::int32_t* active, bool dry_run);

  Call& whole_;
  const Variant& variant_;
  Settings settings_;
  std::vector<truestep_array> arrays_;
  std::vector<const truestep_array*> pointers_;
  void* workspace_ = nullptr;
};

// Leaves the whole call to another variant of its stage.
inline void enqueue_instead(Call& call, const std::string& variant) {
  Part part(call, variant);
  part.settle();
  part.enqueue(call.worlds().active.data);
}

}  // namespace truestep::gpu
