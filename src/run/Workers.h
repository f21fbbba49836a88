// Runs each task in a process of its own, so that a crash loses only that task.
#ifndef CUDA_TIDY_RUN_WORKERS_H
#define CUDA_TIDY_RUN_WORKERS_H

#include "run/Parking.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <string>

namespace cudatidy {

struct WorkerLimits {
  unsigned Jobs = 1;
  /// For this and Megabytes, zero means no limit.
  unsigned Seconds = 0;
  unsigned Megabytes = 0;
};

struct Outcome {
  enum Ending : uint8_t { Finished, Crashed, TimedOut, OutOfMemory };
  Ending How = Finished;
  /// What the task returned, or else why it failed and what to do.
  std::string Text;
  /// Null unless the task has called park().
  std::shared_ptr<ParkedWorker> Parked = nullptr;
};

struct Task {
  /// Runs in a fork of this process.
  std::function<std::string()> Work;
  /// Runs in this process, and may submit further tasks.
  std::function<void(Outcome)> Done;
  bool MayPark = false;
  /// If set, Work runs in this process, and returns the message that resumes
  /// this worker.
  std::shared_ptr<ParkedWorker> Resumes = nullptr;
};

class Workers {
public:
  explicit Workers(WorkerLimits Limits) : Limits(Limits) {}

  /// The task with the highest priority starts first.
  void submit(uint64_t Priority, Task Next);

  /// Runs until no task is left, and returns zero. If a signal such as Ctrl-C
  /// comes first, stops every worker and returns the signal.
  int run();

private:
  struct Process {
    int Id;
    int Pipe;
    /// See WorkerChannels::Control.
    int Control;
    std::chrono::steady_clock::time_point Started;
    std::function<void(Outcome)> Done;
    std::string Output;
  };

  void start(Task Next);
  void awaitOutput();
  Outcome reap(Process &Worker, bool IsLate) const;

  WorkerLimits Limits;
  std::multimap<uint64_t, Task, std::greater<>> Waiting;
  std::list<Process> Running;
};

} // namespace cudatidy

#endif
