// Judges outputs that were made elsewhere, from the inputs beside them.
#pragma once

#include "harness/check/dump.hpp"

namespace truestep {

// That of the kernel, as far as these samples show it. Throws InputError if they leave a doubt.
Type precision_of(const Stage& stage, const Samples& samples, const DumpOptions& options);

// The inputs in that precision, checked, and with the defaults of any that are left out.
Arrays prepare_inputs(const Stage& stage, Arrays in, Type precision, std::int64_t first,
                      std::set<std::string>& assumed);

// The sizes of the buffers that these outputs are in, which a dump has no need to give. The axes before `first_axis`
// are of samples.
std::map<std::string, int> capacities_of(const Stage& stage, const Arrays& out, std::size_t first_axis);

// One call without a sample axis, as a batch of one in the stage's own layout.
Samples read_one_call(const Stage& stage, const Arrays& in, const Arrays& out, const DumpOptions& options,
                      std::set<std::string>& assumed);

// The samples as the judge takes them: checked, in the precision of its bounds, and with their defaults.
Samples prepare_samples(const Stage& stage, const Samples& samples, Type precision, std::int64_t first,
                        std::set<std::string>& assumed);

// Of one such sample, without the sample axis.
Arrays truth_of_sample(const Stage& stage, const Arrays& in, Type precision);
// It borrows the inputs, since copying a model takes about as long as judging a small stage.
std::vector<Finding> judge_sample(const Stage& stage, Samples& one, const Arrays& truth, Type precision, bool sharp);

// For each sample, on all cores. `first` is the number of the first, for messages.
std::vector<std::vector<Finding>> judge_samples(const Stage& stage, const Samples& samples, Type precision, bool sharp,
                                                std::int64_t first, std::set<std::string>& assumed);

// The inputs of some outputs as a kernel of ours would get them: in the stage's own layout, in float32, and with the
// defaults and capacities.
Arrays complete_inputs(const Stage& stage, const StageData& data, const DumpOptions& options);

// The results of the further calls that the stage's judge can use, which `run` makes for prepared samples with their
// `inputs_for_further_calls`. There are none if `run` declines a call, by returning no outputs.
StageData further_results(const Stage& stage, const StageData& prepared, const StageRunner& run);

// Adds those to a batch in any layout.
StageData with_further_results(const Stage& stage, StageData data, const DumpOptions& options, const StageRunner& run);

}  // namespace truestep
