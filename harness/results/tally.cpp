#include "harness/results/tally.hpp"

#include <array>

#include "harness/core/text.hpp"
#include "harness/results/gaps.hpp"
#include "harness/results/runs_json.hpp"

namespace truestep {
namespace {

// What a known file calls the check of a timing, and of a bisect that finds changed bits and no violation.
constexpr const char* timing_check = "bench";
constexpr const char* bits_check = "bits";

RunName run_named_in(const Json& entry) {
  return {entry.at("case"), stage_of(entry.at("variant")), entry.at("variant"), entry.value("precision", 32),
          entry.value("part", 0)};
}

bool is_skipped(const Json& timing) { return timing.at("verdict") == name_of(Verdict::skipped); }

}  // namespace

const char* name_of(Ending ending) {
  constexpr std::array names{"pass", "incomplete", "fail"};
  return names.at(static_cast<std::size_t>(ending));
}

Tally::Tally(Json merged, const std::vector<Known>& known)
    : merged_(std::move(merged)),
      of_a_shard_(merged_.contains("shard")),
      known_(merged_.at("known").get<std::vector<Known>>()),
      outcomes_(outcomes_from_json(merged_)) {
  for (const Known& entry : known) add_known(known_, entry);
  for (Outcome& outcome : outcomes_) count_run(outcome);
  count_timings();
  count_bisects();
  count_commands();
  // That nothing was judged is often the effect of another entry, which a reader should meet first.
  std::stable_partition(unjudged_.begin(), unjudged_.end(),
                        [](const Unjudged& part) { return part.what != "samples"; });
  annotate(merged_);
}

std::string Tally::match(bool failure, const RunName& run, const std::string& check_or_what) {
  std::string reason;
  for (Known& entry : known_) {
    if (entry.failure != failure || !entry.covers(run, check_or_what)) continue;
    ++entry.matches;
    if (reason.empty()) reason = entry.reason;
  }
  return reason;
}

// What one shard lacks may be in another.
void Tally::reach(const RunName& run) {
  if (of_a_shard_ || !merged_.at("missing").empty()) return;
  for (Known& entry : known_) entry.reached = entry.reached || entry.names(run);
}

const Failure& Tally::add_failure(const RunName& run, const std::string& check, const std::string& reason) {
  return failures_.emplace_back(Failure{run, check, reason, match(true, run, check)});
}

const Unjudged& Tally::add_unjudged(Unjudged part, int of_part) {
  // No file can expect a Ctrl-C.
  if (part.what != "interrupted") {
    const std::string reason =
        match(false, {part.case_name, part.stage, part.variant, part.precision, of_part}, part.what);
    if (!reason.empty()) part.known = reason;
  }
  return unjudged_.emplace_back(std::move(part));
}

void Tally::count_run(Outcome& outcome) {
  const RunName run{outcome.case_name, stage_of(outcome.variant), outcome.variant, outcome.precision, outcome.part};
  if (outcome.coverage.seen() > 0) reach(run);
  for (Result& result : outcome.results) {
    if (result.verdict != Verdict::fail) continue;
    result.known = add_failure(run, result.check, result.reason).known;
    failures_.back().of_a_run = true;
  }
  outcome.unjudged = unjudged_of(outcome, of_a_shard_);
  for (Unjudged& part : outcome.unjudged) part = add_unjudged(part, run.part);
}

void Tally::count_timings() {
  // By part. Only a run with a baseline is in the second.
  std::map<int, bool> has_a_verdict;
  std::map<int, bool> has_a_baseline;
  for (const Json& timing : merged_.at("timings")) {
    const RunName run = run_named_in(timing);
    const bool skipped = is_skipped(timing);
    has_a_verdict[run.part] = has_a_verdict[run.part] || !skipped;
    if (timing.contains("baseline_us")) has_a_baseline[run.part] |= !timing["baseline_us"].is_null();
    if (!skipped) reach(run);
    if (timing.at("verdict") == name_of(Verdict::fail)) add_failure(run, timing_check, timing.value("reason", ""));
  }
  // Steps that could not be timed have their own reason.
  for (const Json& entry : merged_.at("omitted")) {
    if (entry.at("what") == "steps") has_a_verdict[entry.value("part", 0)] = true;
  }
  for (const auto& [part, anything] : has_a_baseline) {
    if (!anything)
      add_unjudged({"baseline", "the baseline has none of these timings; record them with --update"}, part);
  }
  for (const auto& [part, anything] : has_a_verdict) {
    if (!anything && !of_a_shard_)
      add_unjudged(
          {"timings", "nothing was timed: no chosen variant takes these cases on this device and in this precision"},
          part);
  }
}

void Tally::count_bisects() {
  for (const Json& bisect : merged_.at("bisects")) {
    RunName run{.case_name = bisect.at("case"), .precision = 32, .part = bisect.value("part", 0)};
    const Json& found = bisect.at(bisect.at("first_violation").is_null() ? "first_bit" : "first_violation");
    if (!found.is_null()) {
      run.stage = found.at("stage");
      run.variant = found.at("bad_variant");
    }
    reach(run);
    if (bisect.value("failed", bisect.at("cause") != "none") && !found.is_null())
      add_failure(run, found.value("check", bits_check), found.value("reason", "the bits of the two sides differ"));
  }
}

void Tally::count_commands() {
  std::map<int, std::vector<const Outcome*>> parts;
  for (const Outcome& outcome : outcomes_) parts[outcome.part].push_back(&outcome);
  for (const auto& [part, outcomes] : parts) {
    if (of_a_shard_) break;
    for (const Unjudged& unjudged : unjudged_cases(outcomes)) add_unjudged(unjudged, part);
  }
  // Two commands on one engine lack the same features.
  std::set<std::string> listed;
  for (const Json& entry : merged_.at("omitted")) {
    if (!listed.insert(to_text(add_unjudged(entry.get<Unjudged>(), entry.value("part", 0)))).second)
      unjudged_.pop_back();
  }
  for (const Json& rollout : merged_.at("rollouts")) {
    if (!rollout.value("interrupted", false)) continue;
    unjudged_.push_back({.what = "interrupted",
                         .reason = fmt::format("Ctrl-C ended the run after {} steps", to_text(rollout.at("steps"))),
                         .case_name = rollout.at("case"),
                         .stage = "step",
                         .variant = "step/" + rollout.at("pipeline").get<std::string>()});
  }
  for (const Json& shard : merged_.at("missing"))
    unjudged_.push_back({"shard", shard.get<std::string>() + " is missing"});
  if (outcomes_.empty() && merged_.at("timings").empty() && merged_.at("bisects").empty() && !of_a_shard_)
    unjudged_.push_back({"samples", "nothing was timed and nothing was judged, since nothing ran"});
}

Ending Tally::ending() const {
  if (std::ranges::any_of(failures_, [](const Failure& one) { return one.known.empty(); })) return Ending::fail;
  return std::ranges::any_of(unjudged_, &Unjudged::is_gap) ? Ending::incomplete : Ending::pass;
}

ExitStatus Tally::status() const {
  constexpr std::array statuses{exit_held, exit_bad_input, exit_failed};
  return statuses.at(static_cast<std::size_t>(ending()));
}

std::string Tally::headline() const {
  std::vector<std::string> parts;
  const auto add = [&](std::size_t count, const char* one, const char* several) {
    if (count > 0) parts.push_back(counted(count, one, several));
  };
  for (const Json& explanation : merged_.at("explanations")) {
    const std::string cause = explanation.at("cause");
    parts.push_back(cause != "none" ? "the cause is " + cause : "no cause was found");
  }
  if (outcomes_.size() > merged_.at("explanations").size()) {
    parts.push_back(fmt::format("{} of {} failed", std::ranges::count(outcomes_, Verdict::fail, &Outcome::verdict),
                                counted(outcomes_.size(), "run", "runs")));
  }
  for (const Json& bisect : merged_.at("bisects"))
    parts.push_back("the bisect's cause is " + bisect.at("cause").get<std::string>());
  const Json& timings = merged_.at("timings");
  const auto skipped = std::ranges::count_if(timings, is_skipped);
  add(timings.size() - skipped, "timing", "timings");
  add(skipped, "timing was skipped", "timings were skipped");
  add(std::ranges::count_if(unjudged_, &Unjudged::is_gap), "part was not judged", "parts were not judged");
  add(std::ranges::count_if(failures_, [](const Failure& one) { return !one.known.empty(); }), "known failure",
      "known failures");
  if (parts.empty()) parts.emplace_back("nothing ran");
  if (of_a_shard_) {
    const Json& shard = merged_.at("shard");
    parts.push_back(fmt::format("this is shard {}/{} alone", to_text(shard.at("number")), to_text(shard.at("count"))));
  }
  constexpr std::array words{"Pass", "Incomplete", "Fail"};
  return fmt::format("{}: {}", words.at(static_cast<std::size_t>(ending())), join(parts, "; "));
}

void Tally::annotate(Json& json) const {
  json["outcome"] = name_of(ending());
  json["unjudged"] = unjudged_;
  json["known"] = known_;
  for (const char* list : {"results", "timings"}) {
    if (!json.contains(list)) continue;
    for (Json& entry : json.at(list)) {
      if (entry.at("verdict") != name_of(Verdict::fail)) continue;
      const auto expecting = std::ranges::find_if(known_, [&](const Known& known) {
        return known.failure && known.covers(run_named_in(entry), entry.value("check", timing_check));
      });
      if (expecting != known_.end()) entry["known"] = expecting->reason;
    }
  }
}

}  // namespace truestep
