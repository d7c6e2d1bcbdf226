cmake_minimum_required(VERSION 3.25)
project(platform LANGUAGES CXX)

find_package(aicsim REQUIRED COMPONENTS systemc)

add_executable(platform platform.cpp)
target_link_libraries(platform PRIVATE aicsim::systemc)
