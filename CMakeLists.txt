cmake_minimum_required(VERSION 3.22)
project(xferlab VERSION 1.1.0 LANGUAGES C CXX
        DESCRIPTION "Measures how data moves between host and GPU under CUDA")

option(XFERLAB_TESTS "Build the tests (needs cmocka)" OFF)
option(XFERLAB_WERROR "Treat warnings as errors" OFF)
option(XFERLAB_SANITIZE "Build with ASan and UBSan" OFF)
set(XFERLAB_EXPERIMENTS "" CACHE STRING "Your own experiments: .c and .cu files, or folders of them")
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Dependencies)
include(Parts)
include(AddExecutable)

# A part can include only itself and the parts that it names here.
add_part(core m)
add_part(store core PRIVATE hdf5)
add_part(run core store)
add_part(analysis core)
add_part(report core analysis PRIVATE jansson)
add_part(import core PRIVATE jansson)
add_part(gpu core staged cuda_headers PRIVATE hwloc)
add_part(cli core store run analysis report import gpu)
target_compile_definitions(cli PRIVATE XFERLAB_VERSION="${PROJECT_VERSION}")
set(commit_source "${PROJECT_BINARY_DIR}/generated/commit.c")
add_custom_target(commit BYPRODUCTS "${commit_source}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-Dsource=${PROJECT_SOURCE_DIR}" "-Doutput=${commit_source}"
            -P "${PROJECT_SOURCE_DIR}/cmake/Commit.cmake")
target_sources(cli PRIVATE "${commit_source}")
add_dependencies(cli commit)
embed_text(report plots/style.gp plots/page.css)

add_library(staged STATIC staged/staged_copy.c)
target_include_directories(staged PUBLIC staged)
target_link_libraries(staged PUBLIC cuda_headers Threads::Threads)

include(Experiments)
include(Harness)
add_subdirectory(tests/sim)
xferlab_add_executable(xferlab ${XFERLAB_EXPERIMENTS})
include(Trace)

# It has the experiments' kernels and the staged copy, but none of the harness's timing or checking.
file(GLOB bare_sources CONFIGURE_DEPENDS bench/bare/*.c)
add_executable(bare-loops EXCLUDE_FROM_ALL ${bare_sources})
target_include_directories(bare-loops PRIVATE experiments "${PROJECT_BINARY_DIR}/include/gpu")
target_link_libraries(bare-loops PRIVATE core staged kernels CUDA::cudart_static)

add_executable(guest-static EXCLUDE_FROM_ALL bench/guests/plain.c)
target_link_libraries(guest-static PRIVATE CUDA::cudart_static)
if(TARGET CUDA::cudart)
    add_executable(guest-shared EXCLUDE_FROM_ALL bench/guests/plain.c)
    target_link_libraries(guest-shared PRIVATE CUDA::cudart Threads::Threads)
endif()

if(XFERLAB_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
include(Install)
