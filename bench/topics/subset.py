"""PyTorch, for subset.R."""
from harness import load_cuda_torch, make_random_matrix, measure_case


def assign_columns(target, column):
    for j in range(1000):
        target[:, j % target.shape[1]] = column


torch = load_cuda_torch()
if torch:
    n = 8192
    x = make_random_matrix(n, n)
    shuffled = torch.randperm(n, device=x.device)
    for case in ("x[-1, ]", "x[, 2:n]", "x[-7, ]", "x[x > 0] <- 0", "cbind(1, x)", "rbind(1, x)",
                 "diff(x)", "x[upper.tri(x)] <- 0"):
        measure_case(case, "copy", x.clone)
    # x.T is contiguous, which suits PyTorch best.
    measure_case("x[, shuffled]", "PyTorch", lambda: x.T[shuffled])
    measure_case("x[shuffled, ]", "PyTorch", lambda: x.T[:, shuffled])
    measure_case("x[x > 0]", "PyTorch", lambda: x.T[x.T > 0])
    measure_case("x[, 5]", "PyTorch", lambda: x[:, 4].clone())
    for cols in n // 8, n, 4 * n:
        wide = make_random_matrix(n, cols)
        measure_case(f"1000 times x[, j] <- v, columns: {cols}", "PyTorch",
                     lambda: assign_columns(wide, x[:, 0]))
