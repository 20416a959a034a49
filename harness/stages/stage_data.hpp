// What every stage does with its arrays in the same way.
#pragma once

#include "harness/core/validation.hpp"
#include "harness/stages/stage.hpp"

namespace truestep {

// The length of each named axis.
using Extents = std::map<std::string, std::int64_t>;

Extents extents_of(const Stage& stage, const Arrays& in);
Shape shape_of(const Field& field, const Extents& extents);
// Whether it is an output that the model has nothing for.
bool is_absent(const Field& field, const Extents& extents);

// Checks names, types, shapes, limits and values, of the truth too if there is one. `source` starts each message,
// unless it is empty, and the samples are numbered from `first` on.
void validate(const Stage& stage, const StageData& data, const std::string& source, std::int64_t first = 0);
// The same for the inputs alone. The message starts with the name of the array.
void validate_inputs(const Stage& stage, const Arrays& in, std::int64_t first = 0);

// The inputs of each call of the samples' paths, and then those of the samples themselves.
std::vector<Arrays> calls_of(const Stage& stage, const Arrays& in);
Arrays last_call_of(const Arrays& in);

// Stacks what `make` returns for each sample, on all cores.
Arrays for_each_sample(const Arrays& in, const std::function<Arrays(const Arrays& sample)>& make);
Arrays compute_truth(const Stage& stage, const Arrays& in);

// Gives every sample its own copy of each setting that is there only once, in the type that kernels take.
void spread_settings(const Stage& stage, Arrays& in);

// For Stage::link_inputs: whether `in` holds nothing but some of `own`. Anything more is somebody's whole input, and is
// left to be validated. Throws InputError if one of `own` has not `rank` axes, the first for the samples of `earlier`.
bool awaits_links(const Arrays& in, const std::vector<std::string>& own, std::size_t rank, const Arrays& earlier);

}  // namespace truestep
