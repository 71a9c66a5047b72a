// Base R's operations on a QR decomposition, such as qr.qy() and qr.R(). The operands of each
// function have one floating type.
#pragma once

#include <cstdint>
#include <string_view>

#include "graph/array.h"
#include "linalg/householder.h"

namespace gpur {

// Throws error_code::numerical, which names the argument `name`, unless `x` is finite.
void require_finite(const Array& x, const char* name);

// The first `count` reflectors in the `qr` and `qraux` of a "qr" object.
Reflectors get_reflectors(const Array& packed, const Array& qraux, Size count, bool is_lapack);

enum class QrJob : std::uint8_t {
  qy,      // Q y
  qty,     // Q^H y
  coef,    // Q^H y, where y need not be finite even for LINPACK's Q
  fitted,  // Q (Q^H y with zeros from row `rank` on)
  resid    // Q (Q^H y with zeros before row `rank`)
};

QrJob parse_qr_job(std::string_view name);
Array run_qr_job(QrJob job, const Reflectors& q, const Array& y, Size rank);

// The upper triangle of the first `rows` rows of `packed`, truncated or padded with the identity to
// `cols` columns.
Array extract_r_factor(const Array& packed, Size rows, Size cols);

struct TriangularSystem {
  Array r;        // the square R of x = Q R
  Array effects;  // Q^H y
};

// If `x` has fewer rows than columns, both operands are padded with zero rows.
TriangularSystem triangularize(const Array& x, const Array& y);

}  // namespace gpur
