#include "host/ascendc/driver.h"

int main(int argc, char** argv) {
  return aicsim::host::ascend_c::run_driver({argv + 1, argv + argc});
}
