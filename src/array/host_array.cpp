#include "array/host_array.h"

#include "array/transfer.h"

namespace gpur {

HostArray::HostArray(DType type, Size length)
    : HostArray(type, length, nullptr, allocate_on_host(get_byte_size(type, length))) {
  elements_ = static_cast<std::byte*>(owner_.get());
  is_borrowed_ = false;
}

HostArray::HostArray(DType type, Size length, const void* elements, std::shared_ptr<void> owner)
    : type_(type),
      length_(length),
      owner_(std::move(owner)),
      elements_(static_cast<std::byte*>(const_cast<void*>(elements))),
      memory_record_(get_byte_size(type, length)) {}

void HostArray::copy_borrowed_data() {
  std::shared_ptr<void> copy = allocate_on_host(get_byte_size(type_, length_));
  convert_on_host(elements_, type_, copy.get(), type_, length_);
  owner_ = std::move(copy);
  elements_ = static_cast<std::byte*>(owner_.get());
  is_borrowed_ = false;
}

}  // namespace gpur
