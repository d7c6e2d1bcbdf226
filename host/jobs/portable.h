#pragma once

#include "host/jobs/job.h"

namespace aicsim::host {

// The job's document with its chip and seed spelt out, and with paths that hold from any folder.
configs::YamlNode portable_document(const Job& job);

}  // namespace aicsim::host
