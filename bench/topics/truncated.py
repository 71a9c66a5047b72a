"""CuPy's svds, for truncated.R."""
import sys
import time

from harness import ON_GPU, get_scale, is_selected, report_case, skip_peer

COLUMN_COUNT, ENTRIES_PER_ROW, RANK, TOLERANCE = 20000, 1000, 50, 1e-8

HASH_SOURCE = """
__device__ long long hash_integers(long long x) {
  const long long prime = 94906249;
  for (int increment = 1; increment <= 3; ++increment)
    x = (x % prime * (x % prime) + increment) % prime;
  return x;
}"""

ENTRY_SOURCE = f"""
const long long row = i / {ENTRIES_PER_ROW}, slot = i % {ENTRIES_PER_ROW}, cluster = row % 100;
const int stride = {COLUMN_COUNT // ENTRIES_PER_ROW};
column = slot * stride + hash_integers(hash_integers(row + 10000) + slot) % stride;
const bool is_marker = hash_integers(cluster * {COLUMN_COUNT} + column + 10000) % 10 == 0;
value = 1 + is_marker * signal / sqrt(cluster + 1.0);"""


def make_counts(row_count, signal):
    fill = cp.ElementwiseKernel("float64 signal", "int32 column, float64 value", ENTRY_SOURCE,
                                "fill_entries", preamble=HASH_SOURCE)
    columns, values = (cp.empty(row_count * ENTRIES_PER_ROW, dtype) for dtype in "id")
    fill(signal, columns, values)
    starts = cp.arange(row_count + 1, dtype="i") * ENTRIES_PER_ROW
    x = sparse.csr_matrix((values, columns, starts), (row_count, COLUMN_COUNT))
    x.has_canonical_format = True
    return x


def measure_svds(case, x):
    # The tolerance of svds is an absolute residual of x'x, which is d times that of a triplet. The
    # warm-up stops after one cycle, and estimates d.
    d = svds(x, RANK, tol=float("inf"), return_singular_vectors=False)
    cp.cuda.Device().synchronize()
    start = time.perf_counter()
    u, d, vt = svds(x, RANK, tol=TOLERANCE * float(d.max() * d.min()))
    checksum = float(d.sum())
    report_case(case, "CuPy", time.perf_counter() - start, checksum)
    residual = cp.linalg.norm(x.T @ u - vt.T * d, axis=0).max() / d.max()
    print(f"{case}: CuPy's relative residual is {float(residual):.1e}", file=sys.stderr)


try:
    import cupy as cp
    import cupyx.scipy.sparse as sparse
    from cupyx.scipy.sparse.linalg import svds
except ImportError:
    cp = skip_peer("CuPy is not installed")

if cp and ON_GPU and __name__ == "__main__":
    svds(make_counts(1000, 20.0), RANK, tol=float("inf"))
    for name, signal in [("clusters", 20.0), ("noise", 0.0)]:
        case = f"gpuSvds, k = 50, sparse 1e6 x 2e4, {name}"
        if is_selected(case):
            measure_svds(case, make_counts(round(1e6 * get_scale(1e-3)), signal))
