#pragma once

#include "harness/results/result.hpp"
