#include "host/cli/command_line.h"
#include "host/runs/host_memory.h"

int main(int argc, char** argv) {
  aicsim::host::use_huge_pages_for_heap();
  return aicsim::host::run_command_line(argc, argv);
}
