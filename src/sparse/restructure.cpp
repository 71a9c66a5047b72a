#include "sparse/restructure.h"

#include "algorithms/concatenate.h"
#include "algorithms/scan.h"
#include "array/transfer.h"
#include "exec/scheduler.h"
#include "sparse/entry_kernels.h"

namespace gpur::sparse {
namespace {

EntryKernel get_restructure_kernel(const CsrArrays& a, const char* name) {
  return {a.device(), a.values.type(), "sparse_restructure", name};
}

MatrixRef compute_exclusive_sum(const MatrixRef& counts) {
  const MatrixRef sums = MatrixRef::allocate(counts.device(), DType::index, counts.length());
  Scan(to_array(counts), DType::index, "exclusive_sum", {}).write(sums);
  return sums;
}

Size read_last_offset(const MatrixRef& offsets) {
  return download<Size>(offsets.row_range(offsets.rows - 1, 1))[0];
}

// The entries of a result with the type of `prototype`, while kernels write them.
struct EntryBuffers {
  EntryBuffers(const CsrArrays& prototype, Size count)
      : indices(MatrixRef::allocate(prototype.device(), DType::integer, count)),
        values(MatrixRef::allocate(prototype.device(), prototype.values.type(), count)) {}

  CsrArrays to_arrays(const Array& offsets, Size cols) const {
    return {offsets, to_array(indices), to_array(values), cols};
  }

  MatrixRef indices, values;
};

// `starts`, unless it is null, receives the first entry of each of `rows`.
MatrixRef measure_rows(const CsrArrays& a, const Array& rows,
                       const std::shared_ptr<Buffer>& starts) {
  const MatrixRef lengths = MatrixRef::allocate(a.device(), DType::index, rows.length() + 1);
  get_restructure_kernel(a, "measure_rows")
      .launch_elements(lengths.rows, {starts, lengths.buffer, evaluate(rows).buffer, rows.length(),
                                      evaluate(a.offsets).buffer});
  return compute_exclusive_sum(lengths);
}

Array add_offsets(const Array& a, const Array& b) { return retain(elementwise("+", {a, b})); }

}  // namespace

Array get_selection_offsets(const CsrArrays& a, const Array& rows) {
  return to_array(measure_rows(a, rows, nullptr));
}

CsrArrays select_rows(const CsrArrays& a, const Array& rows) {
  const MatrixRef starts = MatrixRef::allocate(a.device(), DType::index, rows.length());
  const MatrixRef offsets = measure_rows(a, rows, starts.buffer);
  const EntryBuffers result(a, read_last_offset(offsets));
  get_restructure_kernel(a, "copy_rows")
      .launch_entries(to_array(offsets), result.indices.rows,
                      {result.indices.buffer, result.values.buffer, offsets.buffer,
                       evaluate(a.indices).buffer, evaluate(a.values).buffer, starts.buffer, 0});
  return result.to_arrays(to_array(offsets), a.cols);
}

Array mark_valid_indices(const Array& indices) {
  return elementwise(">=", {indices, make_constant(indices.device(), indices.type(), 0.0)});
}

CsrArrays filter_entries(const CsrArrays& a, const Array& keep,
                         const std::optional<Array>& index_map) {
  if (a.entry_count() == 0) return a;
  Device& device = a.device();
  const EntryKernel kernel = get_restructure_kernel(a, "filter_entries");
  const Size local_size = kernel.local_size();
  const Size word_count = a.entry_count() / 32 + 1;  // the last offset has a word too
  const MatrixRef words = MatrixRef::allocate(device, DType::integer, word_count);
  const MatrixRef bit_counts = MatrixRef::allocate(device, DType::index, word_count);
  fuse({keep}).launch(DType::integer, {"local_barrier", "sparse_mask"}, "pack_mask",
                      {{"LOCAL_SIZE", local_size}}, ceil_div(word_count, local_size), local_size,
                      {words.buffer, bit_counts.buffer, word_count, a.entry_count()});
  const MatrixRef word_ranks = compute_exclusive_sum(bit_counts);
  const MatrixRef offsets = MatrixRef::allocate(device, DType::index, a.offsets.length());
  get_restructure_kernel(a, "filter_offsets")
      .launch_elements(offsets.rows, {offsets.buffer, words.buffer, word_ranks.buffer,
                                      evaluate(a.offsets).buffer, offsets.rows});
  const Size kept_count = read_last_offset(offsets);
  if (kept_count == a.entry_count() && !index_map) return a;
  const EntryBuffers result(a, kept_count);
  kernel.launch_entries(a.offsets, a.entry_count(),
                        {result.indices.buffer, result.values.buffer, evaluate(a.indices).buffer,
                         evaluate(a.values).buffer, words.buffer, word_ranks.buffer,
                         index_map ? evaluate(*index_map).buffer : nullptr});
  return result.to_arrays(to_array(offsets), a.cols);
}

CsrArrays stack_rows(const std::vector<CsrArrays>& parts) {
  if (parts.size() == 1) return parts.front();
  std::vector<Array> offsets, indices, values;
  Size entry_count = 0;
  for (const CsrArrays& part : parts) {
    const Array shift =
        make_constant(part.device(), DType::index, static_cast<double>(entry_count));
    const Size offset_count = part.rows() + (&part == &parts.back() ? 1 : 0);
    offsets.push_back(elementwise("+", {slice(part.offsets, 0, offset_count), shift}));
    indices.push_back(part.indices);
    values.push_back(part.values);
    entry_count += part.entry_count();
  }
  return {concatenate(offsets), concatenate(indices), concatenate(values), parts.front().cols};
}

CsrArrays stack_columns(const std::vector<CsrArrays>& parts) {
  const CsrArrays& first = parts.front();
  if (parts.size() == 1) return first;
  Array offsets = first.offsets;
  Size entry_count = first.entry_count();
  for (auto part = parts.begin() + 1; part != parts.end(); ++part) {
    offsets = add_offsets(offsets, part->offsets);
    entry_count += part->entry_count();
  }
  const EntryBuffers result(first, entry_count);
  const Size rows = first.rows();
  Array target_starts = offsets;
  Size cols = 0;
  for (const CsrArrays& part : parts) {
    get_restructure_kernel(part, "copy_rows")
        .launch_entries(
            part.offsets, part.entry_count(),
            {result.indices.buffer, result.values.buffer, evaluate(target_starts).buffer,
             evaluate(part.indices).buffer, evaluate(part.values).buffer,
             evaluate(part.offsets).buffer, static_cast<int>(cols)});
    const Array lengths =
        elementwise("-", {slice(part.offsets, 1, rows), slice(part.offsets, 0, rows)});
    target_starts = elementwise("+", {slice(target_starts, 0, rows), lengths});
    cols += part.cols;
  }
  return result.to_arrays(offsets, cols);
}

CsrArrays merge_disjoint(const CsrArrays& a, const CsrArrays& b) {
  if (b.entry_count() == 0) return a;
  const EntryBuffers result(a, a.entry_count() + b.entry_count());
  const auto copy_entries = [&](const CsrArrays& source, const CsrArrays& other) {
    get_restructure_kernel(a, "merge_rows")
        .launch_entries(source.offsets, source.entry_count(),
                        {result.indices.buffer, result.values.buffer,
                         evaluate(source.indices).buffer, evaluate(source.values).buffer,
                         evaluate(other.offsets).buffer, evaluate(other.indices).buffer});
  };
  copy_entries(a, b);
  copy_entries(b, a);
  return result.to_arrays(add_offsets(a.offsets, b.offsets), a.cols);
}

}  // namespace gpur::sparse
