// Only libraries link this. See process::is_guest.

extern "C" [[gnu::visibility("hidden")]] const char sprat_in_library = 1;
