# The lifetime of a distributed matrix: device assignment, collection, saving and worker failure.

skip_on_cran()

cluster <- local_cluster()
values <- matrix(as.double(1:20), 5, dimnames = list(letters[1:5], NULL))
run_on_blocks <- function(x, f) gpuR:::map_blocks(list(x), strip_environment(f))

test_that("workers are assigned their visible devices round-robin", {
  skip_without_double()
  make_worker <- function(host, devices) list(host = host, visible_devices = devices)
  workers <- Map(make_worker, c("a", "b", "a", "b", "a", "a"), c("", "0", "", "1", "", "2,3"))
  expect_identical(unname(gpuR:::compute_device_ranks(workers)), c(0L, 0L, 1L, 0L, 2L, 0L))
  make_device <- function(platform, type, shares_memory) {
    list(
      platform = platform, type = type, available = TRUE, has_double = TRUE,
      shares_memory = shares_memory
    )
  }
  devices <- Map(make_device, c(1, 2, 2, 2, 3), c("cpu", rep("gpu", 4)), 1:5 %in% c(1, 3))
  expect_identical(gpuR:::find_peer_contexts(devices, 2L), c(2L, 4L))

  peers <- parallel::clusterEvalQ(cluster[1], {
    gpuR:::find_peer_contexts(gpuR:::cpp_list_devices(), gpuR::currentContext())
  })[[1L]]
  get_contexts <- function(x) unlist(run_on_blocks(x, function(x) x@.context_index))
  expect_identical(get_contexts(gpuDistribute(values, cluster)), rep_len(peers, 2L))
  expect_identical(get_contexts(gpuDistribute(values, cluster[2])), rep_len(peers, 2L)[2L])
  skip_if(length(peers) < 2L, "one device")
  expect_identical(get_contexts(gpuDistribute(values, cluster, ctx_id = peers[2:1])), peers[2:1])
})

test_that("collected blocks are freed by the next call, and never by the finalizer", {
  x <- gpuDistribute(values, cluster)
  gpuRelease()
  y <- x + 1
  expect_identical(count_worker_blocks(cluster), c(2L, 2L))
  rm(y)
  gc()
  expect_identical(count_worker_blocks(cluster), c(2L, 2L))
  expect_identical(sum(x), 210)
  expect_identical(count_worker_blocks(cluster), c(1L, 1L))
  fail_on_second <- strip_environment(function(k, n) if (k == 2) stop("no such file") else diag(2))
  expect_error(gpuDistribute(fail_on_second, cluster), "worker 2.*no such file")
  rm(x)
  gpuRelease()
  expect_identical(count_worker_blocks(cluster), c(0L, 0L))
})

test_that("a loop runs in bounded memory on the workers", {
  skip_without_device()
  set_limit <- strip_environment(function(bytes) options(gpuR.memory.limit = bytes))
  parallel::clusterCall(cluster, set_limit, 4e6)
  withr::defer(parallel::clusterCall(cluster, set_limit, NULL))
  x <- gpuDistribute(matrix(1, 2e4, 4), cluster)
  for (i in 1:30) y <- x %*% diag(i, 4)
  expect_identical(sum(y), 30 * 8e4)
  expect_lt(max(count_worker_blocks(cluster)), 10L)
})

test_that("a worker's conditions keep their classes", {
  x <- gpuDistribute(values, cluster)
  failing <- strip_environment(function(k, n) {
    stop(errorCondition("mine", class = "my_error", code = k))
  })
  error <- expect_error(gpuDistribute(failing, cluster), "on worker 1.*mine", class = "my_error")
  expect_identical(error$code, 1L)
  expect_error(x + x[, 1:3], "on worker 1", class = "gpuR_shape_error")
  expect_warning(
    run_on_blocks(x, function(x) warning(warningCondition("w", class = "w"))), class = "w"
  )
  expect_identical(x[], values)
})

skip_without_interrupts <- function() {
  skip_on_os("windows")
  is_interrupted <- tryCatch(interrupt = function(condition) TRUE, {
    tools::pskill(Sys.getpid(), tools::SIGINT)
    Sys.sleep(0.3)
  })
  skip_if(is.null(is_interrupted), "this process ignores interrupts, as a background job may")
}

