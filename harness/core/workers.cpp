#include "harness/core/workers.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <list>
#include <utility>
#include <vector>

#include "harness/core/error.hpp"

namespace truestep {
namespace {

using Clock = std::chrono::steady_clock;

// The first letter of a line from a worker.
constexpr char tag_message = 'm', tag_done = 'd', tag_done_and_unfit = 'u';

// One end of a socket pair that carries lines.
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { close(descriptor_); }

  [[nodiscard]] int descriptor() const { return descriptor_; }

  // A peer that has gone is noticed by the next read.
  void write_line(const std::string& text) const {
    const std::string line = text + '\n';
    for (std::size_t sent = 0; sent < line.size();) {
      const ssize_t count = send(descriptor_, &line[sent], line.size() - sent, MSG_NOSIGNAL);
      if (count < 0 && errno != EINTR) return;
      if (count > 0) sent += count;
    }
  }

  // Waits for more bytes. False once the peer has gone.
  bool fill() {
    std::array<char, 16384> chunk{};
    const ssize_t count = ::read(descriptor_, chunk.data(), chunk.size());
    if (count > 0) pending_.append(chunk.data(), count);
    return count > 0 || (count < 0 && errno == EINTR);
  }

  std::optional<std::string> next_line() {
    const std::size_t end = pending_.find('\n');
    if (end == std::string::npos) return std::nullopt;
    std::string line = pending_.substr(0, end);
    pending_.erase(0, end + 1);
    return line;
  }

 private:
  int descriptor_;
  std::string pending_;
};

// An exception ends the process here, and never unwinds into the copy of the parent's stack.
[[noreturn]] void serve(const Jobs& jobs, int descriptor) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{};
  setrlimit(RLIMIT_CORE, &no_core_file);
  Channel channel(descriptor);
  const Send send = [&](const std::string& message) { channel.write_line(tag_message + message); };
  while (channel.fill()) {
    if (const auto request = channel.next_line()) {
      channel.write_line({jobs.work(*request, send) ? tag_done : tag_done_and_unfit});
    }
  }
  _exit(0);
}

struct Worker {
  pid_t process;
  Channel channel;
  int job = -1;
  double silence = 0;  // seconds

  Worker(pid_t process, int descriptor) : process(process), channel(descriptor) {}
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    if (process > 0) end();
  }

  // Says how the process ended, if it had already.
  std::string end() {
    kill(process, SIGKILL);
    int status = 0;
    waitpid(process, &status, 0);
    process = 0;
    if (WIFSIGNALED(status)) return fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
    return fmt::format("exit status {}", WEXITSTATUS(status));
  }
};

class Pool {
 public:
  Pool(const Jobs& jobs, int size, double patience) : jobs_(jobs), size_(size), patience_(patience) {}

  void run() {
    for (hand_out(); !workers_.empty(); hand_out()) {
      std::vector<pollfd> watched;
      for (const Worker& worker : workers_) watched.push_back({worker.channel.descriptor(), POLLIN, 0});
      constexpr double longest_tick = 0.1;
      const auto start = Clock::now();
      poll(watched.data(), watched.size(), static_cast<int>(1000 * std::min(patience_, longest_tick)));
      // Time in which the whole command was suspended is no worker's fault.
      const double waited = std::min(std::chrono::duration<double>(Clock::now() - start).count(), 2 * longest_tick);
      for (Worker& worker : workers_) worker.silence += waited;
      auto event = watched.begin();
      workers_.remove_if(
          [&](Worker& worker) { return !((event++)->revents != 0 ? listen(worker) : wait_for(worker)); });
    }
  }

 private:
  void hand_out() {
    while (next_ < jobs_.count) {
      auto idle = std::find_if(workers_.begin(), workers_.end(), [](const Worker& worker) { return worker.job < 0; });
      if (idle == workers_.end() && std::ssize(workers_) == size_) return;
      const int job = next_++;
      const auto request = jobs_.prepare(job);
      if (!request) continue;
      Worker& worker = idle == workers_.end() ? start_worker() : *idle;
      worker.job = job;
      worker.silence = 0;
      worker.channel.write_line(*request);
    }
    workers_.remove_if([](const Worker& worker) { return worker.job < 0; });
  }

  Worker& start_worker() {
    std::array<int, 2> ends{};
    std::fflush(nullptr);
    const pid_t process = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? fork() : -1;
    if (process < 0) throw InputError("cannot start a worker process: {}", std::strerror(errno));
    close(ends[process == 0 ? 0 : 1]);
    if (process == 0) serve(jobs_, ends[1]);
    return workers_.emplace_back(process, ends[0]);
  }

  // These two return whether the worker stays.
  bool listen(Worker& worker) {
    if (!worker.channel.fill()) {
      jobs_.finish(worker.job, Death{false, "crashed with " + worker.end()});
      return false;
    }
    worker.silence = 0;
    while (const auto line = worker.channel.next_line()) {
      if (line->front() != tag_message) {
        jobs_.finish(std::exchange(worker.job, -1), std::nullopt);
        return line->front() == tag_done;
      }
      jobs_.receive(worker.job, line->substr(1));
    }
    return true;
  }

  bool wait_for(Worker& worker) {
    if (worker.silence < patience_) return true;
    worker.end();
    jobs_.finish(worker.job, Death{true, fmt::format("hung: no answer within {} s (--timeout)", patience_)});
    return false;
  }

  const Jobs& jobs_;
  int size_;
  double patience_;
  int next_ = 0;
  std::list<Worker> workers_;
};

}  // namespace

void run_in_workers(const Jobs& jobs, int workers, double patience) { Pool(jobs, workers, patience).run(); }

}  // namespace truestep
