// A forked child cannot call the driver. So before a fork, the parent downloads each ordinary value
// whose elements are only on a device, and either process adopts that download when it reads them.
#pragma once

#include <list>
#include <memory>

#include "array/host_array.h"
#include "graph/array.h"

namespace gpur {

// Registers an array for a download before each fork, for the lifetime of this object.
class PendingDownload {
 public:
  explicit PendingDownload(const Array& array);
  ~PendingDownload();
  PendingDownload(const PendingDownload&) = delete;
  PendingDownload& operator=(const PendingDownload&) = delete;

  // The elements in R's type, or null if the process has not forked since construction.
  const std::shared_ptr<HostArray>& get_elements() const { return elements_; }

  // Sets the elements, unless they are set or the array is spilled. It does not call R.
  void download_elements();

  bool is_lazy() const;

 private:
  std::weak_ptr<Node> node_;
  std::uint64_t byte_size_;
  std::shared_ptr<HostArray> elements_;
  std::list<PendingDownload*>::iterator registry_entry_;
};

// R cannot collect during a fork, which therefore downloads unreachable values too. This collects
// once they may amount to 1/16 of the host's memory; if `is_time_limited`, only
// within the time budget of the collector.
void collect_pending_downloads(bool is_time_limited);

}  // namespace gpur
