file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(truestep-reference STATIC ${sources})
target_link_libraries(truestep-reference PUBLIC truestep-settings Eigen3::Eigen Boost::headers quadmath)
target_compile_options(truestep-reference PUBLIC "SHELL:-idirafter ${TRUESTEP_QUADMATH_INCLUDE_DIR}")
