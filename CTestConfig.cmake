set(CTEST_PROJECT_NAME truestep)
set(CTEST_NIGHTLY_START_TIME "00:00:00 UTC")

# There is no public dashboard. `ctest -D Experimental` submits to the CDash named when the build is configured.
set(CTEST_SUBMIT_URL "$ENV{TRUESTEP_CDASH_URL}")
