#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace gpur {

// Worker threads for one caller at a time. Starting a thread can take as long as transferring
// several megabytes, so idle threads exit only after one second.
class ThreadPool {
 public:
  using Task = std::function<void(std::size_t thread_index)>;

  ThreadPool();

  // Runs task(0) on the calling thread, and task(1) to task(thread_count - 1) on the workers that
  // wake before it returns. So `task` must claim chunks until none is left, and must not throw.
  void run(std::size_t thread_count, const Task& task);

 private:
  struct SharedState;
  std::shared_ptr<SharedState> state_;  // the threads may outlive the pool
};

}  // namespace gpur
