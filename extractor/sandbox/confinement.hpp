// For compiling code that somebody else wrote: `#include`, `#embed` and `__has_include` can name any file.
#pragma once

namespace riffle::extractor {

/// From now on, and for the rest of the process, compilations see only the files under their working directory and
/// their include folders. Other files seem not to exist. Call it before extraction starts.
void confine_compiler();

}  // namespace riffle::extractor
