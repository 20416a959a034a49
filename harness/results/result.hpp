// What checking a variant on a case yields.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "harness/stages/stage.hpp"

namespace truestep {

using Json = nlohmann::ordered_json;

// One check over all samples of a case.
struct Result {
  std::string check;
  Verdict verdict = Verdict::pass;
  std::optional<double> ratio{};
  std::string reason{};
  std::optional<int> sample{};                  // the worst
  std::optional<std::int64_t> step{}, world{};  // or that of a rollout
  std::optional<HeatMap> map{};
  std::string repeat{};  // the command, of a result that was read from JSON
  std::string rule{};    // that excused the worst sample
  std::string known{};   // of a failure that is expected: why
  std::optional<Drawing> drawing{};

  [[nodiscard]] bool fails() const { return verdict == Verdict::fail && known.empty(); }
  // ", sample 3" or the like, or nothing.
  [[nodiscard]] std::string place() const;
};

// What a baseline records. Each list has an entry for each sample.
struct Measurement {
  std::string inputs_hash;
  std::vector<std::string> hashes;
  std::map<std::string, std::vector<double>> errors;  // Finding::typical_ratio by check; negative where not judged
  std::vector<int> iterations;                        // in the primary call, if the variant counts any
};

// What became of samples. Any others were skipped, or lost in a crash.
struct Coverage {
  std::int64_t judged = 0, beyond_float32 = 0, unconverged = 0;
  std::int64_t broke_down = 0;   // of those beyond float32, the ones that the kernel's flag excuses
  std::int64_t unexamined = 0;   // of the unconverged, the ones that a rollout did not choose for judging
  std::int64_t early_stops = 0;  // the misses that are tolerated only while they are rare
  std::map<std::string, std::int64_t> rules{};  // how many samples each rule has excused

  [[nodiscard]] std::int64_t seen() const { return judged + beyond_float32 + unconverged; }
  [[nodiscard]] Verdict verdict() const;  // pass if anything was judged
  Coverage& operator+=(const Coverage& more);
};

// Something that was not judged. The tally fills in whose it is, if an Outcome holds it.
struct Unjudged {
  std::string what;  // an output, a feature of the model, or a word such as "steps"
  std::string reason{};
  bool asked = true;  // it was asked for, so the run is incomplete without it; otherwise it is only listed
  std::string case_name{}, stage{}, variant{};
  int precision = 0;    // 0 if it is of no single run
  std::string known{};  // if it is expected: why

  [[nodiscard]] bool is_gap() const { return asked && known.empty(); }
};

// Where at least one sample has to be judged for a command to be complete.
enum class Demand { nowhere, in_case, in_run };

// One variant in one precision on one case.
struct Outcome {
  std::string case_name, variant;
  int precision = 32;
  std::vector<Result> results{};
  std::optional<Measurement> measurement{};
  std::int64_t samples = 0;
  Coverage coverage = Coverage();  // with braces GCC 12 takes its map for uninitialised
  double seconds = 0;
  std::string command{};             // that repeats it
  std::string batch{};               // of a rollout: the options for its worlds and steps, which `command` leaves out
  std::vector<Unjudged> unjudged{};  // besides what the coverage shows
  Demand demand = Demand::nowhere;
  std::string expected{};  // why its case's samples may go unjudged, if the manifest says that they may
  std::optional<std::int64_t> tolerated_early_stops{};  // in all its shards together
  int part = 0;                                         // tells apart merged runs that have the same names

  [[nodiscard]] Verdict verdict() const;  // pass if anything was judged and nothing failed unexpectedly
  [[nodiscard]] std::string hash() const;
  [[nodiscard]] std::string command_for(const Result& result) const;
};

void to_json(Json& json, const Drawing& drawing);
void from_json(const Json& json, Drawing& drawing);
void to_json(Json& json, const Result& result);
void from_json(const Json& json, Result& result);
void to_json(Json& json, const Coverage& coverage);
void from_json(const Json& json, Coverage& coverage);
void to_json(Json& json, const Unjudged& unjudged);
void from_json(const Json& json, Unjudged& unjudged);
void to_json(Json& json, const Measurement& measurement);
void from_json(const Json& json, Measurement& measurement);

// Text that is not UTF-8, as a file's name may be, is replaced.
std::string to_text(const Json& json, int indent = -1);

}  // namespace truestep
