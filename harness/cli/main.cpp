// The program: parses the command line, runs the command, and turns an error into its exit status.
#include "harness/cli/parser.hpp"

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
  // In a log, lines then come in the order in which they were printed.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  try {
    return parse_and_run(argc, argv);
  } catch (const DeviceError& error) {
    return complain(error.what(), exit_no_device);
  } catch (const std::bad_alloc&) {
    return complain("this needs more memory than the machine has at hand", exit_bad_input);
  } catch (const std::exception& error) {
    return complain(error.what(), exit_bad_input);
  }
}
