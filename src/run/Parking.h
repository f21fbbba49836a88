// Keeps a worker alive after a long parse, so that a second analysis of the
// file, with the summaries of the others, needs no second parse.
#ifndef CUDA_TIDY_RUN_PARKING_H
#define CUDA_TIDY_RUN_PARKING_H

#include "llvm/ADT/StringRef.h"
#include <memory>
#include <optional>
#include <string>

namespace cudatidy {

/// A worker's ways to the command.
struct WorkerChannels {
  /// It takes the worker's answer.
  int Output = -1;
  /// A socket, if the worker may be parked.
  int Control = -1;

  static WorkerChannels OfThisProcess;
};

/// In a worker: a copy of it gets nothing, and finishes the task. The worker
/// itself then waits, and returns only with the message of a resume(). Cost
/// says what its state is worth.
std::optional<std::string> park(uint32_t Cost);

/// The command's handle on a waiting worker, which ends with it.
class ParkedWorker {
public:
  /// For a worker whose answer is complete. Null, unless it has been parked. Of
  /// more than Most, the one of the least cost is ended.
  static std::shared_ptr<ParkedWorker> take(int Id, int Control, size_t Most);

  ParkedWorker(int Id, int Control, uint32_t Cost)
      : Id(Id), Control(Control), Cost(Cost) {}
  ParkedWorker(const ParkedWorker &) = delete;
  ParkedWorker &operator=(const ParkedWorker &) = delete;
  ~ParkedWorker() { end(); }

  bool isWaiting() const { return Id > 0; }
  /// Hands over the process, and the socket on which it will answer.
  std::pair<int, int> resume(llvm::StringRef Message);

private:
  void end();

  int Id, Control;
  const uint32_t Cost;
};

} // namespace cudatidy

#endif
