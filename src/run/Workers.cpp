#include "run/Workers.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compiler.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/raw_ostream.h"
#include <array>
#include <csignal>
#include <cstring>
#include <new>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace cudatidy {
namespace {

constexpr int OutOfMemoryStatus = 77;
constexpr std::array StopSignals = {SIGINT, SIGTERM, SIGHUP};

volatile std::sig_atomic_t Received = 0;

template <class Resource> void limit(Resource Which, rlim_t Value) {
  rlimit Limit{};
  getrlimit(Which, &Limit);
  Limit.rlim_cur = std::min(Value, Limit.rlim_max);
  setrlimit(Which, &Limit);
}

[[noreturn]] void work(const Task &Next, WorkerChannels Own, pid_t Parent,
                       unsigned Megabytes) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != Parent)
    _exit(1);
  // The parent reports a crash, and decides when to stop.
  for (const int Signal : {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGTRAP})
    std::signal(Signal, SIG_DFL);
  for (const int Signal : StopSignals)
    std::signal(Signal, SIG_IGN);
  limit(RLIMIT_CORE, 0);
  limit(RLIMIT_STACK, rlim_t{64} << 20);
  // AddressSanitizer reserves terabytes, so it gets no memory limit.
  if (Megabytes != 0 && LLVM_ADDRESS_SANITIZER_BUILD == 0)
    limit(RLIMIT_DATA, rlim_t{Megabytes} << 20);
  std::set_new_handler([] { _exit(OutOfMemoryStatus); });
  remove_bad_alloc_error_handler();
  install_bad_alloc_error_handler(
      [](void *, const char *, bool) { _exit(OutOfMemoryStatus); });

  WorkerChannels::OfThisProcess = Own;
  const std::string Answer = Next.Work();
  raw_fd_ostream OS(WorkerChannels::OfThisProcess.Output, /*shouldClose=*/false,
                    /*unbuffered=*/true);
  OS << Answer;
  _exit(OS.has_error() ? 1 : 0);
}

} // namespace

void Workers::submit(uint64_t Priority, Task Next) {
  Waiting.emplace(Priority, std::move(Next));
}

void Workers::start(Task Next) {
  const auto Refused = [&] {
    Next.Done({Outcome::Crashed, "cannot start a worker: " + sys::StrError() +
                                     "; try a lower -j"});
  };
  if (Next.Resumes) {
    const auto [Id, Socket] = Next.Resumes->resume(Next.Work());
    Running.push_back({Id, Socket, -1, std::chrono::steady_clock::now(),
                       std::move(Next.Done), ""});
    return;
  }
  std::array<int, 2> Pipe{}, Control = {-1, -1};
  if (pipe(Pipe.data()) != 0) {
    Refused();
    return;
  }
  if (Next.MayPark)
    socketpair(AF_UNIX, SOCK_STREAM, 0, Control.data());
  outs().flush();
  const pid_t Parent = getpid();
  const pid_t Id = fork();
  if (Id == 0)
    work(Next, {Pipe[1], Control[1]}, Parent, Limits.Megabytes);
  close(Pipe[1]);
  close(Control[1]);
  if (Id < 0) {
    close(Control[0]);
    close(Pipe[0]);
    Refused();
    return;
  }
  Running.push_back({Id, Pipe[0], Control[0], std::chrono::steady_clock::now(),
                     std::move(Next.Done), ""});
}

Outcome Workers::reap(Process &Worker, bool IsLate) const {
  if (IsLate)
    kill(Worker.Id, SIGKILL);
  close(Worker.Pipe);
  if (auto Parked = IsLate ? nullptr
                           : ParkedWorker::take(Worker.Id, Worker.Control,
                                                std::max(Limits.Jobs, 4U)))
    return {Outcome::Finished, std::move(Worker.Output), std::move(Parked)};
  close(Worker.Control);
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Worker.Id, &Status, 0);
  if (IsLate)
    return {Outcome::TimedOut, "the analysis took more than " +
                                   utostr(Limits.Seconds) +
                                   " s; raise --timeout"};
  if (Status == 0)
    return {Outcome::Finished, std::move(Worker.Output)};
  if (WIFEXITED(Status) && WEXITSTATUS(Status) == OutOfMemoryStatus)
    return {Outcome::OutOfMemory,
            "the analysis ran out of memory (the limit is " +
                utostr(Limits.Megabytes) + " MB); raise --memory-limit"};
  const std::string Cause = WIFSIGNALED(Status)
                                ? strsignal(WTERMSIG(Status))
                                : "status " + itostr(WEXITSTATUS(Status));
  return {Outcome::Crashed,
          "the analysis crashed (" + Cause +
              "); if the code is not nested thousands deep and the machine had "
              "memory left, please report this"};
}

void Workers::awaitOutput() {
  constexpr int TickMilliseconds = 100;
  std::vector<pollfd> Pipes;
  for (const Process &Worker : Running)
    Pipes.push_back({Worker.Pipe, POLLIN, 0});
  if (poll(Pipes.data(), Pipes.size(), TickMilliseconds) < 0)
    return;
  auto Worker = Running.begin();
  for (const pollfd &Pipe : Pipes) {
    bool HasEnded = false;
    if (Pipe.revents != 0) {
      std::array<char, 1 << 16> Chunk;
      const ssize_t Count = sys::RetryAfterSignal(-1, ::read, Pipe.fd,
                                                  Chunk.data(), Chunk.size());
      HasEnded = Count <= 0;
      Worker->Output.append(Chunk.data(), HasEnded ? 0 : Count);
    }
    const bool IsLate = Pipe.revents == 0 && Limits.Seconds != 0 &&
                        std::chrono::steady_clock::now() - Worker->Started >
                            std::chrono::seconds(Limits.Seconds);
    if (!HasEnded && !IsLate) {
      ++Worker;
      continue;
    }
    Worker->Done(reap(*Worker, IsLate));
    Worker = Running.erase(Worker);
  }
}

int Workers::run() {
  std::array<struct sigaction, StopSignals.size()> Previous{};
  struct sigaction Note = {};
  Note.sa_handler = [](int Signal) { Received = Signal; };
  for (auto [Signal, Old] : zip(StopSignals, Previous)) {
    sigaction(Signal, nullptr, &Old);
    if (Old.sa_handler != SIG_IGN) // Keep it ignored, as under nohup.
      sigaction(Signal, &Note, nullptr);
  }
  Received = 0;
  while (Received == 0 && (!Waiting.empty() || !Running.empty())) {
    if (!Waiting.empty() && Running.size() < Limits.Jobs)
      start(std::move(Waiting.extract(Waiting.begin()).mapped()));
    else
      awaitOutput();
  }
  for (Process &Worker : Running)
    reap(Worker, /*IsLate=*/true);
  Running.clear();
  for (auto [Signal, Old] : zip(StopSignals, Previous))
    sigaction(Signal, &Old, nullptr);
  return Received;
}

} // namespace cudatidy
