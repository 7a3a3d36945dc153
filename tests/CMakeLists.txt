find_package(GTest REQUIRED)
include(GoogleTest)
set(STORHFS_TEST_TIMEOUT 300 CACHE STRING "Seconds that one test may take")

storhfs_layer(tests/support cli)
target_link_libraries(storhfs_support PUBLIC GTest::gmock nlohmann_json::nlohmann_json
                      PRIVATE spdlog::spdlog)
target_compile_definitions(storhfs_support PRIVATE STORHFS_PROGRAM="$<TARGET_FILE:storhfs>"
                           STORHFS_SOURCE_DIR="${PROJECT_SOURCE_DIR}" STORHFS_SANITIZE="${STORHFS_SANITIZE}")

function(storhfs_tests name)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE storhfs_support GTest::gtest_main)
  add_dependencies(${name}_tests storhfs)
  gtest_discover_tests(${name}_tests DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${name} TIMEOUT ${STORHFS_TEST_TIMEOUT})
endfunction()

# Optimising the tests themselves would double the build and gain nothing.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")
set(CMAKE_CXX_FLAGS_NONE "-O0")

storhfs_tests(unit unit)
target_link_libraries(unit_tests PRIVATE PkgConfig::FUSE)
storhfs_tests(model model)
storhfs_tests(mount mount interop)
storhfs_tests(crash crash)

# Compiled always, so that it is checked; linked only by tests/fuzz/run.sh.
add_library(fuzzer_entry OBJECT fuzz/fuzzer.cpp)
target_include_directories(fuzzer_entry PRIVATE ${PROJECT_SOURCE_DIR})
if(STORHFS_SANITIZE MATCHES "fuzzer")
  add_executable(fuzzer $<TARGET_OBJECTS:fuzzer_entry>)
  target_link_libraries(fuzzer PRIVATE storhfs_support)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()

# A few rounds of the real thing. Run by hand, the scripts do many more.
foreach(rig kill power-cut full-disk)
  foreach(engine doc log queue)
    add_test(NAME Rig.${rig}/${engine} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/crash/${rig}.sh 4)
    set_tests_properties(Rig.${rig}/${engine} PROPERTIES ENVIRONMENT "STORHFS=$<TARGET_FILE:storhfs>;ENGINE=${engine}"
                         SKIP_RETURN_CODE 77 LABELS crash TIMEOUT ${STORHFS_TEST_TIMEOUT})
  endforeach()
endforeach()
