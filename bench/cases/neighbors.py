"""Nearest neighbors and k-means in PyTorch, for the topics neighbors and single-cell."""
import time

BLOCK_ROWS = 2048
TIMED_BLOCKS = 8


def time_neighbors(torch, x, k):
    """The seconds of a blocked cdist with topk over all rows of x, from those of a few blocks."""
    timed_rows = min(len(x), TIMED_BLOCKS * BLOCK_ROWS)

    def search_block(queries):
        torch.cdist(queries, x).topk(k + 1, largest=False)

    search_block(x[:BLOCK_ROWS])
    torch.cuda.synchronize()
    start = time.perf_counter()
    for queries in x[:timed_rows].split(BLOCK_ROWS):
        search_block(queries)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * len(x) / timed_rows


def fit_kmeans(torch, x, centers, max_iterations):
    """The cluster of each row of x, by Lloyd's algorithm."""
    clusters = None
    for _ in range(max_iterations):
        previous, clusters = clusters, torch.cdist(x, centers).argmin(1)
        if previous is not None and torch.equal(previous, clusters):
            break
        sizes = torch.bincount(clusters, minlength=len(centers)).clamp(min=1)
        centers = torch.zeros_like(centers).index_add_(0, clusters, x) / sizes[:, None]
    return clusters
