// The program: parses the command line, runs the command, and turns an error into its exit status.
#include <cstring>

#include "harness/cli/parser.hpp"
#include "harness/core/console.hpp"

namespace truestep {
namespace {

ExitStatus complain(const char* message, ExitStatus status) {
  std::fflush(stdout);
  std::fprintf(stderr, "truestep: %s\n", message);
  return status;
}

}  // namespace
}  // namespace truestep

int main(int argc, char** argv) {
  using namespace truestep;
  shield_from_console_errors();
  try {
    const int status = parse_and_run(argc, argv);
    if (status == exit_held && console_error() != 0)
      throw InputError("cannot write the standard output: {}", std::strerror(console_error()));
    return status;
  } catch (const DeviceError& error) {
    return complain(error.what(), exit_no_device);
  } catch (const std::bad_alloc&) {
    return complain("this needs more memory than the machine has at hand", exit_bad_input);
  } catch (const std::exception& error) {
    return complain(error.what(), exit_bad_input);
  }
}
