// Keeps a worker alive after a long parse, so that a second analysis of the
// file, with the summaries of the others, needs no second parse.
#ifndef CUDA_TIDY_RUN_PARKING_H
#define CUDA_TIDY_RUN_PARKING_H

#include "llvm/ADT/StringRef.h"
#include <memory>
#include <optional>
#include <string>

namespace cudatidy {

/// The file descriptors that connect a worker to the command.
struct WorkerChannels {
  /// The worker writes its answer here.
  int Output = -1;
  /// A socket, if the worker may be parked.
  int Control = -1;

  static WorkerChannels OfThisProcess;
};

/// Forks a worker. The child returns nothing, and finishes the task. The parent
/// then waits, and returns only with the message of a resume(). Cost is the
/// cost of repeating its parse.
std::optional<std::string> park(uint32_t Cost);

/// The command's handle on a parked worker. Its destructor kills the worker.
class ParkedWorker {
public:
  /// Takes over a worker whose answer is complete; null unless it has parked.
  /// If more than Most are parked, the one with the least cost is killed.
  static std::shared_ptr<ParkedWorker> take(int Id, int Control, size_t Most);

  ParkedWorker(int Id, int Control, uint32_t Cost)
      : Id(Id), Control(Control), Cost(Cost) {}
  ParkedWorker(const ParkedWorker &) = delete;
  ParkedWorker &operator=(const ParkedWorker &) = delete;
  ~ParkedWorker() { end(); }

  bool isWaiting() const { return Id > 0; }
  /// Sends the message. Returns the process id, and the socket on which the
  /// worker will answer.
  std::pair<int, int> resume(llvm::StringRef Message);

private:
  void end();

  int Id, Control;
  const uint32_t Cost;
};

} // namespace cudatidy

#endif
