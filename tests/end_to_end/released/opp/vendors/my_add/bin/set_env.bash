# Source this file to put the package first in the search for operators.
ASCEND_CUSTOM_OPP_PATH="$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)${ASCEND_CUSTOM_OPP_PATH:+:$ASCEND_CUSTOM_OPP_PATH}"
export ASCEND_CUSTOM_OPP_PATH
