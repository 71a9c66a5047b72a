"""CuPy's sparse operations, for counts.R. Its matrix is cells x genes, in the same storage."""
from harness import ON_GPU, get_scale, measure_case, skip_peer

GENE_COUNT, ENTRIES_PER_CELL = 20000, 1000

ENTRY_SOURCE = """
const long long prime = 94906249, square = (long long)(i % prime) * (i % prime) % prime;
const int hash = square * square % prime;
gene = i % 1000 * 20 + hash % 20;
value = 1 + hash % 7;"""


def measure_cupy(case, call):
    measure_case(case, "CuPy", call, wait=cp.cuda.Device().synchronize)


def make_matrix(values, genes, starts):
    arrays = tuple(map(cp.asarray, (values, genes, starts)))
    return sparse.csr_matrix(arrays, (len(starts) - 1, GENE_COUNT))


def normalize_cells(counts):
    factors = 1e4 / (counts @ cp.ones(GENE_COUNT))
    rows = counts.tocoo(copy=False).row
    return cp.log1p(counts.data * factors[rows])


try:
    import cupy as cp
    import cupyx.scipy.sparse as sparse
except ImportError:
    cp = skip_peer("CuPy is not installed")

if cp and ON_GPU:
    cell_count = round(1e6 * get_scale(1e-3))
    generate = cp.ElementwiseKernel("", "int32 gene, float64 value", ENTRY_SOURCE, "make_entries")
    genes, values = generate(size=cell_count * ENTRIES_PER_CELL)
    starts = cp.arange(cell_count + 1, dtype="i") * ENTRIES_PER_CELL
    host = [array.get() for array in (values, genes, starts)]
    measure_cupy("upload, 1e9 entries", lambda: make_matrix(*host))
    counts = make_matrix(values, genes, starts)
    cells = cp.flatnonzero(cp.arange(1, cell_count + 1) % 10)
    variable_genes = cp.arange(0, GENE_COUNT, 10)
    measure_cupy("90% of the cells", lambda: counts[cells])
    measure_cupy("10% of the genes", lambda: counts[:, variable_genes])
    measure_cupy("normalise", lambda: normalize_cells(counts))
    for width in (16, 64):
        by_gene, by_cell = (cp.random.randn(width, n).T for n in (GENE_COUNT, cell_count))
        measure_cupy(f"crossprod(A, x), {width} columns", lambda: counts @ by_gene)
        measure_cupy(f"A %*% x, {width} columns", lambda: counts.T @ by_cell)