test_that("an interrupt that truncates a request is reported at each later use", {
  skip_without_interrupts()
  cluster <- local_cluster()
  x <- gpuDistribute(values, cluster)
  pids <- unlist(parallel::clusterCall(cluster, Sys.getpid))
  withr::defer(tools::pskill(pids, tools::SIGKILL))
  # If the interrupt comes too early, fail rather than wait forever for the suspended worker.
  socketTimeout(cluster[[2L]]$con, 60L)
  marker_file <- withr::local_tempfile()
  interrupt_caller <- strip_environment(function(caller, marker_file, padding) {
    while (!file.exists(marker_file)) Sys.sleep(0.05)
    Sys.sleep(1)
    tools::pskill(caller, tools::SIGINT)
  })
  # The second worker reads nothing, so its request cannot be sent in full. The first interrupts
  # this process once that request has been built.
  build_task <- function(k) {
    padding <- numeric((k - 1) * 1e7)
    if (k == 2L) {
      tools::pskill(pids[[2L]], tools::SIGSTOP)
      file.create(marker_file)
    }
    list(f = interrupt_caller, arguments = list(Sys.getpid(), marker_file, padding))
  }
  connection <- gpuR:::connect_cluster(cluster)
  classes <- tryCatch(gpuR:::run_on_workers(connection, build_task), interrupt = class)
  expect_true("interrupt" %in% classes)
  expect_error(colSums(x), "an interrupt has left", class = "gpuR_cluster_error")
  expect_error(gpuDistribute(values, cluster), "an interrupt has", class = "gpuR_cluster_error")
  expect_identical(sum(gpuDistribute(values, cluster[1L])), 210)
})

test_that("after an interrupt no reply is mistaken for a later one", {
  skip_without_interrupts()
  x <- gpuDistribute(values, cluster)
  interrupt_caller <- strip_environment(function(k, n, caller) {
    if (k == 2) tools::pskill(caller, tools::SIGINT)
    Sys.sleep(0.3)
    diag(2)
  })
  # The interrupt arrives while the workers compute.
  classes <- tryCatch(gpuDistribute(interrupt_caller, cluster, Sys.getpid()), interrupt = class)
  expect_true("interrupt" %in% classes)
  expect_identical(colSums(x), colSums(values))
  expect_identical(parallel::clusterEvalQ(cluster, 7), list(7, 7))

  # This interrupt arrives in the middle of a reply.
  interrupt_mid_reply <- strip_environment(function(x, caller) {
    if (rownames(x)[1] == "a") {
      connections <- lapply(getAllConnections(), getConnection)
      socket <- Find(function(con) inherits(con, "sockconn"), connections)
      reply <- serialize(list(type = "VALUE", value = as.list(1:100)), NULL)
      writeBin(reply[1:600], socket)
      Sys.sleep(0.3)
      tools::pskill(caller, tools::SIGINT)
      Sys.sleep(0.1)
      writeBin(reply[-(1:600)], socket)
    }
  })
  classes <- tryCatch(
    gpuR:::map_blocks(list(x), interrupt_mid_reply, Sys.getpid()),
    interrupt = class
  )
  expect_true("interrupt" %in% classes)
  expect_identical(colSums(x), colSums(values))
  gpuRelease()
  expect_identical(count_worker_blocks(cluster), c(1L, 1L))
})

test_that("saving writes the values", {
  x <- scale(gpuDistribute(values, cluster, type = "float"))
  file <- withr::local_tempfile()
  for (version in 2:3) {
    saveRDS(list(x, x), file, version = version)
    expect_identical(as.matrix(readRDS(file)[[2L]]), x[])
    save(x, file = file, version = version)
    expect_identical(local(get(load(file))[]), x[])
  }
  copy <- unserialize(serialize(x, NULL))
  expect_identical(gpuR:::last_saved_block$source$bytes, raw())
  expect_error(colSums(copy), "gpuDistribute", class = "gpuR_cluster_error")
  expect_output(print(copy), "no workers")
  expect_identical(unserialize(serialize(copy, NULL))[], x[])
  expect_identical(typeof(gpuDistribute(copy, cluster)), "float")
})

test_that("a file that an earlier version saved opens in a new process", {
  file <- normalizePath(test_path("fixtures", "distributed.rds"))
  output <- run_in_subprocess({
    x <- readRDS(.(file))
    cat(unserialize(attr(x, "handle")$saved[[2L]]), "\n")
    library(gpuR)
    cat(typeof(x), identical(as.matrix(x), matrix(1:6 / 2, 3, dimnames = list(NULL, c("a", "b")))))
  })
  expect_identical(output, c("1.5 3 ", "float TRUE"))
})

