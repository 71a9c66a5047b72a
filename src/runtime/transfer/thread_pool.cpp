#include "runtime/transfer/thread_pool.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <system_error>
#include <thread>

namespace gpur {

struct ThreadPool::SharedState {
  void run_worker() {
    std::unique_lock<std::mutex> lock(mutex);
    while (task_posted.wait_for(lock, std::chrono::seconds(1),
                                [this] { return unclaimed_count > 0; })) {
      const std::size_t thread_index = unclaimed_count--;
      ++active_count;
      lock.unlock();
      (*task)(thread_index);
      lock.lock();
      if (--active_count == 0) task_finished.notify_one();
    }
    --worker_count;
  }

  std::mutex mutex;
  std::condition_variable task_posted, task_finished;
  const Task* task = nullptr;
  std::size_t worker_count = 0, unclaimed_count = 0, active_count = 0;
};

ThreadPool::ThreadPool() : state_(std::make_shared<SharedState>()) {}

void ThreadPool::run(std::size_t thread_count, const Task& task) {
  if (thread_count <= 1) return task(0);
  SharedState& shared = *state_;
  std::unique_lock<std::mutex> lock(shared.mutex);
  try {
    for (; shared.worker_count < thread_count - 1; ++shared.worker_count) {
      std::thread([state = state_] { state->run_worker(); }).detach();
    }
  } catch (const std::system_error&) {
    thread_count = shared.worker_count + 1;
  }
  shared.task = &task;
  shared.unclaimed_count = thread_count - 1;
  lock.unlock();
  for (std::size_t thread_index = 1; thread_index < thread_count; ++thread_index)
    shared.task_posted.notify_one();
  task(0);
  lock.lock();
  shared.unclaimed_count = 0;
  shared.task_finished.wait(lock, [&] { return shared.active_count == 0; });
}

}  // namespace gpur
