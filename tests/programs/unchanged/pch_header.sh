#!/bin/bash
# bash pch_header.sh COMPILER     Builds b/with and b/without a precompiled header. Both have probes in the same
# functions: the user's, and none of the library's.
set -e
echo 'inline int step(int i) { return std::abs(i); }' >inner.hpp
cat >own.hpp <<'END'
#include <cstdlib>
#include "inner.hpp"
inline int total(int n) { int s = 0; for (int i = 0; i < n; i++) s += step(i); return s; }
END
echo 'int main() { return total(3) - 3; }' >main.cpp
cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.20)
project(p CXX)
add_executable(without main.cpp)
target_compile_options(without PRIVATE -include ${CMAKE_SOURCE_DIR}/own.hpp)
add_executable(with main.cpp)
target_precompile_headers(with PRIVATE own.hpp)
END
export RSINST_OPTIONS="-strict -functions=all"
CXX="rsinst $1" cmake -G Ninja -B b -DCMAKE_CXX_COMPILER_WORKS=1
ninja -j1 -C b
