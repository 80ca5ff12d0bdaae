#include "runtime/worker/worker_process.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "compiler/base/checkpoint.h"
#include "compiler/base/stopwatch.h"
#include "runtime/threads/fork.h"

namespace bitlathe::worker {
namespace {

constexpr int kPollMilliseconds = 50;
// An interruption costs the worker and its work, so an ordinary compile ends, and is there for a retry.
constexpr double kUninterruptedSeconds = 1;
constexpr timeval kTransferTimeout{.tv_sec = 30};
constexpr size_t kMaxLastWords = 500;

}  // namespace

StatusOr<std::unique_ptr<WorkerProcess>> WorkerProcess::Start(const std::string& cpu,
                                                              const std::string& fingerprint,
                                                              const Limits& limits) {
  std::unique_ptr<WorkerProcess> process(new WorkerProcess(limits));
  Status status = process->Spawn(cpu);
  if (status.ok()) {
    const std::optional<Frame> greeting = Receive(process->socket_);
    if (!greeting) status = process->ExplainDeath();
    // An upgrade may have replaced the file, and the disk cache would keep its code under our name.
    if (greeting && greeting->body != fingerprint)
      status = absl::InternalError(limits.program + " is another build");
  }
  if (status.ok()) return process;
  return absl::InternalError(fmt::format("cannot start a compiler: {}", std::string(status.message())));
}

Status WorkerProcess::Spawn(const std::string& cpu) {
  const UnforkableSection section;  // A child that kept the far end would hide the worker's death.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return absl::ErrnoToStatus(errno, "socketpair");
  }
  socket_ = ends[0];
  const absl::Cleanup close_far_end = [&] { close(ends[1]); };
  for (const int direction : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    setsockopt(socket_, SOL_SOCKET, direction, &kTransferTimeout, sizeof kTransferTimeout);
  }
  error_output_ = memfd_create("worker-errors", MFD_CLOEXEC);
  if (error_output_ < 0) return absl::ErrnoToStatus(errno, "memfd_create");

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, error_output_, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, error_output_, STDERR_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  std::array<std::string, 5> words = {"bitlathe-worker", kFlag, cpu, std::to_string(limits_.max_bytes),
                                      std::to_string(limits_.max_seconds)};
  std::array<char*, words.size() + 1> arguments{};
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  // Ctrl-C signals a terminal's whole process group. What becomes of a compile is for the pool to decide.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGINT);
  sigaddset(&blocked, SIGTERM);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error =
      posix_spawn(&pid_, limits_.program.c_str(), &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  return absl::ErrnoToStatus(error, "posix_spawn");
}

WorkerProcess::~WorkerProcess() {
  Reap();
  for (const int file : {socket_, error_output_}) {
    if (file >= 0) close(file);
  }
}

StatusOr<std::string> WorkerProcess::Ask(int64_t tag, std::string_view body, const std::atomic<bool>& stop) {
  const Stopwatch stopwatch;
  if (!Send(socket_, tag, body)) return ExplainDeath();
  while (!HasNews(kPollMilliseconds)) {
    if (stop) return absl::UnavailableError("the engine is stopping");
    if (stopwatch.Elapsed() > kUninterruptedSeconds) Checkpoint();
    if (stopwatch.Elapsed() > limits_.max_seconds) {
      return absl::ResourceExhaustedError(fmt::format("the compiler took more than {} s ({})",
                                                      limits_.max_seconds, limits_.max_seconds_name));
    }
  }
  std::optional<Frame> reply = Receive(socket_);
  if (!reply) return ExplainDeath();
  ++answers_;
  const auto code = static_cast<absl::StatusCode>(reply->tag);
  if (code == absl::StatusCode::kOk) return std::move(reply->body);
  return code == absl::StatusCode::kResourceExhausted ? OutOfMemory() : Status(code, reply->body);
}

bool WorkerProcess::HasNews(int timeout_milliseconds) const {
  pollfd request{.fd = socket_, .events = POLLIN};
  return poll(&request, 1, timeout_milliseconds) > 0;
}

Status WorkerProcess::OutOfMemory() const {
  return absl::ResourceExhaustedError(
      fmt::format("the compiler needed more than {} bytes ({})", limits_.max_bytes, limits_.max_bytes_name));
}

Status WorkerProcess::ExplainDeath() {
  const int status = Reap();
  std::string words(kMaxLastWords, '\0');
  words.resize(std::max<ssize_t>(pread(error_output_, words.data(), words.size(), 0), 0));
  absl::StripAsciiWhitespace(&words);
  if (words.find("out of memory") != std::string::npos || words.find("bad_alloc") != std::string::npos) {
    return OutOfMemory();
  }
  const std::string end = WIFSIGNALED(status) ? fmt::format("on signal {}", WTERMSIG(status))
                                              : fmt::format("with status {}", WEXITSTATUS(status));
  return absl::InternalError(fmt::format("the compiler ended {}{}{}", end, words.empty() ? "" : ": ", words));
}

int WorkerProcess::Reap() {
  int status = 0;
  if (const pid_t pid = std::exchange(pid_, 0); pid > 0) {
    kill(pid, SIGKILL);
    waitpid(pid, &status, 0);
  }
  return status;
}

}  // namespace bitlathe::worker
