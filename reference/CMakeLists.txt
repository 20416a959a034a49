file(GLOB sources CONFIGURE_DEPENDS *.cpp collision/*.cpp sensors/*.cpp step/*.cpp)
add_library(truestep-reference STATIC ${sources})
target_link_libraries(truestep-reference PUBLIC truestep-settings Eigen3::Eigen)
# Eigen would sum in another order for each width of vector, and a rollout would carry that into its golden.
target_compile_definitions(truestep-reference PUBLIC EIGEN_DONT_VECTORIZE)
truestep_compile_in_units(truestep-reference)
