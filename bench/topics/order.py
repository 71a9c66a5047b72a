"""PyTorch, for order.R. Its sort also returns the indices, and its cdist uses the Gram formula."""
from harness import load_cuda_torch, make_random_matrix, measure_case

COUNT = 2**26
torch = load_cuda_torch()


def measure_torch(case, call):
    measure_case(case, "PyTorch", call)


def measure_vectors(element_type):
    x = make_random_matrix(COUNT, 1, element_type)[:, 0]
    near_one = 1 + x / 1e4
    calls = {
        "cumsum": lambda: x.cumsum(0),
        "sort": x.sort,
        "cumprod": lambda: near_one.cumprod(0),
        "which(x > 3)": lambda: (x > 3).nonzero().cpu(),
        "median": lambda: x.median().item(),
        "uniform": lambda: torch.rand_like(x),
        "normal": lambda: torch.randn_like(x),
    }
    for name, call in calls.items():
        measure_torch(f"{name}, {COUNT} {element_type}", call)


if torch:
    measure_vectors("double")
    measure_vectors("float")
    mask = make_random_matrix(COUNT, 1)[:, 0] > 0
    measure_torch(f"cumsum, {COUNT} logical", lambda: mask.cumsum(0, dtype=torch.int32))
    for size in 1000, 10_000, 1_000_000:
        x = make_random_matrix(size, 1)[:, 0]
        measure_torch(f"cumsum, {size}", lambda: x.cumsum(0))
        measure_torch(f"sort, {size}", x.sort)
    measure_torch("order, 1000000", lambda: x.argsort(stable=True).cpu())

    x = make_random_matrix(1_000_000, 256).contiguous()
    for groups in 10, 100, 100_000:
        group = torch.randint(groups, (len(x),), device="cuda")
        case = f"rowsum, 1000000 x 256, {groups} groups"
        measure_torch(case, lambda: x.new_zeros(groups, 256).index_add_(0, group, x))

    for rows, cols in (20000, 64), (20001, 3), (5000, 1000), (100, 100_000), (1000, 64):
        x = make_random_matrix(rows, cols).contiguous()
        measure_torch(f"dist, {rows} x {cols}", lambda: torch.cdist(x, x))
    x = make_random_matrix(20000, 64).contiguous()
    y, floats = x + 1, x.float()
    measure_torch("dist, 20000 x 64, float", lambda: torch.cdist(floats, floats))
    measure_torch("distance, 20000 x 64 and 20000 x 64", lambda: torch.cdist(x, y))
