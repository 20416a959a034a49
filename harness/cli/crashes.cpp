#include "harness/cli/crashes.hpp"

#include <dlfcn.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "harness/device/instance.hpp"

namespace truestep {
namespace {

ExitStatus status_of_a_crash;
pid_t reporting_process;

void say(const char* text) { [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text, std::strlen(text)); }

auto program_counter(const mcontext_t& registers) {
#ifdef __aarch64__
  return registers.pc;
#else
  return registers.gregs[REG_RIP];
#endif
}

void on_crash(int signal, siginfo_t* /*info*/, void* context) {
  // A worker's crash is its parent's to report.
  if (getpid() != reporting_process) {
    std::raise(signal);
    return;
  }
  Dl_info library{};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a register holds the address.
  dladdr(reinterpret_cast<void*>(program_counter(static_cast<ucontext_t*>(context)->uc_mcontext)), &library);
  const char* variant = running_variant;
  const char* cause = strsignal(signal);
  for (const char* part : {"truestep: ", variant != nullptr ? variant : "the run", " crashed (", cause, ") in ",
                           library.dli_fname != nullptr ? library.dli_fname : "unknown code",
                           "\n  `truestep verify` runs each kernel in a process of its own\n"})
    say(part);
  _exit(status_of_a_crash);
}

}  // namespace

void report_crashes(ExitStatus status) {
  static std::array<char, 1 << 16> spare_stack;
  status_of_a_crash = status;
  reporting_process = getpid();
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_flags = 0, .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_sigaction = on_crash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(signal, &action, nullptr);
}

}  // namespace truestep
