#include "run/Parking.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"
#include <csignal>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace cudatidy {

WorkerChannels WorkerChannels::OfThisProcess;

std::optional<std::string> park(uint32_t Cost) {
  WorkerChannels &Own = WorkerChannels::OfThisProcess;
  const pid_t Copy = Own.Control < 0 ? -1 : fork();
  if (Copy == 0)
    prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (Copy <= 0)
    return std::nullopt;
  // If the copy fails, the command sees this worker fail in the same way.
  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Copy, &Status, 0);
  if (WIFSIGNALED(Status))
    raise(WTERMSIG(Status));
  if (Status != 0)
    _exit(WIFEXITED(Status) ? WEXITSTATUS(Status) : 1);
  send(Own.Control, &Cost, sizeof(Cost), MSG_NOSIGNAL);
  close(std::exchange(Own.Output, Own.Control));
  SmallString<0> Message;
  if (errorToBool(sys::fs::readNativeFileToEOF(Own.Control, Message)) ||
      Message.empty())
    _exit(1);
  return std::string(Message);
}

std::shared_ptr<ParkedWorker> ParkedWorker::take(int Id, int Control,
                                                 size_t Most) {
  static std::vector<std::weak_ptr<ParkedWorker>> All;
  uint32_t Cost = 0;
  if (Control < 0 || recv(Control, &Cost, sizeof(Cost), MSG_DONTWAIT) <= 0)
    return nullptr;
  auto New = std::make_shared<ParkedWorker>(Id, Control, Cost);
  erase_if(All, [](const auto &Each) {
    return Each.expired() || !Each.lock()->isWaiting();
  });
  All.push_back(New);
  if (All.size() > Most)
    min_element(All,
                [](const auto &A, const auto &B) {
                  return A.lock()->Cost < B.lock()->Cost;
                })
        ->lock()
        ->end();
  return New;
}

std::pair<int, int> ParkedWorker::resume(StringRef Message) {
  // If the worker has died, it is reported as crashed when it is reaped.
  for (ssize_t Sent = 0; !Message.empty() && Sent >= 0;
       Message = Message.substr(Sent))
    Sent = sys::RetryAfterSignal(-1, send, Control, Message.data(),
                                 Message.size(), MSG_NOSIGNAL);
  shutdown(Control, SHUT_WR);
  return {std::exchange(Id, 0), Control};
}

void ParkedWorker::end() {
  if (!isWaiting())
    return;
  kill(Id, SIGKILL);
  sys::RetryAfterSignal(-1, waitpid, std::exchange(Id, 0), nullptr, 0);
  close(Control);
}

} // namespace cudatidy
