skip_without_device()

test_that("a translated function stays inside ragged arrays", {
  expect_translated(x = c(1:36 / 4, NA), n = c(rep(3L, 36), 300L), function(x, n) {
    for (i in n:1) if (i < x) break
    while (x > 1) x <- x / 2
    x + i
  })
})
