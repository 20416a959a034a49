// Whether the compiler may contract and reassociate in this module.
#pragma once

namespace truestep::gpu {

#if defined(TRUESTEP_FAST_MATH)
inline constexpr bool fast_math = true;
#else
inline constexpr bool fast_math = false;
#endif

}  // namespace truestep::gpu
