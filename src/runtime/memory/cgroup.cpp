#include "runtime/memory/cgroup.h"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include "runtime/memory/process_limits.h"
#include "runtime/string_utils.h"

namespace gpur {
namespace {

// Tests set GPUR_PROC_DIRECTORY to a directory with a fake `cgroup` and `mountinfo`.
std::ifstream open_process_file(const std::string& name) {
  const char* const directory = std::getenv("GPUR_PROC_DIRECTORY");
  return std::ifstream(std::string(directory != nullptr ? directory : "/proc/self") + "/" + name);
}

bool has_controller(const std::string& comma_separated, const std::string& controller) {
  return ("," + comma_separated + ",").find("," + controller + ",") != std::string::npos;
}

// mountinfo writes white space and backslashes as three octal digits, such as \040.
std::string unescape_mount_path(std::string path) {
  for (std::size_t index = 0; index + 3 < path.size(); ++index) {
    if (path[index] != '\\') continue;
    const long code = std::strtol(path.substr(index + 1, 3).c_str(), nullptr, 8);
    path.replace(index, 4, 1, static_cast<char>(code));
  }
  return path;
}

struct CgroupMembership {
  std::string path;  // from the root of the hierarchy; empty if there is none
  bool is_version_2 = true;
};

// Each line is "id:controllers:path". A controller that version 1 has is absent from version 2.
CgroupMembership find_membership(const std::string& controller) {
  CgroupMembership membership;
  std::ifstream file = open_process_file("cgroup");
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string id, controllers, path;
    std::getline(std::getline(std::getline(fields, id, ':'), controllers, ':'), path);
    if (has_controller(controllers, controller)) return {path, false};
    if (id == "0") membership.path = path;
  }
  return membership;
}

// The directories of the process's cgroup and of each ancestor that is mounted. Each line is
// "id parent device root mount_point options [tags] - type source super_options".
std::vector<std::string> list_cgroup_directories(const std::string& controller) {
  const CgroupMembership membership = find_membership(controller);
  std::vector<std::string> directories;
  // A path that starts with "/.." is outside the process's cgroup namespace.
  if (!starts_with(membership.path, "/") || starts_with(membership.path + "/", "/../")) return {};
  std::ifstream file = open_process_file("mountinfo");
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    std::string skipped, root, mount_point, type, options;
    fields >> skipped >> skipped >> skipped >> root >> mount_point;
    while (fields >> skipped && skipped != "-") continue;
    fields >> type >> skipped >> options;
    const bool matches = membership.is_version_2
                             ? type == "cgroup2"
                             : type == "cgroup" && has_controller(options, controller);
    root = root == "/" ? "" : unescape_mount_path(root);
    if (!matches || !starts_with(membership.path + "/", root + "/")) continue;
    mount_point = unescape_mount_path(mount_point);
    std::string relative = membership.path == "/" ? "" : membership.path.substr(root.size());
    for (; !relative.empty(); relative.erase(relative.rfind('/'))) {
      directories.push_back(mount_point + relative);
    }
    directories.push_back(mount_point);
  }
  return directories;
}

// Zero for a file that is absent, and for "max" or -1, which mean no limit.
std::uint64_t read_positive_integer(std::istream&& file) {
  std::int64_t value = 0;
  return file >> value && value > 0 ? value : 0;
}

}  // namespace

std::uint64_t MemoryCgroup::read_usage() const {
  std::uint64_t version_1 = 0, version_2 = 0, bytes = 0;
  std::ifstream file(directory + "/memory.stat");
  for (std::string key; file >> key >> bytes;) {
    if (key == "total_rss" || key == "total_shmem") version_1 += bytes;
    if (key == "anon" || key == "shmem") version_2 += bytes;
  }
  return std::max(version_1, version_2);
}

const std::vector<MemoryCgroup>& get_memory_cgroups() {
  static const std::vector<MemoryCgroup> cgroups = [] {
    std::vector<MemoryCgroup> limited;
    for (const std::string& directory : list_cgroup_directories("memory")) {
      for (const char* name : {"/memory.max", "/memory.limit_in_bytes"}) {
        const std::uint64_t limit = read_positive_integer(std::ifstream(directory + name));
        if (limit > 0 && limit < get_physical_memory()) limited.push_back({directory, limit});
      }
    }
    return limited;
  }();
  return cgroups;
}

std::optional<std::uint64_t> read_cgroup_cpu_quota() {
  std::optional<std::uint64_t> smallest;
  for (const std::string& directory : list_cgroup_directories("cpu")) {
    std::int64_t quota = 0, period = 0;
    if (!(std::ifstream(directory + "/cpu.max") >> quota >> period)) {
      std::ifstream(directory + "/cpu.cfs_quota_us") >> quota;
      std::ifstream(directory + "/cpu.cfs_period_us") >> period;
    }
    if (quota <= 0 || period <= 0) continue;
    const std::uint64_t cpu_count = (quota - 1) / period + 1;
    smallest = std::min(smallest.value_or(cpu_count), cpu_count);
  }
  return smallest;
}

}  // namespace gpur
