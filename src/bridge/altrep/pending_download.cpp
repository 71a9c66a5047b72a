#include "bridge/altrep/pending_download.h"

#ifndef _WIN32
#include <pthread.h>
#endif

#include <thread>

#include "bridge/conditions.h"
#include "exec/download.h"
#include "runtime/fork.h"
#include "runtime/host_callbacks.h"
#include "runtime/memory/gc_policy.h"

namespace gpur {
namespace {

// The oldest is first. Never destroyed, since its entries may outlive static objects.
auto& pending_downloads = *new std::list<PendingDownload*>();
std::uint64_t pending_download_bytes = 0;
GcPolicy pending_download_gc_policy;

#ifndef _WIN32

std::thread::id r_thread_id;

// The caller of fork() may hold unprotected R objects, so these neither allocate in R nor jump.
HostCallbacks make_fork_callbacks() {
  const HostCallbacks defaults;
  HostCallbacks callbacks = get_host_callbacks();
  callbacks.collect_garbage = defaults.collect_garbage;
  callbacks.prefers_float = defaults.prefers_float;
  callbacks.check_interrupt = defaults.check_interrupt;
  callbacks.get_cache_directory = defaults.get_cache_directory;
  callbacks.is_profiling = false;
  return callbacks;
}

// A driver may fork to run its linker, on any thread and also during this handler.
void download_before_fork() noexcept {
  static bool is_running = false;
  if (std::this_thread::get_id() != r_thread_id || is_running || pending_downloads.empty() ||
      is_forked_child() || is_executing_entry()) {
    return;
  }
  const ScopedValue running(is_running, true);
  const ScopedValue callbacks(get_host_callbacks(), make_fork_callbacks());
  // Materialized arrays are first, since most lazy ones are unreachable intermediate results.
  // Evaluating those may move a spilled array back to the device, hence the third pass.
  for (const bool includes_lazy : {false, true, false}) {
    for (PendingDownload* download : pending_downloads) {
      try {
        if (includes_lazy || !download->is_lazy()) download->download_elements();
      } catch (...) {
        continue;  // reading this value in the child raises gpuR_fork_error
      }
    }
  }
}

#endif

void register_download_handler() {
#ifndef _WIN32
  [[maybe_unused]] static const int registration_status = [] {
    r_thread_id = std::this_thread::get_id();
    return pthread_atfork(download_before_fork, nullptr, nullptr);
  }();
#endif
}

}  // namespace

PendingDownload::PendingDownload(const Array& array)
    : node_(array.node()),
      byte_size_(get_byte_size(to_host_dtype(array.type()), array.length())),
      registry_entry_(pending_downloads.insert(pending_downloads.end(), this)) {
  pending_download_bytes += byte_size_;
  register_download_handler();
}

PendingDownload::~PendingDownload() {
  pending_downloads.erase(registry_entry_);
  pending_download_bytes -= byte_size_;
  pending_download_gc_policy.lower_baseline(pending_download_bytes);
}

void PendingDownload::download_elements() {
  const std::shared_ptr<Node> node = node_.lock();
  if (elements_ || !node) return;
  const Array array(node);
  if (array.is_on_host()) return;
  // The system may overcommit, and R's own heap needs the rest.
  if (get_host_allocated_bytes() + byte_size_ > get_host_capacity() / 4 * 3) return;
  auto elements = std::make_shared<HostArray>(to_host_dtype(array.type()), array.length());
  download(array, elements->at(0), elements->type());
  elements_ = std::move(elements);
}

bool PendingDownload::is_lazy() const {
  const std::shared_ptr<Node> node = node_.lock();
  return node && Array(node).is_pending();
}

void collect_pending_downloads(bool is_time_limited) {
  const std::uint64_t threshold = get_host_capacity() / 16;
  if (pending_download_bytes < threshold) return;
  // A loop passes any threshold quickly, since lazy arrays and old versions count in full.
  pending_download_gc_policy.maybe_collect_minor(
      pending_download_bytes, is_time_limited ? pending_download_bytes : threshold, false);
  if (is_time_limited) return;
  pending_download_gc_policy.maybe_collect_full(pending_download_bytes, threshold, false);
}

}  // namespace gpur
