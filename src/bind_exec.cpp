// Streams of blocks for algorithms that are written in R, and the scheduler's plans as data.
#include "bridge/altrep/device_vector.h"
#include "bridge/dim.h"
#include "bridge/external_matrix.h"
#include "bridge/operands.h"
#include "bridge/plan_description.h"
#include "exec/external.h"
#include "exec/row_stream.h"
#include "exec/scheduler.h"

using namespace gpur;

// Whether `objects`, with `copy_count` more arrays of the size of each and a result of
// `result_length` elements, cannot all be on the device and may be streamed.
// [[Rcpp::export(rng = false)]]
bool cpp_needs_chunking(Rcpp::List objects, int copy_count, gpur::Size result_length) {
  const std::vector<Array> arrays = convert_operand_list(objects);
  if (arrays[0].device().is_host()) return false;
  Footprint footprint = compute_footprint(arrays, copy_count);
  footprint.add(get_byte_size(promote_types(arrays[0].type(), DType::float32), result_length));
  return footprint.requires_chunks(
      get_spill_policy({objects.begin(), objects.end()}).may_spill_inputs);
}

// [[Rcpp::export(rng = false)]]
double cpp_get_chunk_length(gpur::Array x) { return static_cast<double>(get_block_length(x)); }

// A stream over vectors or matrices that have `rows` rows, at least one.
// [[Rcpp::export(rng = false)]]
SEXP cpp_open_row_stream(Rcpp::List objects, gpur::Size rows) {
  std::vector<Array> matrices = convert_operand_list(objects);
  for (Array& matrix : matrices) matrix = matrix.reshape({rows, matrix.length() / rows});
  return Rcpp::XPtr<RowStream>(new RowStream(std::move(matrices)));
}

// A list of the next block of each operand, as unclassed device matrices; empty after the last.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_read_row_stream(SEXP stream) {
  const std::vector<Array>& blocks = Rcpp::XPtr<RowStream>(stream)->advance();
  Rcpp::List result(blocks.size());
  for (std::size_t k = 0; k < blocks.size(); ++k) {
    const Rcpp::Shield<SEXP> block(make_device_vector(blocks[k]));
    set_dim(block, blocks[k].shape());
    result[k] = block;
  }
  return result;
}

// Waits for the uploads in flight, and frees the stream.
// [[Rcpp::export(rng = false)]]
void cpp_close_row_stream(SEXP stream) { Rcpp::XPtr<RowStream>(stream).release(); }

// See load_matrix(). `prototype` is a device vector with the type and the device of the result.
// [[Rcpp::export(rng = false)]]
gpur::Array cpp_load_matrix(SEXP read_block, const std::vector<gpur::Size>& dim,
                            const std::vector<gpur::Size>& block_dim, gpur::Array prototype,
                            bool may_stream) {
  const auto source = make_matrix_source(read_block, to_host_dtype(prototype.type()),
                                         {dim.at(0), dim.at(1), block_dim.at(0), block_dim.at(1)});
  return load_matrix(prototype.device(), source, prototype.type(), may_stream);
}

// See describe_plan().
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_describe_plan(Rcpp::List nodes, const std::string& request, double device_bytes,
                             bool may_spill, int failure_count) {
  return describe_plan(nodes, request, static_cast<std::uint64_t>(device_bytes), may_spill,
                       failure_count);
}
