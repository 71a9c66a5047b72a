#include "blas/tuning/tuning_cache.h"

#include <chrono>
#include <filesystem>
#include <locale>
#include <sstream>
#include <thread>

#include "runtime/error.h"
#include "runtime/host_callbacks.h"
#include "runtime/memory/fallback.h"
#include "runtime/program/disk_cache.h"

namespace gpur::blas {
namespace {

std::map<Device*, TuningResults>& get_loaded_results() {
  static std::map<Device*, TuningResults> cache;
  return cache;
}

// A sibling of the program cache's directory, so that pruning that cache does not remove it.
std::string get_tuning_directory() {
  const std::string program_directory = get_host_callbacks().get_cache_directory();
  return program_directory.empty()
             ? ""
             : program_directory.substr(0, program_directory.find_last_of("/\\") + 1) + "tuning";
}

std::string make_device_key(const DeviceInfo& info) {
  return str_cat("rates 1\n", info.name, "\n", info.compute_units, "\n", info.driver_version, "\n");
}

// One line for each result: its rate, a space and its key.
std::string format_results(const TuningResults& rates) {
  std::ostringstream lines;
  lines.imbue(std::locale::classic());
  for (const auto& [name, rate] : rates) lines << rate << ' ' << name << '\n';
  return lines.str();
}

TuningResults parse_results(const std::string& contents) {
  std::istringstream lines(contents);
  lines.imbue(std::locale::classic());
  TuningResults rates;
  std::string name;
  for (double rate = 0; lines >> rate && lines.ignore() && std::getline(lines, name);) {
    if (rate > 1e-6 && rate < 1e9) rates[name] = rate;
  }
  return rates;
}

// Excludes other processes by creating a directory, which is atomic on network file systems too.
class DirectoryLock {
 public:
  // Waits for the lock. One that is older than `timeout` belongs to a process that was killed.
  explicit DirectoryLock(const std::string& parent)
      : path_(std::filesystem::u8path(parent) / "lock") {
    namespace fs = std::filesystem;
    constexpr std::chrono::seconds timeout{15};
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    std::error_code error;
    fs::create_directories(path_.parent_path(), error);
    while (!error) {
      is_held_ = fs::create_directory(path_, error);
      if (is_held_ || error) break;
      std::error_code time_error;
      const fs::file_time_type created = fs::last_write_time(path_, time_error);
      if ((!time_error && fs::file_time_type::clock::now() > created + timeout) ||
          std::chrono::steady_clock::now() > deadline) {
        fs::remove(path_, error);
      }
      get_host_callbacks().check_interrupt();
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    }
  }
  ~DirectoryLock() {
    std::error_code error;
    if (is_held_) std::filesystem::remove(path_, error);
  }
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;

  bool is_held() const { return is_held_; }

 private:
  std::filesystem::path path_;
  bool is_held_ = false;
};

// The saved text of the first-use results, or nullopt if there can be none.
std::optional<std::string> load_or_measure(Device& device, TuningResults (*measure)(Device&)) {
  const std::string directory = get_tuning_directory();
  const std::string key = "first use\n" + make_device_key(device.info());
  const auto load = [&] { return load_cached(directory, key); };
  if (directory.empty() || load()) return load();
  const DirectoryLock lock(directory);
  if (lock.is_held() && !load()) {
    const std::string contents = format_results(measure(device));
    // A process that took over the lock may have finished first.
    if (!load()) store_cached(directory, key, contents);
  }
  return load();
}

}  // namespace

const TuningResults& load_first_use_results(Device& device, TuningResults (*measure)(Device&)) {
  static std::map<Device*, TuningResults> cache;
  if (const auto entry = cache.find(&device); entry != cache.end()) return entry->second;
  const std::optional<std::string> contents =
      run_with_fallback([&] { return load_or_measure(device, measure); },
                        [] { return std::optional<std::string>(); });
  if (!contents) {
    device.add_diagnostic(
        "The product was not tuned at first use, for lack of device memory or of a writable cache "
        "directory; falling back to the built-in table.");
  }
  return cache[&device] = parse_results(contents.value_or(""));
}

const TuningResults& load_tuning_results(Device& device) {
  std::map<Device*, TuningResults>& cache = get_loaded_results();
  if (cache.count(&device) == 0) {
    cache.emplace(
        &device,
        parse_results(
            load_cached(get_tuning_directory(), make_device_key(device.info())).value_or("")));
  }
  return cache.at(&device);
}

bool save_tuning_results(Device& device, const TuningResults& rates) {
  const std::string directory = get_tuning_directory(), key = make_device_key(device.info());
  const std::string contents = format_results(rates);
  // Rounded as a later session will read them, so that both make the same choices.
  get_loaded_results()[&device] = parse_results(contents);
  store_cached(directory, key, contents);
  return load_cached(directory, key).value_or("") == contents;
}

}  // namespace gpur::blas
