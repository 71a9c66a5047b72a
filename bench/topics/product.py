"""cuBLAS, CLBlast and the copy bandwidth, for product.R."""
import clblast
from harness import ON_GPU, load_cuda_torch, make_random_matrix, measure_case

SQUARES = [(f"{t} {n}", t, n) for n in (4096, 8192) for t in ("double", "dcomplex", "float")]
torch = load_cuda_torch()


def measure_ragged(m, n, k):
    for left, a in ("A", make_random_matrix(m, k)), ("t(A)", make_random_matrix(k, m).T):
        for right, b in ("B", make_random_matrix(k, n)), ("t(B)", make_random_matrix(n, k).T):
            measure_case(f"{left} %*% {right}, {m} x {n} x {k}", "cuBLAS", lambda: b.T @ a.T)


def measure_bandwidth_bound(size, rows, cols):
    x = make_random_matrix(rows, cols)
    v, w = make_random_matrix(cols, 1)[:, 0], make_random_matrix(rows, 1)[:, 0]
    measure_case(f"crossprod(X), {size}", "cuBLAS", lambda: x.T @ x)
    measure_case(f"crossprod(X, w * X), {size}", "cuBLAS", lambda: x.T @ (w[:, None] * x))
    measure_case(f"X %*% v, {size}", "cuBLAS", lambda: x @ v)
    measure_case(f"crossprod(X, v), {size}", "cuBLAS", lambda: x.T @ w)
    # A product with a vector only reads X, so it moves half the bytes of a copy.
    target = torch.empty_like(x)
    for form, fraction in ("X %*% v", 0.5), ("crossprod(X, v)", 0.5), ("t(X)", 1):
        measure_case(f"{form}, {size}", "copy", lambda: target.copy_(x), scale=fraction)


if torch:
    for case, element_type, n in SQUARES:
        a, b = (make_random_matrix(n, n, element_type) for _ in range(2))
        measure_case(case, "cuBLAS", lambda: b.T @ a.T)
    measure_ragged(4097, 3001, 5003)
    measure_ragged(4097, 5003, 3001)
    measure_bandwidth_bound("1e6 x 256", 1_000_000, 256)
    measure_bandwidth_bound("8192 x 8192", 8192, 8192)

clblast.measure_products(SQUARES if ON_GPU else [("double 2048", "double", 2048)])
