# The timeline of a profile: a lane for each function, and a bar for each call.

# From the palette of Okabe and Ito, which colour-blind readers can distinguish.
timeline_colours <- c(device = "#0072B2", host = "#D55E00", build = "#F0C442")

#' @rdname gpuProfile
#' @export
plot.gpuProfile <- function(x, n = 12L, ...) {
  check_profile_row_limit(n)
  if (!is_complete_profile(x)) abort("argument_error", "'x' must be a result of gpuProfile()")
  lanes <- assign_timeline_lanes(x, n)
  lane_count <- nlevels(lanes)
  label_width <- max(0, graphics::strwidth(levels(lanes), "inches"))
  old <- graphics::par(
    mai = c(0.9, min(label_width + 0.3, graphics::par("fin")[1L] / 3), 0.8, 1)
  )
  on.exit(graphics::par(old))
  graphics::plot.new()
  graphics::plot.window(c(0, attr(x, "elapsed")), c(max(lane_count, 1L) + 0.5, 0.5), yaxs = "i")
  graphics::axis(1L)
  titles <- utils::modifyList(list(xlab = "Seconds"), list(...))
  do.call(graphics::title, titles, quote = TRUE)
  if (lane_count == 0L) {
    graphics::text(attr(x, "elapsed") / 2, 1, "No heavy calls")
    return(invisible(x))
  }
  lane_indices <- seq_len(lane_count)
  graphics::abline(h = lane_indices, col = "grey90")
  graphics::mtext(levels(lanes), 2L, 0.5, at = lane_indices, las = 1L, cex = graphics::par("cex"))
  totals <- format_seconds(as.vector(tapply(x$time, lanes, sum)))
  graphics::mtext(totals, 4L, 0.5, at = lane_indices, las = 1L, cex = graphics::par("cex"))
  draw_timeline_bars(x, as.integer(lanes))
  invisible(x)
}

#' A factor of each row's lane, in the order of first use
#' @param x A `"gpuProfile"`.
#' @param max_count `integer(1)`. The functions that took the least time share one further lane.
#' @noRd
assign_timeline_lanes <- function(x, max_count) {
  totals <- vapply(split(x$time, x$name), sum, 0)
  has_lane <- x$name %in% utils::head(names(totals)[order(-totals)], max_count)
  labels <- replace(x$name, !has_lane, "<other>")
  factor(labels, unique(c(labels[has_lane], labels)))
}

#' @param x A `"gpuProfile"`.
#' @param lanes `integer`. The lane of each row.
#' @noRd
draw_timeline_bars <- function(x, lanes) {
  # The border keeps a short call visible. A row of several calls is hatched.
  draw_bars <- function(rows, ends, colours, density = NULL) {
    if (!any(rows)) {
      return()
    }
    colours <- rep_len(colours, length(rows))[rows]
    graphics::rect(
      x$start[rows], lanes[rows] - 0.22, ends[rows], lanes[rows] + 0.22,
      density = density, col = colours, border = colours
    )
  }
  is_single <- x$calls == 1
  draw_bars(!is_single, x$end, timeline_colours[x$location], density = 20)
  draw_bars(is_single, x$end, timeline_colours[x$location])
  draw_bars(x$build_time > 0, x$start + x$build_time, timeline_colours[["build"]])
  # Scalars and kernel arguments would mark nearly every call.
  min_marked_bytes <- 1024
  for (marker in list(list(x$uploaded, -0.34, 24L), list(x$downloaded, 0.34, 25L))) {
    rows <- marker[[1L]] >= min_marked_bytes
    graphics::points(
      x$start[rows], lanes[rows] + marker[[2L]], pch = marker[[3L]], bg = "black", cex = 0.6
    )
  }
  limits <- graphics::par("usr")
  labels <- c(names(timeline_colours), "upload", "download")
  graphics::legend(
    graphics::grconvertX(0.5, "nfc"), limits[4L], labels,
    pch = c(22L, 22L, 22L, 24L, 25L), pt.bg = c(timeline_colours, "black", "black"), col = NA,
    pt.cex = c(2, 2, 2, 1, 1), horiz = TRUE, xjust = 0.5, yjust = 0, bty = "n", xpd = NA, cex = 0.85
  )
}
