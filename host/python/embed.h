// The small library that links libpython, so that nothing else has to.
#pragma once

namespace aicsim::host {

inline constexpr const char* kEmbedLibrary = "libaicsim_embed.so";

// Starts an interpreter unless one is running, and imports the package `aicsim` from `folder`.
// Returns null, or why it could not. The interpreter is never finalised, and the caller is left
// without its lock.
extern "C" const char* aicsim_start_python(const char* folder);

}  // namespace aicsim::host
