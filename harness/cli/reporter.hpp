// How every command that judges ends: with the tally, in the files that the options ask for and on the console.
#pragma once

#include "harness/cli/commands.hpp"
#include "harness/results/tally.hpp"

namespace truestep {

class Reporter {
 public:
  // Prints what is particular to the command.
  using Printer = std::function<void(const Tally&)>;

  // Reads the file of --known, so that a bad one is refused before the work is done.
  explicit Reporter(const Options& options) : options_(options), known_(read_known(options.known)) {}

  [[nodiscard]] const std::vector<Known>& known() const { return known_; }

  // Of a command's own results.
  [[nodiscard]] ExitStatus finish(const DeviceChoice& device, const Json& body, const Printer& print = {}) const;
  // Of what `merge_results` gives.
  [[nodiscard]] ExitStatus finish_merged(const Json& merged, const Printer& print) const;

 private:
  [[nodiscard]] ExitStatus publish(const Tally& tally, const Json& json, const Printer& print) const;

  const Options& options_;
  std::vector<Known> known_;
};

}  // namespace truestep
