"""CuPy and PyTorch, for single-cell.R. Cells are rows here, so the arrays are the same."""
import time

from cases.neighbors import fit_kmeans, time_neighbors
from harness import get_scale, is_selected, load_cuda_torch, report_case, skip_peer

STRATA = 1000
BLOCK_CELLS = 50000


def make_counts(cell_count):
    """The values, gene indices and cell offsets, on the host."""

    def draw_uniform(rows, cols=STRATA):
        return torch.rand(rows, cols, device="cuda")

    types = (60 * draw_uniform(cell_count, 1)[:, 0] ** 2).long().clamp(max=59)
    choices = draw_uniform(cell_count) * 28
    is_marker = choices >= 20
    genes = torch.where(is_marker, (4 * draw_uniform(60)).int()[types], choices.int())
    genes += 20 * torch.arange(STRATA, device="cuda", dtype=torch.int32)
    sizes = -torch.log1p(-draw_uniform(cell_count)) * (1 + 3 * is_marker)
    values = 1 + (sizes * (0.2 + 1.8 * draw_uniform(cell_count, 1))).floor().double()
    offsets = STRATA * torch.arange(cell_count + 1, dtype=torch.int32)
    return [array.ravel().cpu().numpy() for array in (values, genes, offsets)]


def sum_by_gene(x, values):
    return cp.bincount(x.indices, values, minlength=x.shape[1])


def sum_by_cell(x):
    return x @ cp.ones(x.shape[1])


def select_genes(x, is_kept):
    """x[:, is_kept] in one pass; CuPy's subscript sorts the entries."""
    keeps_entry = is_kept[x.indices]
    kept_counts = cp.concatenate([cp.zeros(1, "i"), cp.cumsum(keeps_entry, dtype="i")])
    entries = cp.flatnonzero(keeps_entry)
    indices = (cp.cumsum(is_kept, dtype="i") - 1)[x.indices[entries]]
    return sparse.csr_matrix((x.data[entries], indices, kept_counts[x.indptr]),
                             (x.shape[0], int(is_kept.sum())))


def compute_scores(x, means, deviations):
    """The principal components from the correlation matrix, as rapids-singlecell computes them."""
    gram = cp.zeros((x.shape[1], x.shape[1]))
    for first in range(0, x.shape[0], BLOCK_CELLS):
        block = x[first:first + BLOCK_CELLS].toarray()
        gram += block.T @ block
    gram = (gram - x.shape[0] * cp.outer(means, means)) / cp.outer(deviations, deviations)
    rotation = cp.asfortranarray(cp.linalg.eigh(gram)[1][:, -50:] / deviations[:, None])
    return torch.as_tensor(cp.ascontiguousarray(x @ rotation - means @ rotation), device="cuda")


def time_analysis(arrays):
    seconds = {}
    start = time.perf_counter()

    def end_step(name):
        nonlocal start
        torch.cuda.synchronize()
        seconds[name] = time.perf_counter() - start
        start = time.perf_counter()

    x = sparse.csr_matrix(tuple(map(cp.asarray, arrays)), (len(arrays[2]) - 1, 20 * STRATA))
    end_step("upload")
    is_detected = sum_by_gene(x, (x.data > 0).astype("f")) >= 3
    x = select_genes(x[cp.flatnonzero(sum_by_cell(x) >= 1.2 * STRATA)], is_detected)
    end_step("filter")
    normalize_cells(x.indptr, 1e4 / sum_by_cell(x), x.data, size=32 * x.shape[0])
    end_step("normalize")
    cell_count = x.shape[0]
    means = sum_by_gene(x, x.data) / cell_count
    variances = (sum_by_gene(x, x.data**2) - cell_count * means**2) / (cell_count - 1)
    is_variable = variances >= cp.sort(variances)[-2 * STRATA]
    x = select_genes(x, is_variable)
    end_step("variable genes")
    scores = compute_scores(x, means[is_variable], cp.sqrt(variances[is_variable]))
    end_step("components")
    fit_kmeans(torch, scores, scores[torch.randperm(cell_count, device="cuda")[:20]], 30)
    end_step("k-means")
    del x
    cp.get_default_memory_pool().free_all_blocks()
    seconds["neighbors"] = time_neighbors(torch, scores.float(), 15)
    torch.cuda.empty_cache()
    return {**seconds, "all steps": sum(seconds.values())}


torch = load_cuda_torch()
try:
    import cupy as cp
    import cupyx.scipy.sparse as sparse
except ImportError:
    cp = skip_peer("CuPy is not installed")

if torch and cp:
    normalize_cells = cp.ElementwiseKernel(
        "raw int32 offsets, raw float64 factors", "raw float64 values",
        """for (long k = offsets[i / 32] + i % 32; k < offsets[i / 32 + 1]; k += 32)
             values[k] = log1p(values[k] * factors[i / 32]);""", "normalize_cells")
    for size, cell_count in (("3e4 cells", 30000), ("1e6 cells", round(1e6 * get_scale(0.003)))):
        if is_selected(size):
            counts = make_counts(cell_count)
            torch.cuda.empty_cache()
            time_analysis(counts)
            for step, seconds in time_analysis(counts).items():
                report_case(f"{step}, {size}", "CuPy, PyTorch", seconds)
