#include "host/import/import.h"

namespace aicsim::host::importer {

[[gnu::weak]] ImportedModel import_model(const std::string& path,
                                         const ImportOptions& /*options*/) {
  throw InputError({path}, "this aicsim does not import models; give it a YAML job");
}

}  // namespace aicsim::host::importer