test_that("a copy that is sent to a worker or forked reports that it has no values", {
  x <- gpuDistribute(values, cluster)
  get_error_class <- strip_environment(function(x) {
    tryCatch(sum(x), error = function(error) class(error)[1L])
  })
  classes <- unlist(parallel::clusterCall(cluster, get_error_class, x))
  expect_identical(classes, rep("gpuR_cluster_error", 2))
  skip_on_os("windows")
  child <- parallel::mcparallel(get_error_class(x))
  expect_identical(parallel::mccollect(child)[[1L]], "gpuR_fork_error")
  expect_identical(sum(x), 210)
})

test_that("the calling process uses no device", {
  skip_on_os(c("windows", "mac"))
  output <- run_in_subprocess({
    library(gpuR)
    forked <- parallel::makeForkCluster(1L, master = "127.0.0.1", port = .(find_free_port()))
    x <- gpuDistribute(volcano, forked)
    invisible(list(cor(scale(x)), qr.solve(x[, 1:2], x[, 3]), capture.output(x)))
    parallel::stopCluster(forked)
    # A fork can use a device only if its parent has not.
    cat(parallel::mccollect(parallel::mcparallel(sum(vclVector(1:3))))[[1L]])
  })
  expect_identical(output, "6")
})

test_that("a worker with another version of gpuR is named", {
  cluster <- local_cluster(1L)
  parallel::clusterEvalQ(cluster, {
    original <- gpuR:::serve
    utils::assignInNamespace("serve", ns = "gpuR", function(request) {
      reply <- original(request)
      reply$value$version <- "0.1.0"
      reply
    })
  })
  expect_error(gpuDistribute(values, cluster), "worker 1.*0[.]1[.]0", class = "gpuR_cluster_error")
})

test_that("a dead worker is named, and the others remain usable", {
  x <- gpuDistribute(values, cluster)
  y <- gpuDistribute(values, cluster)
  pid <- parallel::clusterCall(cluster[1], Sys.getpid)[[1L]]
  tools::pskill(pid, tools::SIGKILL)
  pattern <- paste0("lost worker 1 \\(process ", pid)
  for (distributed in list(x, x, y)) {
    expect_error(sum(distributed), pattern, class = "gpuR_cluster_error")
  }
  expect_error(gpuDistribute(values, cluster), "lost worker 1", class = "gpuR_cluster_error")
  rm(x, y, distributed)
  gc()
  survivor <- gpuDistribute(values, cluster[2])
  expect_identical(sum(survivor), 210)
  expect_identical(count_worker_blocks(cluster[2]), 1L)

  close(cluster[[1L]]$con)
  parallel::stopCluster(cluster[2])
  # These reuse the numbers of the cluster's connections.
  others <- list(withr::local_connection(file()), withr::local_connection(file()))
  expect_error(sum(survivor), "stopped", class = "gpuR_cluster_error")
  expect_warning(copy <- unserialize(serialize(survivor, NULL)), "WITHOUT", class = "gpuR_warning")
  expect_error(as.matrix(copy), "no values", class = "gpuR_cluster_error")
})

test_that("a mirai cluster works, whichever daemon receives each task", {
  expect_with_mirai({
    daemons <- mirai::make_cluster(2L)
    withr::defer(parallel::stopCluster(daemons))
    x <- gpuDistribute(matrix(1:10, 5), daemons)
    for (i in 1:3) {
      parallel::clusterApply(daemons, 1, identity)
      expect_identical((x - 1:5)[], matrix(1:10, 5) - 1:5)
    }
    pids <- unlist(gpuR:::map_blocks(list(x), function(x) Sys.getpid()))
    kill_worker <- function(x) if (nrow(x) == 2L) tools::pskill(Sys.getpid(), tools::SIGKILL)
    pattern <- paste0("lost worker 2 \\(process ", pids[2L])
    expect_error(gpuR:::map_blocks(list(x), kill_worker), pattern, class = "gpuR_cluster_error")
    parallel::stopCluster(daemons)
    expect_error(gpuDistribute(1:3, daemons), "stopped", class = "gpuR_cluster_error")
  })
})
