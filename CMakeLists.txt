cmake_minimum_required(VERSION 3.22)
project(storhfs VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(STORHFS_TESTS "Build the tests" OFF)
option(STORHFS_BENCHMARKS "Build the benchmark of the cache" OFF)
option(STORHFS_WERROR "Treat warnings as errors" OFF)
set(STORHFS_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

# One compiler run for each layer builds several times as fast as one for each file.
option(CMAKE_UNITY_BUILD "Compile each layer's sources together" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0 CACHE STRING "Sources to compile together; 0 for a whole layer")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

add_compile_definitions(_FILE_OFFSET_BITS=64)
# Designated initialisers leave the other members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wnon-virtual-dtor
                    -Wno-missing-field-initializers)
if(STORHFS_WERROR)
  add_compile_options(-Werror)
endif()
if(STORHFS_SANITIZE)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_compile_options(-fsanitize=${STORHFS_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${STORHFS_SANITIZE})
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(FUSE REQUIRED IMPORTED_TARGET fuse3>=3.14)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash>=0.8)

# A layer is a library made of one directory. It exports that directory alone, so an include of a layer
# that the target does not link fails to compile.
function(storhfs_layer name directory)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${directory}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  set(exported ${PROJECT_BINARY_DIR}/layers/${name})
  get_filename_component(parent ${exported}/${directory} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${directory} ${exported}/${directory} SYMBOLIC)
  target_include_directories(${name} PUBLIC ${exported})
endfunction()

storhfs_layer(storhfs_engine engine)
target_link_libraries(storhfs_engine PUBLIC Threads::Threads fmt::fmt
                      PRIVATE nlohmann_json::nlohmann_json spdlog::spdlog PkgConfig::XXHASH)

storhfs_layer(storhfs_cli fusefs)
target_compile_definitions(storhfs_cli PRIVATE FUSE_USE_VERSION=312 STORHFS_VERSION="${PROJECT_VERSION}")
target_link_libraries(storhfs_cli PUBLIC storhfs_engine PRIVATE PkgConfig::FUSE spdlog::spdlog nlohmann_json::nlohmann_json)

add_executable(storhfs fusefs/cli/main.cpp)
target_link_libraries(storhfs PRIVATE storhfs_cli)

include(mount-scripts/install.cmake)

if(STORHFS_BENCHMARKS)
  find_package(benchmark REQUIRED)
  add_executable(cache_bench tests/bench/cache_bench.cpp)
  target_link_libraries(cache_bench PRIVATE storhfs_cli benchmark::benchmark)
endif()

if(STORHFS_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
