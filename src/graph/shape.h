// The extents of a column-major array of any rank.
#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <initializer_list>
#include <memory>
#include <numeric>
#include <vector>

#include "array/dtype.h"

namespace gpur {

class Shape {
 public:
  Shape(Size length) : Shape{length} {}  // implicit: a length is the shape of a vector
  Shape(std::initializer_list<Size> extents) : Shape(extents.begin(), extents.size()) {}
  explicit Shape(const std::vector<Size>& extents) : Shape(extents.data(), extents.size()) {}

  std::size_t rank() const { return rank_; }
  Size operator[](std::size_t axis) const { return begin()[axis]; }
  const Size* begin() const { return overflow_ ? overflow_->data() : inline_.data(); }
  const Size* end() const { return begin() + rank_; }

  // The product of the extents of the axes from `first` to before `last`.
  Size multiply_extents(std::size_t first, std::size_t last) const {
    return std::accumulate(begin() + first, begin() + last, Size{1}, std::multiplies<>());
  }
  Size length() const { return length_; }

  // As a matrix: the first axis, and all the others together. A vector is one column.
  Size rows() const { return rank_ == 0 ? 1 : *begin(); }
  Size cols() const { return rank_ == 0 ? 1 : multiply_extents(1, rank_); }

 private:
  Shape(const Size* extents, std::size_t rank) : rank_(rank) {
    if (rank <= inline_.size()) {
      std::copy_n(extents, rank, inline_.begin());
    } else {
      overflow_ = std::make_shared<const std::vector<Size>>(extents, extents + rank);
    }
    length_ = multiply_extents(0, rank);
  }

  std::size_t rank_;
  std::array<Size, 2> inline_{};  // so that vectors and matrices allocate nothing
  std::shared_ptr<const std::vector<Size>> overflow_;
  Size length_;
};

}  // namespace gpur
