"""cuSPARSE and CuPy's solvers, for sparse.R."""
import inspect

from harness import ON_GPU, measure_case, skip_peer


def make_sparse(rows, cols, n, diagonal):
    keys = cp.unique(cp.concatenate([rows * n + cols, cp.arange(n) * (n + 1)]))
    rows, cols = keys // n, keys % n
    starts = cp.searchsorted(rows, cp.arange(n + 1))
    values = cp.where(rows == cols, float(diagonal), -1.0)
    return sparse.csr_matrix((values, cols.astype("i"), starts.astype("i")), (n, n))


def make_stencil(side, axes):
    points, steps = cp.arange(side**axes), [side**axis for axis in range(axes)]
    lower = [points[points // step % side < side - 1] for step in steps]
    upper = [part + step for part, step in zip(lower, steps)]
    return make_sparse(cp.concatenate(lower + upper), cp.concatenate(upper + lower),
                       side**axes, 2 * axes)


def make_random_graph(n, edges, power, scatter):
    def draw_endpoints():
        return (n * cp.random.rand(edges) ** power).astype("l") * scatter % n

    return make_sparse(draw_endpoints(), draw_endpoints(), n, 1)


def measure_cupy(case, peer, call):
    measure_case(case, peer, call, wait=cp.cuda.Device().synchronize)


def measure_products(name, a):
    x, columns = cp.random.randn(a.shape[1]), cp.random.randn(16, a.shape[1]).T
    measure_cupy(f"A %*% x, {name}", "cuSPARSE", lambda: a @ x)
    transposed = a.T
    measure_cupy(f"crossprod(A, x), {name}", "cuSPARSE", lambda: transposed @ x)
    measure_cupy(f"A %*% 16 columns, {name}", "cuSPARSE", lambda: a @ columns)


try:
    import cupy as cp
    import cupyx.scipy.sparse as sparse
    from cupyx.scipy.sparse.linalg import cg, gmres
except ImportError:
    cp = skip_peer("CuPy is not installed")

if cp and ON_GPU:
    measure_products("stencil, 5e7", make_stencil(193, 3))
    measure_products("power law, 5e7", make_random_graph(4000000, 47000000, 4, 1000003))
    measure_products("1000 to a row, 5e7", make_random_graph(50000, 50000000, 1, 1))

    poisson, b = make_stencil(1000, 2), cp.random.randn(1000000)
    tolerance = {"rtol" if "rtol" in inspect.signature(cg).parameters else "tol": 1e-30}
    measure_cupy("CG, 1e6 rows, 300 iterations", "CuPy",
                 lambda: cg(poisson, b, maxiter=300, **tolerance))
    measure_cupy("GMRES(30), 1e6 rows, 90 iterations", "CuPy",
                 lambda: gmres(poisson, b, restart=30, maxiter=90, **tolerance))
