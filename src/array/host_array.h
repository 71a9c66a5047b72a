// Elements in host memory, in the device's own representation.
#pragma once

#include <cstddef>
#include <memory>

#include "array/dtype.h"
#include "runtime/memory/host_memory.h"

namespace gpur {

class HostArray {
 public:
  HostArray(DType type, Size length);  // uninitialized
  // Borrows `elements`, which `owner` keeps alive.
  HostArray(DType type, Size length, const void* elements, std::shared_ptr<void> owner);
  HostArray(const HostArray&) = delete;
  HostArray& operator=(const HostArray&) = delete;

  DType type() const { return type_; }
  Size length() const { return length_; }
  void* at(Size index) const { return elements_ + index * get_element_size(type_); }

  bool is_borrowed() const { return is_borrowed_; }

  // Copies borrowed elements, whose owner may be about to modify them.
  void copy_borrowed_data();

 private:
  DType type_;
  Size length_;
  std::shared_ptr<void> owner_;
  std::byte* elements_;
  bool is_borrowed_ = true;
  HostMemoryRecord memory_record_;
};

}  // namespace gpur
