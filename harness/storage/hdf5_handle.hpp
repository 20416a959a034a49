// Ownership and errors for HDF5's C API.
#pragma once

#include <hdf5.h>

#include <stdexcept>
#include <string>

#include "harness/core/array.hpp"

namespace truestep::hdf5 {

// Throws the innermost message of the library's error stack.
template <class Status>
Status checked(Status status) {
  if (status >= 0) return status;
  std::string cause = "HDF5 failed";
  const H5E_walk2_t keep_message = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep_message, &cause);
  throw std::runtime_error(cause);
}

class Handle {
 public:
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  operator hid_t() const { return id_; }

 private:
  hid_t id_;
};

// While one lives, errors are reported by `checked` alone, and no file can make the library load a filter plug-in. In
// Python the library may be h5py's too, so its settings are put back afterwards.
class OwnSettings {
 public:
  OwnSettings();
  OwnSettings(const OwnSettings&) = delete;
  OwnSettings& operator=(const OwnSettings&) = delete;
  ~OwnSettings();

 private:
  H5E_auto2_t report_ = nullptr;
  void* report_data_ = nullptr;
  unsigned plugins_ = 0;
};

// Throws unless the library can undo that filter.
void require_filter(H5Z_filter_t filter, const char* name);

inline hid_t native_type(Type type) {
  if (type == Type::int32) return H5T_NATIVE_INT32;
  return type == Type::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
}

}  // namespace truestep::hdf5
