// Standard output and standard error, for a program whose reports must outlive them.
#pragma once

namespace truestep {

// From here on printing never throws or ends the program: what cannot be written, as after `| head`, is dropped.
void shield_from_console_errors();

// The errno of the last write to standard output that failed, or 0. A reader that has left is no failure.
int console_error();

}  // namespace truestep
